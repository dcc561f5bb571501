"""Put an upstream's credentials on its requests, and get the tokens that they need."""

import asyncio
import base64
import re
import time
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import quote_plus, unquote_plus, urlencode

import httpx2

from ..config.secrets import Secrets
from ..config.templates import ApiKey, Auth, Basic, OAuth2
from ..connection import as_data
from ..failures import Rejected
from ..senders import current_sender
from .transport import is_same_site, new_client, read_reply, send

_GRANT_BYTES = 64 * 1024
_ERROR_CODE = re.compile(r'"error"\s*:\s*"([a-z_]{1,40})"')


class Credentials(httpx2.Auth):
    """Adds the operator's and the caller's credentials last, so no argument can replace them."""

    def __init__(self, *auths: Auth, secrets: Secrets) -> None:
        self._auths, self._secrets = auths, secrets
        self._token, self._expiry = "", 0.0
        self._renewal = asyncio.Lock()

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if sender := current_sender():
            request.headers.update(httpx2.Headers(sender.headers, encoding="utf-8"))
        for auth in self._auths:
            if isinstance(auth, Basic):
                pair = base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
                request.headers["Authorization"] = f"Basic {pair}"
            elif isinstance(auth, ApiKey):
                _add_key(request, auth)
        if sender and sender.token:
            if not is_same_site(httpx2.URL(sender.address), request.url):
                raise Rejected(
                    f"the call did not run: your token is for {sender.address}, and it would go to "
                    f"{request.url.netloc.decode()}. The gateway's operator can set `base_url`"
                )
            request.headers["Authorization"] = f"Bearer {sender.token.value}"
            response = yield request
            if response.status_code == 401 and await sender.renew():
                request.headers["Authorization"] = f"Bearer {sender.token.value}"
                if (response := (yield request)).status_code == 401:
                    await sender.give_up()
            if response.status_code == 403 and challenge(response, "error") == "insufficient_scope":
                await sender.give_up(challenge(response, "scope"))
            return
        if client := next((auth for auth in self._auths if isinstance(auth, OAuth2)), None):
            request.headers["Authorization"] = sent = await self._bearer_header(client)
            if (yield request).status_code != 401:
                return
            request.headers["Authorization"] = await self._bearer_header(client, refused=sent)
        yield request

    async def _bearer_header(self, auth: OAuth2, refused: str = "") -> str:
        async with self._renewal:
            if self._token == refused or time.monotonic() >= self._expiry:
                grant = await _client_credentials(auth)
                self._secrets.add(grant["access_token"])
                lifetime = str(grant.get("expires_in"))
                self._token = f"Bearer {grant['access_token']}"
                seconds = 0.9 * int(lifetime) if lifetime.isdecimal() else 3600
                self._expiry = time.monotonic() + seconds
            return self._token


def challenge(response: httpx2.Response, field: str) -> str:
    """Return a field of a response's WWW-Authenticate header, or nothing."""
    found = re.search(
        rf'\b{field}=(?:"([^"]*)"|([^\s,]+))', response.headers.get("www-authenticate", "")
    )
    return found[1] or found[2] or "" if found else ""


def _add_key(request: httpx2.Request, auth: ApiKey) -> None:
    name = auth.var_name
    if auth.location == "query":
        # Not `copy_set_param`, which would escape the commas that part a list.
        key = urlencode({name: auth.api_key})
        query = "&".join([*_others(request.url.query.decode().split("&"), name), key])
        request.url = request.url.copy_with(query=query.encode())
    elif auth.location == "cookie":
        others = _others(request.headers.get("Cookie", "").split("; "), name)
        request.headers["Cookie"] = "; ".join([f"{name}={auth.api_key}", *others])
    else:
        request.headers[name] = auth.api_key.strip()


def _others(pairs: list[str], name: str) -> list[str]:
    return [pair for pair in pairs if pair and unquote_plus(pair.partition("=")[0]) != name]


async def _client_credentials(auth: OAuth2) -> dict[str, Any]:
    """Get an OAuth token, with the client's secret in the form or else in a header."""
    asked = {"scope": auth.scope, "resource": auth.resource, "audience": auth.audience}
    form = {"grant_type": "client_credentials"} | {k: v for k, v in asked.items() if v}
    in_form = form | {"client_id": auth.client_id, "client_secret": auth.client_secret}
    # RFC 6749 (2.3.1) form-encodes the pair inside Basic, but many servers do not decode it.
    raw = auth.client_id, auth.client_secret
    pairs = dict.fromkeys([tuple(map(quote_plus, raw)), raw])
    attempts = [(in_form, None), *((form, httpx2.BasicAuth(*pair)) for pair in pairs)]
    codes: set[str] = set()
    async with new_client() as client:
        for data, header in attempts:
            request = client.build_request("POST", auth.token_url, data=data)
            try:
                async with send(client, request, header) as response:
                    grant = as_data((await read_reply(response, _GRANT_BYTES)).text)
            except Rejected as refusal:
                codes.update(_ERROR_CODE.findall(str(refusal)))
                continue
            if isinstance(grant, dict) and isinstance(grant.get("access_token"), str):
                return grant
    if auth.scope and auth.may_omit_scope:
        return await _client_credentials(auth.model_copy(update={"scope": None}))
    cause = f" ({', '.join(sorted(codes))})" if codes else ""
    raise Rejected(f"its OAuth2 server gave no token for the configured client{cause}")
