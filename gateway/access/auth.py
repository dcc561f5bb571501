"""Who holds a key or a token."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from pydantic import SecretStr
from starlette.requests import Request
from starlette.types import Scope

from fanlight.capabilities import Busy, Caller, Unauthorized
from fanlight.capabilities.calls.callers import EVERY_SCOPE
from fanlight.capabilities.definition.contracts import PRIVATE
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import Health

from .audiences import normalised, own_addresses
from .grants import Grants
from .keys import NamedKeys, digest_of
from .settings import SHORTEST_KEY, AccessSettings

if TYPE_CHECKING:
    from .issuer import Issuer
    from .tokens import AccessTokens

Authenticator: TypeAlias = Callable[[Request], Awaitable[Caller | None]]

_AUTHENTICATOR_SECONDS = 10


class Auth:
    """Identifies callers: by a key, then an access token, then the operator's authenticator."""

    def __init__(
        self,
        settings: AccessSettings,
        keys: Iterable[SecretStr],
        authenticator: Authenticator | None,
        resources: Sequence[str],
    ) -> None:
        """Check the settings. `resources` are the paths that a token may be issued for."""
        for name in ("oauth_audience", "oauth_scopes", "oauth_client_id"):
            if getattr(settings, name) and not settings.oauth_issuer:
                raise SetupError(f"--{name.replace('_', '-')} needs --oauth-issuer.")
        if settings.oauth_client_secret and not settings.oauth_client_id:
            raise SetupError("FANLIGHT_OAUTH_CLIENT_SECRET needs --oauth-client-id.")
        # Looking up a digest leaks nothing about a key through timing.
        digests = (digest_of(key.get_secret_value().encode()) for key in keys)
        self._plain = {
            digest: Caller(f"key:{digest[:16]}", True, scopes=[EVERY_SCOPE], credential="key")
            for digest in digests
        }
        self._named = NamedKeys(settings.api_keys_file) if settings.api_keys_file else None
        self._tokens = _access_tokens(settings.oauth_issuer) if settings.oauth_issuer else None
        self._settings, self._authenticator = settings, authenticator
        self._resources = tuple(resources)
        self._named_audiences = tuple(map(normalised, settings.oauth_audience))
        self.grants = Grants(settings.grants)
        self.has_keys = bool(self._plain or self._named)
        self.is_configured = bool(self.has_keys or self._tokens or authenticator)

    def warm_up(self, stack: AsyncExitStack) -> None:
        """Fetch the issuer's keys now, so that a wrong address is in the log before any caller."""
        if self._tokens:
            self._tokens.issuer.fetch()
            stack.push_async_callback(self._tokens.issuer.close)

    def key_holder(self, digest: str) -> Caller | None:
        return self._plain.get(digest) or (self._named.holder(digest) if self._named else None)

    @property
    def issuer(self) -> "Issuer":
        assert self._tokens, "only a gateway with --oauth-issuer has one"
        return self._tokens.issuer

    async def token_holder(self, token: str, scope: Scope) -> Caller:
        """Return an access token's caller, or raise `Unauthorized`."""
        assert self._tokens, "only a gateway with --oauth-issuer takes tokens"
        return await self._tokens.holder(token, self._audiences(scope))

    async def identify(self, scope: Scope, headers: Mapping[str, str]) -> Caller | None:
        """Return None for an anonymous caller, and raise `Unauthorized` for a wrong key."""
        caller = await self._holder(scope, headers)
        return caller and self.admitted(caller)

    def admitted(self, caller: Caller) -> Caller:
        """Return the caller with its grants. Under --private, nothing is public to it."""
        if caller.authenticated and caller.credential != "key":
            readmit = partial(self.admitted, caller)
            caller = replace(self.grants.added_to(caller), readmit=readmit)
        if self._settings.private and not caller.holds([PRIVATE]):
            return replace(caller, sees_public=False)
        return caller

    async def _holder(self, scope: Scope, headers: Mapping[str, str]) -> Caller | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        refusal: Unauthorized | None = None
        if scheme.lower() == "bearer":
            token = token.strip()
            if caller := self.key_holder(digest := digest_of(token.encode("latin-1"))):
                return caller
            if self._named and self._named.has_expired(digest):
                raise Unauthorized(
                    "That key has expired. Ask the gateway's operator for a new one."
                )
            if self._tokens:
                try:
                    return await self.token_holder(token, scope)
                except Unauthorized as error:
                    refusal = error
            elif self.has_keys:
                advice = "Check it, or send no Authorization header."
                refusal = Unauthorized(f"That key is not valid. {advice}")
        if self._authenticator and (caller := await _ask(self._authenticator, scope)):
            return caller
        if refusal:
            raise refusal
        return None

    def health(self) -> Health:
        if self._named and self._named.is_broken:
            return Health({}, "The keys file cannot be read, so its keys are refused.")
        if self._tokens and self._tokens.issuer.problem:
            return Health({}, "The last fetch of the OAuth issuer's keys failed.")
        return Health({})

    def _audiences(self, scope: Scope) -> Collection[str]:
        server, prefix = tuple(scope.get("server") or ("", 0)), scope.get("root_path", "")
        return self._named_audiences or own_addresses(
            self._settings.public_url, server, prefix, self._resources
        )


def is_guessable(headers: Mapping[str, str]) -> bool:
    """Return whether a request's key is short, as one behind a hand-written hash may be."""
    return len(headers["authorization"].partition(" ")[2].strip()) < SHORTEST_KEY


def _access_tokens(issuer: str) -> "AccessTokens":
    from .tokens import AccessTokens  # Its cryptography is slow to import.

    return AccessTokens(issuer)


async def _ask(authenticator: Authenticator, scope: Scope) -> Caller | None:
    try:
        async with asyncio.timeout(_AUTHENTICATOR_SECONDS):
            caller = await authenticator(Request(scope))
    except TimeoutError:
        raise Busy("Credentials cannot be checked now. Try again shortly.", retry_after=2) from None
    if not isinstance(caller, Caller | None):
        raise TypeError(f"An authenticator returns a Caller or None, not {type(caller).__name__}.")
    return caller
