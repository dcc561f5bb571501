"""Find an upstream's authorization server, as MCP's specification tells a client to."""

import asyncio
from contextlib import suppress
from typing import NamedTuple, TypeVar

import httpx2
from mcp.client.auth import utils
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed
from pydantic import BaseModel

from ..config.documents import Malformed
from ..config.entries import Entry
from ..config.templates import Server
from ..failures import Rejected, Unreachable, reason_of
from ..http.addresses import check_address
from ..http.credentials import challenge
from ..http.transport import new_client, read_reply, send

Document = TypeVar("Document", bound=BaseModel)

REQUEST_SECONDS = 10
MOST_BYTES = 256 * 1024
_PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


class Authority(NamedTuple):
    """Where to sign in to an upstream, and what to ask for."""

    server: OAuthMetadata
    resource: str | None
    scope: str | None


async def discover(entry: Entry) -> Authority:
    """Complete the upstream's `oauth` options from its metadata, or raise `UpstreamFault`."""
    own = entry.policy.oauth
    scope = " ".join(own.scopes) or None
    if own.authorization_url and own.token_url:
        given = {"authorization_endpoint": own.authorization_url, "token_endpoint": own.token_url}
        server = OAuthMetadata.model_validate(given | {"issuer": own.issuer or own.token_url})
        return Authority(server, own.resource, scope)
    try:
        async with new_client() as client, asyncio.timeout(REQUEST_SECONDS):
            refusal = await _refusal(client, entry)
            resource = await _resource(client, entry, challenge(refusal, "resource_metadata"))
            issuer = own.issuer or (resource and str(resource.authorization_servers[0]))
            if issuer and not own.issuer:
                check_address(issuer, entry.address)
            server = await _server(client, issuer or None, entry.address)
    except (httpx2.HTTPError, TimeoutError) as error:
        raise Unreachable(reason_of(error)) from None
    except Malformed:
        raise Rejected("its OAuth metadata names this machine, or plain HTTP") from None
    if "S256" not in (server.code_challenge_methods_supported or ()):
        raise Rejected("its authorization server does not offer PKCE with S256")
    offered = resource.scopes_supported if resource else None
    scopes = (scope or challenge(refusal, "scope")).split() or offered or []
    if "offline_access" in (server.scopes_supported or ()):
        scopes = list(dict.fromkeys([*scopes, "offline_access"]))
    named = own.resource or (str(resource.resource) if resource else entry.address)
    return Authority(server, named, " ".join(scopes) or None)


async def server_of(issuer: str) -> OAuthMetadata:
    try:
        async with new_client() as client, asyncio.timeout(REQUEST_SECONDS):
            return await _server(client, issuer, issuer)
    except TimeoutError:
        raise Unreachable(f"{issuer} did not answer in time") from None
    except Malformed:
        raise Rejected(f"the metadata of {issuer} names this machine, or plain HTTP") from None


async def _refusal(client: httpx2.AsyncClient, entry: Entry) -> httpx2.Response:
    """Return the answer to a request with no token, whose challenge may name the metadata."""
    is_posted = isinstance(entry.target, Server) and entry.target.transport != "sse"
    method, body = ("POST", _PING) if is_posted else ("GET", None)
    headers = {"accept": "application/json, text/event-stream"}
    async with client.stream(method, entry.address, json=body, headers=headers) as response:
        return response


async def _resource(
    client: httpx2.AsyncClient, entry: Entry, named: str
) -> ProtectedResourceMetadata | None:
    for url in utils.build_protected_resource_metadata_discovery_urls(named, entry.address):
        check_address(url, entry.address)
        if found := await _document(client, url, ProtectedResourceMetadata):
            # Or one server could have people sign in for another, and keep their tokens.
            if not (
                entry.policy.oauth.resource
                or check_resource_allowed(entry.address, str(found.resource))
            ):
                raise Rejected(f"its OAuth metadata is that of {found.resource}")
            return found
    return None


async def _server(client: httpx2.AsyncClient, issuer: str | None, address: str) -> OAuthMetadata:
    for url in utils.build_oauth_authorization_server_metadata_discovery_urls(issuer, address):
        if found := await _document(client, url, OAuthMetadata):
            if issuer and not utils.issuers_match(str(found.issuer), issuer):
                raise Rejected(f"its authorization server {issuer} calls itself {found.issuer}")
            endpoints = (
                *(found.authorization_endpoint, found.token_endpoint),
                *(found.registration_endpoint, found.revocation_endpoint),
            )
            for endpoint in filter(None, endpoints):
                check_address(str(endpoint), url)
            return found
    raise Rejected(
        "no OAuth metadata was found for it. Its operator can set `authorizationUrl` and "
        "`tokenUrl` in `fanlight.oauth`"
    )


async def _document(client: httpx2.AsyncClient, url: str, kind: type[Document]) -> Document | None:
    """Return None if the address has no such document. A fault that may pass is raised."""
    try:
        async with send(client, client.build_request("GET", url), None) as response:
            body = (await read_reply(response, MOST_BYTES)).body
    except Rejected as error:
        if error.is_passing:
            raise
        return None
    with suppress(ValueError):
        return kind.model_validate_json(body)
    return None
