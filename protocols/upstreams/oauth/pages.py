"""The pages on which a person connects to an upstream, or disconnects."""

from collections.abc import Awaitable, Callable
from html import escape
from urllib.parse import parse_qsl

from starlette.responses import RedirectResponse, Response

from fanlight.capabilities import Context, Failure, Forbidden, Unauthorized
from fanlight.capabilities.calls.dispatch import Dispatcher

from ...approvals.layout import Layout, filled
from ...http import Exchange, json_response
from ..failures import UpstreamFault
from . import code_flow
from .accounts import Accounts
from .connections import DISCONNECT, LIST_CONNECTIONS, Connections
from .routes import CALLBACK_PATH, CLIENT_PATH, START_PATH
from .vault import Vault

_OTHERS = (
    "This address was made for someone else. Sign in as them, or ask your own agent for yours."
)


class ConnectionPages:
    """`on_connect` gets the upstream's name once a person has signed in to it."""

    def __init__(
        self,
        connections: Connections,
        vault: Vault,
        dispatcher: Dispatcher,
        name: str,
        on_connect: Callable[[str, Context], Awaitable[None]],
    ) -> None:
        self._connections, self._vault, self._dispatcher = connections, vault, dispatcher
        self._name, self._layout, self._on_connect = name, Layout(name), on_connect

    async def respond(self, exchange: Exchange) -> Response:
        context = exchange.context
        if refusal := self._layout.refusal_of(exchange):
            return refusal
        if exchange.path == CLIENT_PATH:
            metadata = code_flow.client_metadata(context.base_url, self._name)
            return json_response(metadata | {"client_id": context.base_url + CLIENT_PATH})
        if not context.caller.authenticated:
            raise Unauthorized("Sign in to the gateway first, as the person whose agent calls it.")
        query = dict(parse_qsl(exchange.scope["query_string"].decode("latin-1")))
        try:
            if exchange.path == START_PATH:
                return await self._start(exchange, query)
            if exchange.path == CALLBACK_PATH:
                return await self._finish(context, query)
            return await self._overview(exchange)
        except Forbidden:
            raise
        except Failure as failure:
            return self._layout.note(failure.http_status, "Connections", failure.message)

    async def _start(self, exchange: Exchange, query: dict[str, str]) -> Response:
        caller, scope = exchange.context.caller, query.get("scope", "")
        accounts = self._connections.accounts(query.get("upstream", ""), caller)
        if not (accounts and await accounts.is_made_for(caller, query.get("for", ""), scope)):
            raise Forbidden(_OTHERS)
        try:
            url = await code_flow.begin(
                accounts, caller, exchange.context.base_url, self._name, scope
            )
        except UpstreamFault as fault:
            return self._failed(accounts, fault)
        if exchange.headers.get("sec-fetch-site") != "same-origin":
            return RedirectResponse(url, 303, {"cache-control": "no-store"})
        # After our own sign-in form, its content policy stops a redirect to another site.
        link = f'<p><a href="{escape(url)}">Go on to {escape(accounts.entry.name)}</a></p>'
        response = self._layout.page(200, "Connecting", link)
        response.headers["refresh"] = f"0; url={url}"
        return response

    async def _finish(self, context: Context, answer: dict[str, str]) -> Response:
        attempt = await code_flow.take_attempt(self._vault, answer.get("state", ""), context.caller)
        accounts = attempt and self._connections.accounts(attempt.upstream, context.caller)
        if not (attempt and accounts):
            text = "That sign-in is over, or someone else began it. Open your own address again."
            return self._layout.note(403, "Not connected", text)
        try:
            await code_flow.finish(accounts, attempt, context.caller, answer)
        except UpstreamFault as fault:
            return self._failed(accounts, fault)
        await self._on_connect(attempt.upstream, context)
        text = f"Your calls to {attempt.upstream} are now made as you. Tell the agent to try again."
        return self._layout.note(200, "Connected", text)

    async def _overview(self, exchange: Exchange) -> Response:
        call, context = self._dispatcher.call, exchange.context
        own = {each.name: each for each in self._connections.capabilities(lambda name: False)}
        if exchange.method == "POST":
            form = dict(parse_qsl(exchange.body[:1000].decode(errors="replace")))
            await call(DISCONNECT, form, context, capability=own[DISCONNECT])
        listed = await call(LIST_CONNECTIONS, {}, context, capability=own[LIST_CONNECTIONS])
        parts = (
            filled(
                "connected" if each["connected"] else "not_connected",
                {"upstream": each["upstream"], "url": each["connectUrl"] or ""},
            )
            for each in listed["connections"]
        )
        return self._layout.page(200, "Connections", "\n".join(parts))

    def _failed(self, accounts: Accounts, fault: UpstreamFault) -> Response:
        cause = accounts.entry.scope.secrets.scrub_text(str(fault)).rstrip(".")
        return self._layout.note(502, "Not connected", f"{accounts.entry.name}: {cause}.")
