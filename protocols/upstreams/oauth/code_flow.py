"""Sign one person in to an upstream: OAuth's authorization code flow with PKCE."""

import secrets
from collections.abc import Mapping
from typing import Any

import msgspec
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from mcp.client.auth.utils import union_scopes
from mcp.shared.auth import OAuthMetadata

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.ports import Share

from ..failures import Rejected
from .accounts import Account, Accounts
from .clients import OAuthClient, Refused, Registration, method_for, register
from .discovery import discover
from .routes import CALLBACK_PATH, CLIENT_PATH
from .vault import Vault, place_of

_ATTEMPT_SECONDS = 900
# An account keeps its own client. So a server that has lost one costs new people a day at most.
_REGISTRATION_SECONDS = 24 * 3600


class Attempt(msgspec.Struct):
    """A sign-in that is under way. This is a stored format."""

    caller: str
    upstream: str
    address: str
    verifier: str
    redirect_uri: str
    client: OAuthClient
    issuer: str | None
    """What the answer's `iss` must be (RFC 9207), if that is known."""
    needs_issuer: bool
    resource: str | None
    scope: str | None


async def begin(accounts: Accounts, caller: Caller, base_url: str, name: str, more: str) -> str:
    """Return where to send the person's browser. `more` holds further scopes to ask for."""
    entry, vault = accounts.entry, accounts.vault
    server, resource, scope = await discover(entry)
    if more:
        earlier = await accounts.of(caller)
        scope = union_scopes(union_scopes(scope, earlier.tokens.scope if earlier else None), more)
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
    is_guessed = entry.policy.oauth.authorization_url and not entry.policy.oauth.issuer
    attempt = Attempt(
        caller=caller.id,
        upstream=entry.name,
        address=entry.address,
        verifier=verifier,
        redirect_uri=base_url + CALLBACK_PATH,
        client=await _client(accounts, server, base_url, name),
        issuer=None if is_guessed else str(server.issuer),
        needs_issuer=bool(server.authorization_response_iss_parameter_supported),
        resource=resource,
        scope=scope,
    )
    place, share = place_of("attempt", state), Share("sign-ins", caller, may_drop=True)
    await vault.store.set(place, await vault.seal(place, attempt), _ATTEMPT_SECONDS, share)
    return prepare_grant_uri(
        str(server.authorization_endpoint),
        attempt.client.id,
        "code",
        redirect_uri=attempt.redirect_uri,
        scope=scope,
        state=state,
        code_challenge=create_s256_code_challenge(verifier),
        code_challenge_method="S256",
        resource=resource,
        audience=entry.policy.oauth.audience,
        # OpenID Connect gives no refresh token without it.
        prompt="consent" if "offline_access" in (scope or "").split() else None,
    )


async def take_attempt(vault: Vault, state: str, caller: Caller) -> Attempt | None:
    """Return the attempt once, and only to the person who began it."""
    place = place_of("attempt", state)
    attempt = await vault.open(place, await vault.store.get(place), Attempt)
    is_own = attempt and attempt.caller == caller.id
    return attempt if is_own and await vault.store.pop(place) else None


async def finish(
    accounts: Accounts, attempt: Attempt, caller: Caller, answer: Mapping[str, str]
) -> None:
    """Trade the code that the browser brought back, or raise `UpstreamFault`."""
    if accounts.entry.address != attempt.address:
        raise Rejected("its address has changed meanwhile")
    said = answer.get("iss")
    if attempt.issuer not in (None, said) and (said or attempt.needs_issuer):
        raise Rejected("the answer came from another authorization server")
    if "code" not in answer:
        raise Refused(
            answer.get("error", "no code")[:100], answer.get("error_description", "")[:300]
        )
    tokens = await attempt.client.fetch(
        "authorization_code",
        code=answer["code"],
        code_verifier=attempt.verifier,
        redirect_uri=attempt.redirect_uri,
        resource=attempt.resource,
    )
    tokens.scope = tokens.scope or attempt.scope
    account = Account(secrets.token_hex(8), tokens, attempt.client, attempt.resource)
    await accounts.keep(caller, account)


def client_metadata(base_url: str, name: str, method: str = "none") -> dict[str, Any]:
    return {
        "client_name": f"Fanlight ({name})",
        "redirect_uris": [base_url + CALLBACK_PATH],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
        "application_type": "web" if base_url.startswith("https:") else "native",
    }


async def _client(
    accounts: Accounts, server: OAuthMetadata, base_url: str, name: str
) -> OAuthClient:
    """Return the operator's client, or else register one, or else name a document as its id."""
    options = accounts.entry.policy.oauth
    if options.client_id:
        known = Registration(options.client_id, options.client_secret)
    elif server.registration_endpoint:
        known = await _registration(accounts.vault, server, base_url, name)
    elif server.client_id_metadata_document_supported and base_url.startswith("https:"):
        known = Registration(base_url + CLIENT_PATH)
    else:
        raise Rejected(
            f"its operator must register the redirect URI {base_url}{CALLBACK_PATH} with it, and "
            "set `clientId` in `fanlight.oauth`"
        )
    method = known.token_endpoint_auth_method
    offered = [method] if method else server.token_endpoint_auth_methods_supported
    secret = None if method == "none" else known.client_secret
    revocation = server.revocation_endpoint and str(server.revocation_endpoint)
    return OAuthClient(
        known.client_id,
        secret,
        method_for(secret, offered),
        str(server.token_endpoint),
        revocation or None,
    )


async def _registration(
    vault: Vault, server: OAuthMetadata, base_url: str, name: str
) -> Registration:
    url = str(server.registration_endpoint)
    place = place_of("client", url, base_url)
    if known := await vault.open(place, await vault.store.get(place), Registration):
        return known
    offered = server.token_endpoint_auth_methods_supported or ["none"]
    method = "none" if "none" in offered else method_for("any", offered)
    made = await register(url, client_metadata(base_url, name, method))
    await vault.store.pop(place)
    await vault.store.setdefault(place, await vault.seal(place, made), _REGISTRATION_SECONDS)
    return made
