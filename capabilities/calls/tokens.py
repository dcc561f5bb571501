"""Approval tokens: signed for one exact call, short-lived, and good for one use."""

import hmac
import json
import secrets
import sys
import time

from ..definition.standard_failures import ApprovalDenied
from ..schemas import encode_json
from .callers import Caller
from .ports import LastingStore, Share, Store

_VERSION = "v1"
_RANDOM_CHARS = 22
_ASK_AGAIN = "Call again without it to get a new one."
_NOT_ISSUED = "was not issued to this caller for this call, or its signing key has changed"
_SPENT = (
    "has been used already, or the gateway's store was restarted or replaced and cannot tell. "
    "If you have sent it before, that call may have taken effect"
)


class BadSignature(Exception):
    """The cause of a refusal when the token was altered, or is for another call or caller."""


class Tokens:
    """Issues and redeems approval tokens, each written `v1.<expiry>.<nonce>.<signature>`.

    `single_use` lists the unused nonces rather than the used ones, so a store that loses its
    data refuses tokens instead of taking them a second time.
    """

    def __init__(
        self, store: LastingStore, single_use: Store, *, lifetime: float, secret: str | None = None
    ) -> None:
        self._store, self._unused = store, single_use
        self.lifetime, self.has_secret = lifetime, bool(secret)
        self._secret = secret.encode() if secret else None

    async def issue(
        self, subject: object, caller: Caller, tag: str = "", seconds: float = 0
    ) -> str:
        """Return a new token for a request. `tag_of` gives the tag back."""
        nonce = secrets.token_urlsafe(16) + tag
        head = f"{_VERSION}.{int((time.time() + (seconds or self.lifetime)) * 1000)}.{nonce}"
        token = f"{head}.{await self.sign(head, subject)}"
        await self.reinstate(token, caller)
        return token

    async def redeem(self, token: str, subject: object, advice: str = _ASK_AGAIN) -> None:
        head, _, signature = token.rpartition(".")
        if not token.isascii() or not hmac.compare_digest(
            signature, await self.sign(head, subject)
        ):
            raise not_issued(advice) from BadSignature()
        if time.time() * 1000 > int(head.split(".")[1]):
            raise _refused("has expired", advice)
        if not await self.revoke(token):
            raise _refused(_SPENT, advice)

    async def revoke(self, token: str) -> bool:
        """Spend a token. Of any number of racing callers, one gets True."""
        return await self._unused.pop(_key(token)) is not None

    async def reinstate(self, token: str, caller: Caller) -> None:
        share = Share("unused approval tokens", caller)
        await self._unused.set(_key(token), b"1", self.seconds_for(token), share)

    def seconds_for(self, token: str) -> float:
        """Return how long to keep what belongs to a token."""
        return max(self.lifetime, int(token.split(".")[1]) / 1000 - time.time())

    async def is_unused(self, token: str) -> bool:
        return await self._unused.get(_key(token)) is not None

    async def sign(self, head: str, subject: object) -> str:
        """Return a signature that is the same on every replica, and after a restart."""
        # Read each time: after Redis restarts, all replicas must agree on the new key.
        key = self._secret or await self._store.setdefault("approval-key", secrets.token_bytes(32))
        return hmac.new(key, canonical([head, subject]), "sha256").hexdigest()


def canonical(value: object) -> bytes:
    """Return bytes that are the same for equal JSON, whatever the order of its keys."""
    data = json.loads(encode_json(value), parse_float=_exact)
    return json.dumps(data, sort_keys=True).encode()


def _exact(text: str) -> object:
    """Keep the text of a number that has more digits than a float can tell apart."""
    number = float(text)
    return number if len(text) <= sys.float_info.dig or repr(number) == text else [number, text]


def nonce_of(token: str) -> str:
    """Return a token's random part with its tag, or nothing if the text is not a token."""
    parts = token.split(".")
    return parts[2][:64] if len(parts) == 4 and token.isascii() else ""


def tag_of(token: str) -> str:
    return nonce_of(token)[_RANDOM_CHARS:]


def not_issued(advice: str) -> ApprovalDenied:
    """Return the one refusal for every wrong token, which says nothing of whose it is."""
    return _refused(_NOT_ISSUED, advice)


def _key(token: str) -> str:
    return f"approval:{nonce_of(token)}"


def _refused(reason: str, advice: str) -> ApprovalDenied:
    return ApprovalDenied(f"The approval token {reason}. {advice}")
