"""The gateway as an OAuth client of one authorization server."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import msgspec
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import AsyncOAuth2Client

from ..failures import PASSING_STATUSES, Rejected, Unreachable, reason_of
from ..http.transport import new_client, read_reply, send, tls_context
from .discovery import MOST_BYTES, REQUEST_SECONDS

_TOKEN = re.compile(r"[!-~]{1,16384}")
_EARLY_SECONDS = 30
_PASSING = ("temporarily_unavailable", "server_error", "slow_down")


class Refused(Rejected):
    """The authorization server said no. `code` is OAuth's word for why."""

    def __init__(self, code: str, description: str) -> None:
        super().__init__(f"its authorization server answered {code} {description}".strip())
        self.code = code


class Tokens(msgspec.Struct):
    """What a token endpoint gave. This is part of a stored format."""

    access: str
    refresh: str | None
    renew_at: float | None
    scope: str | None

    @property
    def is_due(self) -> bool:
        return self.renew_at is not None and self.renew_at <= time.time()


class OAuthClient(msgspec.Struct):
    """A client, with the endpoints that know it. This is part of a stored format."""

    id: str
    secret: str | None
    method: str
    token_url: str
    revocation_url: str | None = None

    async def fetch(self, grant_type: str, **fields: str | None) -> Tokens:
        """Ask the token endpoint, or raise `UpstreamFault`."""
        given: dict[str, Any] = {name: value for name, value in fields.items() if value}
        async with self._session() as session:
            token = await session.fetch_token(self.token_url, grant_type=grant_type, **given)
        access, refresh = token.get("access_token"), token.get("refresh_token")
        if not (isinstance(access, str) and _TOKEN.fullmatch(access)):
            raise Rejected("its authorization server gave no usable token")
        renew_at, now = None, time.time()
        if isinstance(expiry := token.get("expires_at"), int):
            renew_at = expiry - min(_EARLY_SECONDS, (expiry - now) / 10)
        scope = token.get("scope") if isinstance(token.get("scope"), str) else None
        return Tokens(access, refresh if isinstance(refresh, str) else None, renew_at, scope)

    async def revoke(self, tokens: Tokens) -> None:
        if self.revocation_url:
            async with self._session() as session:
                await session.revoke_token(self.revocation_url, tokens.refresh or tokens.access)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[AsyncOAuth2Client]:
        options: dict[str, Any] = {"verify": tls_context(), "timeout": None}
        options["event_hooks"] = {"response": [_raise_if_passing]}
        session = AsyncOAuth2Client(self.id, self.secret, self.method, self.method, **options)
        try:
            async with session, asyncio.timeout(REQUEST_SECONDS):
                yield session
        except AuthlibBaseError as error:
            if error.error in _PASSING:
                raise Unreachable(f"its authorization server answered {error.error}") from None
            raise Refused(str(error.error), str(error.description or "")[:300]) from None
        except (httpx2.HTTPError, TimeoutError, ValueError) as error:
            reason = reason_of(error).partition("\n")[0]
            raise Unreachable(f"its authorization server failed: {reason}") from None


async def _raise_if_passing(response: httpx2.Response) -> None:
    """Keep a rate limit from reading as a refusal, which would cost a person their tokens."""
    if response.status_code in PASSING_STATUSES:
        raise Unreachable(f"its authorization server answered HTTP {response.status_code}")


def method_for(secret: str | None, offered: Sequence[str] | None) -> str:
    """Choose how a client proves itself."""
    if not secret:
        return "none"
    is_basic = not offered or "client_secret_basic" in offered
    return "client_secret_basic" if is_basic else "client_secret_post"


class Registration(msgspec.Struct):
    """The answer to a dynamic registration. This is a stored format."""

    client_id: str
    client_secret: str | None = None
    token_endpoint_auth_method: str | None = None


async def register(url: str, metadata: dict[str, Any]) -> Registration:
    try:
        async with new_client() as client, asyncio.timeout(REQUEST_SECONDS):
            request = client.build_request("POST", url, json=metadata)
            async with send(client, request, None) as response:
                body = (await read_reply(response, MOST_BYTES)).body
        return msgspec.json.decode(body, type=Registration)
    except (Rejected, TimeoutError, msgspec.DecodeError) as error:
        raise Rejected(
            f"its authorization server did not register the gateway ({reason_of(error)[:300]}). "
            "Its operator can set `clientId` in `fanlight.oauth`"
        ) from None
