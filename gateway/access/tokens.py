"""Check JWT access tokens."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple

import jwt
from cachetools import LRUCache

from fanlight.capabilities import Caller, Unauthorized
from fanlight.capabilities.calls.callers import EVERY_SCOPE

from .audiences import normalised
from .issuer import Issuer
from .keys import digest_of
from .token_kinds import is_access_token

ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
TRUSTED_SECONDS = 60
"""How long a signature is not checked again, and so outlasts the issuer's key."""
_CLOCK_SKEW, _KEPT = 60, 4096
_REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks one of the claims iss, aud and exp",
    jwt.DecodeError: "is malformed",
    jwt.InvalidIssuedAtError: "is malformed",
}


class _Checked(NamedTuple):
    caller: Caller
    audiences: frozenset[str]
    until: float


class AccessTokens:
    """Turns the issuer's tokens into callers."""

    def __init__(self, issuer_url: str) -> None:
        self.issuer = Issuer(issuer_url)
        self._checked: LRUCache[str, _Checked] = LRUCache(_KEPT)

    async def holder(self, token: str, audiences: Collection[str]) -> Caller:
        """Return the token's caller, if it is for one of these normalised audiences."""
        digest = digest_of(token.encode())
        checked = self._checked.get(digest)
        if checked is None or checked.until <= time.time():
            checked = self._checked[digest] = _read(token, *await self._verified(token))
        if checked.audiences.isdisjoint(audiences):
            raise _refused(f"is for another audience, not {next(iter(audiences))}")
        return checked.caller

    async def _verified(self, token: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return its header and its claims."""
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, RecursionError):
            raise _refused("is not a JWT, nor a valid key") from None
        if header.get("alg") not in ALGORITHMS:
            raise _refused("is not signed with a public-key algorithm")
        reason = "is not signed by the issuer"
        for key in await self.issuer.keys(header.get("kid")):
            try:
                return header, jwt.decode(
                    token,
                    key.key,
                    ALGORITHMS,
                    issuer=self.issuer.url,
                    leeway=_CLOCK_SKEW,
                    options={
                        "require": ["iss", "aud", "exp"],
                        "verify_aud": False,
                        "verify_sub": False,
                        "verify_jti": False,
                    },
                )
            # A key of another kind than the algorithm's gives a TypeError or a ValueError.
            except (jwt.PyJWTError, TypeError, ValueError) as error:
                reason = _REASONS.get(type(error), reason)
        raise _refused(reason)


def _read(token: str, header: dict[str, Any], claims: dict[str, Any]) -> _Checked:
    now, expiry = time.time(), float(claims["exp"])
    if expiry <= now:
        raise _refused("has expired")
    if "cnf" in claims:
        raise _refused("is bound to a client's key, and only bearer tokens are accepted")
    audiences = _texts(claims["aud"])
    if not is_access_token(header, claims, audiences):
        raise _refused("is not an access token, but an ID token, a logout token or the like")
    # The client's id cannot stand in, since all who use that client would be one caller.
    subject = claims.get("sub")
    if type(subject) not in (str, int) or not str(subject).strip():
        raise _refused("names no subject, which its issuer must put in the claim sub")
    granted = " ".join([*_texts(claims.get("scope")), *_texts(claims.get("scp"))]).split()
    caller = Caller(
        f"oauth:{subject}",
        True,
        scopes={*granted} - {EVERY_SCOPE},
        credential="token",
        claims=claims,
        access_token=token,
    )
    return _Checked(
        caller, frozenset(map(normalised, audiences)), min(expiry, now + TRUSTED_SECONDS)
    )


def _texts(claim: object) -> list[str]:
    return [
        text for text in (claim if isinstance(claim, list) else [claim]) if isinstance(text, str)
    ]


def _refused(reason: str) -> Unauthorized:
    return Unauthorized(f"The token {reason}. Sign in again.")
