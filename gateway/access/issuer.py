"""An authorization server's metadata and signing keys, which are fetched again as they rotate."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from jwt import PyJWK, PyJWTError

from fanlight.capabilities import Busy

from .settings import is_secure

logger = logging.getLogger("fanlight.access")

KEPT_SECONDS, PAUSE_SECONDS = 600, 10
_BURST, _FETCH_SECONDS, _MOST_BYTES = 4, 5, 1024 * 1024


class Issuer:
    """Fetches the issuer's signing keys, at a bounded rate whatever callers send."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.problem: str | None = None
        """Why the last fetch failed."""
        self._keys: list[PyJWK] = []
        self._metadata: dict[str, Any] = {}
        self._stale_at = self._rested_at = 0.0
        self._fetching: asyncio.Task[None] | None = None

    def fetch(self) -> None:
        """Begin a fetch, unless one is under way or it is too soon."""
        if self._fetching is None and self._may_fetch():
            self._fetching = asyncio.create_task(self._refresh())

    async def close(self) -> None:
        if fetching := self._fetching:
            fetching.cancel()
            await asyncio.wait([fetching])

    async def keys(self, key_id: object) -> list[PyJWK]:
        """Return the keys that a token may be signed with, or raise `Busy` if they are unknown."""
        if not (self._is_fresh() and self._matching(key_id)):
            await self._renew()
        return self._matching(key_id)

    async def metadata(self) -> dict[str, Any]:
        """Return its discovery document. Raises `Busy` if that cannot be had."""
        if not self._is_fresh():
            await self._renew()
        return self._metadata

    async def _renew(self) -> None:
        self.fetch()
        if self._fetching:
            await asyncio.shield(self._fetching)
        if self.problem or not self._is_fresh():
            message = "Tokens cannot be checked now: fetching their issuer's keys failed."
            raise Busy(message, retry_after=PAUSE_SECONDS)

    def _is_fresh(self) -> bool:
        return time.monotonic() < self._stale_at

    def _matching(self, key_id: object) -> list[PyJWK]:
        return [key for key in self._keys if key_id in (None, key.key_id)]

    def _may_fetch(self) -> bool:
        now = time.monotonic()
        if self._rested_at - now > (_BURST - 1) * PAUSE_SECONDS:
            return False
        self._rested_at = max(self._rested_at, now) + PAUSE_SECONDS
        return True

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                # Making a client reads every trusted certificate.
                async with await asyncio.to_thread(_client) as http:
                    metadata = await self._discover(http)
                    self._keys = _signing_keys(await _get(http, metadata["jwks_uri"]))
            self._metadata = metadata
            self._stale_at, self.problem = time.monotonic() + KEPT_SECONDS, None
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError) as error:
            self.problem = str(error).partition("\n")[0] or type(error).__name__
            logger.error("Cannot get the keys of %s: %s", self.url, self.problem)
        finally:
            self._fetching = None

    async def _discover(self, http: httpx2.AsyncClient) -> dict[str, Any]:
        """Return the first of its metadata documents that gives the address of its keys."""
        parts = urlsplit(self.url)
        root, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
        for url in dict.fromkeys([
            f"{root}/.well-known/oauth-authorization-server{path}",
            f"{root}/.well-known/openid-configuration{path}",
            f"{root}{path}/.well-known/openid-configuration",
        ]):  # fmt: skip
            metadata: dict[str, Any] = {}
            with suppress(httpx2.HTTPStatusError, httpx2.TooManyRedirects, ValueError):
                metadata = await _get(http, url)
            if isinstance(metadata.get("jwks_uri"), str):
                if (named := metadata.get("issuer")) != self.url:
                    raise ValueError(f"it calls itself {named!r}, and --oauth-issuer must match")
                return metadata
        raise ValueError("it serves no metadata with a jwks_uri")


def _client() -> httpx2.AsyncClient:
    async def check(request: httpx2.Request) -> None:
        """Check each request, since a redirect can lead anywhere."""
        if not is_secure(str(request.url)):
            raise ValueError(f"{request.url} does not use https")

    return httpx2.AsyncClient(follow_redirects=True, event_hooks={"request": [check]})


async def _get(http: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    body = bytearray()
    async with http.stream("GET", url) as response:
        async for part in response.raise_for_status().aiter_bytes():
            if len(body := body + part) > _MOST_BYTES:
                raise ValueError(f"{url} is too large")
    if not isinstance(document := json.loads(body), dict):
        raise ValueError(f"{url} is not a JSON object")
    return document


def _signing_keys(document: dict[str, Any]) -> list[PyJWK]:
    keys = []
    for entry in listed if isinstance(listed := document.get("keys"), list) else ():
        with suppress(PyJWTError, AttributeError, TypeError, ValueError, KeyError):
            if entry.get("use", "sig") == "sig" and entry.get("kty") != "oct":
                keys.append(PyJWK(entry))
    if not keys:
        raise ValueError("it publishes no signing key of a known kind")
    return keys
