"""HTTP for upstreams: credentials, redirects that keep them at home, and bounded reads."""

import asyncio
import base64
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLContext
from typing import Any

import httpx2

from .config.secrets import Secrets
from .config.templates import ApiKey, Auth, Basic, OAuth2
from .failures import Oversized, Rejected, Unreachable, reason_of
from .tools import as_data

_MOST_REDIRECTS = 5
_ERROR_BYTES = 64 * 1024


@dataclass(frozen=True)
class HttpReply:
    response: httpx2.Response
    body: bytes

    @property
    def media_type(self) -> str:
        return self.response.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        return self.body.decode(self.response.encoding or "utf-8", "replace").lstrip("\ufeff")


def new_client(**options: Any) -> httpx2.AsyncClient:
    """A client with no timeout of its own: each caller has a deadline for the whole exchange."""
    # One caller's session cookie must not ride along on the next caller's request.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    # Many servers drop an idle connection at 5 s, and a call that meets that moment would fail.
    limits = httpx2.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=3)
    return httpx2.AsyncClient(
        verify=_tls(), timeout=None, cookies=no_cookies, limits=limits, **options
    )


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


async def fetch(
    client: httpx2.AsyncClient, request: httpx2.Request, auth: httpx2.Auth | None, limit: int
) -> HttpReply:
    """A successful answer of at most `limit` bytes, or an `UpstreamFault`."""
    sent: list[tuple[str, httpx2.URL]] = []
    try:
        while len(sent) <= _MOST_REDIRECTS and (request.method, request.url) not in sent:
            sent.append((request.method, request.url))
            response = await client.send(request, auth=auth, stream=True)
            try:
                following = response.next_request
                if following is None or not _is_same_site(request.url, following.url):
                    return await _read(response, limit)
            finally:
                await response.aclose()
            if response.status_code == 301 and following.method != request.method:
                # As a GET it would do nothing, and yet look like a success.
                raise Rejected(f"HTTP 301, it has moved to {following.url.path}", 301)
            request = following
    except httpx2.LocalProtocolError:
        raise Rejected("a header in its configuration is not valid HTTP") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreachable(reason_of(error)) from None
    raise Rejected("it redirects in a loop", response.status_code)


async def _read(response: httpx2.Response, limit: int) -> HttpReply:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if response.is_success and len(body) > limit:
            raise Oversized
        if not response.is_success and len(body) > _ERROR_BYTES:
            break
    reply, status = HttpReply(response, bytes(body)), response.status_code
    if response.next_request:
        raise Rejected(f"HTTP {status}, a redirect to another site, which is not followed", status)
    if not response.is_success:
        raise Rejected(f"HTTP {status} {reply.text.strip() or response.reason_phrase}", status)
    return reply


def _is_same_site(old: httpx2.URL, new: httpx2.URL) -> bool:
    is_upgrade = (new.scheme, new.port, old.port) == ("https", None, None)
    return old.host == new.host and (is_upgrade or (old.scheme, old.port) == (new.scheme, new.port))


class Credentials(httpx2.Auth):
    """Applied last, so that no argument can replace them."""

    def __init__(self, auth: Auth, secrets: Secrets) -> None:
        self._auth, self._secrets = auth, secrets
        self._token, self._expiry = "", 0.0
        self._renewal = asyncio.Lock()

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        auth = self._auth
        if isinstance(auth, OAuth2):
            request.headers["Authorization"] = sent = await self._bearer(auth)
            if (yield request).status_code != 401:
                return
            request.headers["Authorization"] = await self._bearer(auth, refused=sent)
        elif isinstance(auth, Basic):
            pair = base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
            request.headers["Authorization"] = f"Basic {pair}"
        else:
            _add_key(request, auth)
        yield request

    async def _bearer(self, auth: OAuth2, refused: str = "") -> str:
        async with self._renewal:
            if self._token == refused or time.monotonic() >= self._expiry:
                grant = await _client_credentials(auth)
                self._secrets.add(grant["access_token"])
                lifetime = str(grant.get("expires_in"))
                self._token = f"Bearer {grant['access_token']}"
                seconds = 0.9 * int(lifetime) if lifetime.isdecimal() else 3600
                self._expiry = time.monotonic() + seconds
            return self._token


def _add_key(request: httpx2.Request, auth: ApiKey) -> None:
    if auth.location == "query":
        request.url = request.url.copy_set_param(auth.var_name, auth.api_key)
    elif auth.location == "cookie":
        cookies = (f"{auth.var_name}={auth.api_key}", request.headers.get("Cookie"))
        request.headers["Cookie"] = "; ".join(filter(None, cookies))
    else:
        request.headers[auth.var_name] = auth.api_key.strip()


async def _client_credentials(auth: OAuth2) -> dict[str, Any]:
    """Servers want the client's secret in the form or in a header, and do not say which."""
    form = {"grant_type": "client_credentials"} | ({"scope": auth.scope} if auth.scope else {})
    in_form = form | {"client_id": auth.client_id, "client_secret": auth.client_secret}
    in_header = httpx2.BasicAuth(auth.client_id, auth.client_secret)
    async with new_client() as client:
        for data, header in ((in_form, None), (form, in_header)):
            request = client.build_request("POST", auth.token_url, data=data)
            try:
                grant = as_data((await fetch(client, request, header, _ERROR_BYTES)).text)
            except Rejected:
                continue
            if isinstance(grant, dict) and isinstance(grant.get("access_token"), str):
                return grant
    raise Rejected("its OAuth2 server gave no token for the configured client")
