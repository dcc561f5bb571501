"""The tokens that people got by signing in to an upstream, which all replicas share."""

import asyncio
import hashlib
import hmac
import logging
import secrets
from contextlib import suppress
from urllib.parse import urlencode

import msgspec

from fanlight.capabilities import Caller, Failure, Unauthorized
from fanlight.capabilities.calls.callers import OPERATOR

from ..config.entries import Entry
from ..failures import ConnectionRequired, UpstreamFault
from ..senders import Sender, Token
from .clients import OAuthClient, Refused, Tokens
from .discovery import REQUEST_SECONDS
from .routes import START_PATH
from .vault import Vault, place_of

logger = logging.getLogger("fanlight.upstreams")

_LOCK_SECONDS, _POLL_SECONDS = REQUEST_SECONDS + 5, 0.05


class Account(msgspec.Struct):
    """One person's connection to one upstream. This is a stored format."""

    sign_in_id: str
    tokens: Tokens
    client: OAuthClient
    resource: str | None


class Accounts:
    """The `TokenSource` of an upstream with `"signIn": "connect"`."""

    def __init__(self, entry: Entry, vault: Vault, issuer: str | None) -> None:
        self.entry, self.vault, self._issuer = entry, vault, issuer
        self._refreshes: dict[bytes, asyncio.Task[None]] = {}

    async def token(self, sender: Sender, refused: Token | None = None) -> Token:
        if not sender.caller.authenticated:
            raise Unauthorized(f"{self.entry.name} acts as its caller, who needs a key or a token.")
        place, is_new = self._place(sender.caller), False
        while account := await self.vault.open(
            place, sealed := await self.vault.store.get(place), Account
        ):
            tokens = account.tokens
            is_refused = refused is not None and refused.value == tokens.access
            if is_new or not (is_refused or (tokens.is_due and tokens.refresh)):
                return Token(tokens.access, account.sign_in_id)
            assert sealed
            await self._refresh_once(place, sealed, account)
            is_new = True
        raise await self.refusal(sender)

    async def refusal(self, sender: Sender, scope: str = "") -> Failure:
        name = self.entry.name
        if sender.caller is OPERATOR:
            advice = "Call it through `fanlight serve`, with a key or a token."
            return ConnectionRequired(f"Each person signs in to {name}. {advice}", upstream=name)
        need = "to allow more" if scope else "again" if sender.token else "first"
        return ConnectionRequired(
            f"You must sign in to {name} {need}. Give the user connectUrl to open, and repeat this "
            "call once they have.",
            upstream=name,
            connect_url=await self.connect_url(sender.caller, sender.base_url, scope),
        )

    async def connect_url(self, caller: Caller, base_url: str, scope: str = "") -> str:
        query = {"upstream": self.entry.name, "for": await self._mark(caller, scope)}
        return f"{base_url}{START_PATH}?{urlencode(query | ({'scope': scope} if scope else {}))}"

    async def is_made_for(self, caller: Caller, mark: str, scope: str) -> bool:
        return hmac.compare_digest(mark.encode(), (await self._mark(caller, scope)).encode())

    async def of(self, caller: Caller) -> Account | None:
        place = self._place(caller)
        return await self.vault.open(place, await self.vault.store.get(place), Account)

    async def keep(self, caller: Caller, account: Account) -> None:
        place, store = self._place(caller), self.vault.store
        sealed = await self.vault.seal(place, account)
        while not await store.swap(place, await store.get(place), sealed):
            pass

    async def disconnect(self, caller: Caller) -> None:
        """Forget a person's tokens, and ask their issuer to revoke them."""
        place = self._place(caller)
        if account := await self.vault.open(place, await self.vault.store.pop(place), Account):
            with suppress(UpstreamFault):
                await self._client_of(account).revoke(account.tokens)

    async def _refresh_once(self, place: str, sealed: bytes, account: Account) -> None:
        """Return once this record has been replaced. A refresh token may work only once."""
        if sealed not in self._refreshes:
            task = self._refreshes[sealed] = asyncio.create_task(self._race(place, sealed, account))
            task.add_done_callback(lambda _: self._refreshes.pop(sealed))
        # A caller who gives up must not lose the new refresh token.
        await asyncio.shield(self._refreshes[sealed])

    async def _race(self, place: str, sealed: bytes, account: Account) -> None:
        store, own = self.vault.store, secrets.token_bytes(16)
        lock = place_of("refresh", hashlib.sha256(sealed).hexdigest())
        while await store.get(place) == sealed:
            if await store.setdefault(lock, own, _LOCK_SECONDS) != own:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            try:
                if await store.get(place) == sealed:
                    new = await self._refreshed(account)
                    await store.swap(
                        place, sealed, await self.vault.seal(place, new) if new else b""
                    )
            finally:
                await store.pop(lock)

    async def _refreshed(self, account: Account) -> Account | None:
        """Return None if the person must sign in again."""
        if not (old := account.tokens).refresh:
            return None
        try:
            new = await self._client_of(account).fetch(
                "refresh_token", refresh_token=old.refresh, resource=account.resource
            )
        except Refused as refusal:
            # A mistake in the operator's own client is no reason to drop everyone's tokens.
            if refusal.code == "invalid_client" and self._is_operators(account):
                raise
            logger.info("A connection to %s has ended: %s", self.entry.name, refusal.code)
            return None
        new.refresh, new.scope = new.refresh or old.refresh, new.scope or old.scope
        return msgspec.structs.replace(account, tokens=new)

    def _is_operators(self, account: Account) -> bool:
        return account.client.id == self.entry.policy.oauth.client_id

    def _client_of(self, account: Account) -> OAuthClient:
        """Return its client. The operator may have changed that one's secret since."""
        if not self._is_operators(account):
            return account.client
        return msgspec.structs.replace(account.client, secret=self.entry.policy.oauth.client_secret)

    async def _mark(self, caller: Caller, scope: str) -> str:
        return (await self.vault.sign("connect", [self._place(caller), scope]))[:32]

    def _place(self, caller: Caller) -> str:
        # At another address it is another server, and under another issuer another person.
        issuer = self._issuer if caller.id.startswith("oauth:") else None
        key, entry = caller.claims.get("jti") if caller.credential == "key" else None, self.entry
        server = entry.name, entry.address, entry.policy.oauth.resource
        return place_of("account", *server, issuer or key, caller.id)
