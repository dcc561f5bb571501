"""Trade a caller's access token for one that is meant for an upstream (RFC 8693)."""

import asyncio
import hashlib

from cachetools import TTLCache

from fanlight.capabilities import Failure, Unauthorized
from fanlight.capabilities.features.identity import OwnClient

from ..config.entries import Entry
from ..failures import Rejected, UpstreamError
from ..senders import Sender, Token
from .clients import OAuthClient, Tokens, method_for
from .discovery import server_of

_GRANT = "urn:ietf:params:oauth:grant-type:token-exchange"
_ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"
_KEPT, _KEPT_SECONDS = 4096, 3600


class Exchange:
    """The `TokenSource` of an upstream with `"signIn": "exchange"`. It stores nothing."""

    def __init__(self, entry: Entry, own: OwnClient) -> None:
        self._entry, self._own = entry, own
        self._client: OAuthClient | None = None
        self._traded: TTLCache[bytes, asyncio.Task[Tokens]] = TTLCache(_KEPT, _KEPT_SECONDS)
        """By the caller's token, since two of one person's may allow different things."""

    async def token(self, sender: Sender, refused: Token | None = None) -> Token:
        caller, name = sender.caller, self._entry.name
        if not caller.access_token:
            message = f"{name} needs an access token from the gateway's issuer, to exchange."
            raise (
                UpstreamError(message, upstream=name)
                if caller.authenticated
                else Unauthorized(message)
            )
        key = hashlib.sha256(caller.access_token.encode()).digest()
        trade = self._traded.get(key)
        if trade is None or (trade.done() and not _is_usable(trade, refused)):
            trade = self._traded[key] = asyncio.create_task(self._trade(caller.access_token))
        return Token((await asyncio.shield(trade)).access)

    async def refusal(self, sender: Sender, scope: str = "") -> Failure:
        name, lack = self._entry.name, f"lacks the scope {scope}" if scope else "is refused"
        message = f"{name}: the token that was exchanged for yours {lack}."
        return UpstreamError(message, upstream=name, status=403 if scope else 401)

    async def _trade(self, own_token: str) -> Tokens:
        options = self._entry.policy.oauth
        self._client = self._client or await self._find_client()
        tokens = await self._client.fetch(
            _GRANT,
            subject_token=own_token,
            subject_token_type=_ACCESS_TOKEN,
            requested_token_type=_ACCESS_TOKEN,
            resource=options.resource or (None if options.audience else self._entry.address),
            audience=options.audience,
            scope=" ".join(options.scopes),
        )
        if tokens.access == own_token:
            raise Rejected("the issuer gave back the caller's own token, which is never passed on")
        return tokens

    async def _find_client(self) -> OAuthClient:
        options, own = self._entry.policy.oauth, self._own
        id, secret = (
            (options.client_id, options.client_secret)
            if options.client_id
            else (own.id, own.secret)
        )
        issuer = options.issuer or own.issuer
        if not (id and issuer):
            raise Rejected("token exchange needs --oauth-client-id, or `clientId` in its options")
        if options.token_url:
            return OAuthClient(id, secret, method_for(secret, None), options.token_url)
        server = await server_of(issuer)
        method = method_for(secret, server.token_endpoint_auth_methods_supported)
        return OAuthClient(id, secret, method, str(server.token_endpoint))


def _is_usable(trade: "asyncio.Task[Tokens]", refused: Token | None) -> bool:
    if trade.cancelled() or trade.exception():
        return False
    return not (trade.result().is_due or (refused and refused.value == trade.result().access))
