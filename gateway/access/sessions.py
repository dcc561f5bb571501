"""Browsers' sessions. Each stands for a key, or for what an access token said of its holder.

This is a stored format. A key's session holds the key's hash, and so ends when the key does.
"""

import secrets
from typing import Any, Literal

from pydantic import BaseModel

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.ports import Share, Store

from .auth import Auth
from .keys import digest_of
from .settings import AccessSettings


class _TokenSession(BaseModel):
    version: Literal[1] = 1
    client: tuple[str | None, str | None]
    """The issuer and the client id. Under another issuer, the same subject is someone else."""
    caller: str
    scopes: list[str]
    claims: dict[str, Any] = {}


class Sessions:
    """Keeps browsers' sessions. The store has only their hashes, and never a key or a token."""

    def __init__(self, auth: Auth, store: Store, settings: AccessSettings) -> None:
        self._auth, self._store, self.seconds = auth, store, settings.session_seconds
        self._client = settings.oauth_issuer, settings.oauth_client_id

    async def begin_with_key(self, key: str) -> str | None:
        """Return a new session, or None for a wrong key."""
        digest = digest_of(key.encode())
        caller = self._auth.key_holder(digest)
        return await self._begin(caller, digest) if caller else None

    async def begin_as(self, caller: Caller) -> str:
        """Return a new session for an access token's caller."""
        scopes, claims = list(caller.scopes), dict(caller.claims)
        record = _TokenSession(client=self._client, caller=caller.id, scopes=scopes, claims=claims)
        return await self._begin(caller, record.model_dump_json())

    async def holder(self, session: str) -> Caller | None:
        stored = await self._store.get(_place(session))
        caller = self._caller_in(stored.decode()) if stored else None
        return caller and self._auth.admitted(caller)

    async def end(self, session: str) -> None:
        await self._store.pop(_place(session))

    async def _begin(self, caller: Caller, value: str) -> str:
        session, share = secrets.token_urlsafe(32), Share("sessions", caller, may_drop=True)
        await self._store.set(_place(session), value.encode(), self.seconds, share)
        return session

    def _caller_in(self, stored: str) -> Caller | None:
        if not stored.startswith("{"):
            return self._auth.key_holder(stored)
        record = _TokenSession.model_validate_json(stored)
        if record.client != self._client:
            return None
        return Caller(
            record.caller, True, scopes=record.scopes, credential="token", claims=record.claims
        )


def _place(session: str) -> str:
    return f"session:v1:{digest_of(session.encode())}"
