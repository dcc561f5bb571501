"""Who holds a key."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TypeAlias

from pydantic import SecretStr
from starlette.requests import Request
from starlette.types import Scope

from fanlight.capabilities import Busy, Caller, Unauthorized

Authenticator: TypeAlias = Callable[[Request], Awaitable[Caller | None]]

_AUTHENTICATOR_SECONDS = 10


class Auth:
    """Identifies callers: by a bearer key first, and then by the operator's authenticator."""

    def __init__(self, keys: Iterable[SecretStr], authenticator: Authenticator | None) -> None:
        # Looking up a digest leaks nothing about a key through timing.
        self._digests = {_digest(key.get_secret_value().encode()) for key in keys}
        self._authenticator = authenticator
        self.is_configured = bool(self._digests or authenticator)

    async def identify(self, scope: Scope, headers: Mapping[str, str]) -> Caller | None:
        """Return None for an anonymous caller, and raise `Unauthorized` for a wrong key."""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_bearer = scheme.lower() == "bearer"
        if has_bearer and (digest := _digest(token.strip().encode("latin-1"))) in self._digests:
            return Caller(f"key:{digest[:16]}", authenticated=True)
        if self._authenticator and (caller := await _ask(self._authenticator, scope)):
            return caller
        if has_bearer and self._digests:
            raise Unauthorized("That key is not valid. Check it, or send no Authorization header.")
        return None


async def _ask(authenticator: Authenticator, scope: Scope) -> Caller | None:
    try:
        async with asyncio.timeout(_AUTHENTICATOR_SECONDS):
            caller = await authenticator(Request(scope))
    except TimeoutError:
        raise Busy("Credentials cannot be checked now. Try again shortly.", retry_after=2) from None
    if not isinstance(caller, Caller | None):
        raise TypeError(f"An authenticator returns a Caller or None, not {type(caller).__name__}.")
    return caller


def _digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()
