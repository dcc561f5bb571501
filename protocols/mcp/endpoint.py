"""MCP over Streamable HTTP. Any replica answers any request."""

from collections.abc import Mapping
from functools import partial

from mcp.types import LOG_LEVEL_META_KEY
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp

from fanlight.capabilities import Failure, InvalidInput, Unauthorized
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.schemas import encode_json

from .. import jsonrpc, sse
from ..http import Endpoint, Exchange
from ..outbox import Outbox
from . import revisions, sessions, subscriptions
from .cards import LEAN_PATH, PATH, SIGNED_IN_PATH
from .responder import Channel, Responder


class McpEndpoint(Endpoint):
    """Answers MCP over HTTP: in JSON, unless a notification has to go ahead of the reply."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._full, self._lean = Responder(dispatcher), Responder(dispatcher, lean=True)
        self._streams: Streams = dispatcher.services[Streams]
        self._is_proxied = bool(dispatcher.services[Identity].public_url)

    def yields_to_page(self, method: str, path: str) -> bool:
        return path != PATH and method in ("GET", "HEAD")

    def is_batch(self, exchange: Exchange) -> bool:
        return isinstance(exchange.payload, list)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return jsonrpc.refuse(failure, exchange)

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.path == SIGNED_IN_PATH and not exchange.context.caller.authenticated:
            raise Unauthorized(f"Sign in or send a key, or else use {PATH}.")
        has_session = sessions.is_id(exchange.headers.get(sessions.HEADER, ""))
        if exchange.method == "GET" and has_session and self._full.server.announces:
            self._streams.check_room(exchange.context.caller)
            return sse.streaming(partial(self._announce, exchange))
        if exchange.method != "POST":
            raise MethodNotAllowed(
                "This is an MCP endpoint: POST to it with the Streamable HTTP transport. A "
                "client that has only HTTP+SSE can use stdio, with `fanlight mcp`.",
                allow=["POST"],
            )
        if exchange.malformed:
            raise InvalidInput.of([("", "The body is not valid JSON")])
        if _may_stream(exchange):
            return sse.streaming(partial(self._reply, exchange))
        return await self._reply(exchange)

    async def _reply(self, exchange: Exchange, outbox: Outbox | None = None) -> Response:
        channel = self._channel(exchange, outbox)
        reply = await self._responder(exchange).answer(exchange.payload, exchange.context, channel)
        if reply.body is None:
            return Response(status_code=reply.status)
        headers = {sessions.HEADER: reply.session_id} if reply.session_id else None
        return Response(encode_json(reply.body), reply.status, headers, "application/json")

    async def _announce(self, exchange: Exchange, stream: Outbox) -> Response:
        stream.put(b": open\n\n")
        await self._responder(exchange).announce(exchange.context, self._channel(exchange, stream))
        return Response()

    def _responder(self, exchange: Exchange) -> Responder:
        return self._lean if exchange.path == LEAN_PATH else self._full

    def _channel(self, exchange: Exchange, outbox: Outbox | None) -> Channel:
        headers, (address, *_) = exchange.headers, exchange.scope.get("client") or [""]
        is_proxied = self._is_proxied or "x-forwarded-for" in headers or "forwarded" in headers
        return Channel(
            version=headers.get("mcp-protocol-version"),
            headers=_headers(exchange),
            outbox=outbox,
            session_id=headers.get(sessions.HEADER, ""),
            is_local=address in ("127.0.0.1", "::1") and not is_proxied,
        )


def _may_stream(exchange: Exchange) -> bool:
    message = exchange.payload
    if isinstance(message, dict):
        meta, is_listening = (
            revisions.meta_of(message),
            message.get("method") == subscriptions.METHOD,
        )
        wants_news = "progressToken" in meta or LOG_LEVEL_META_KEY in meta
        if not (is_listening or wants_news or sessions.HEADER in exchange.headers):
            return False
    elif not isinstance(message, list):
        return False
    return sse.is_wanted(exchange) or "*/*" in exchange.headers.get("accept", "*/*")


def _headers(exchange: Exchange) -> Mapping[str, str]:
    """Return the request's headers, in a form that shows a repeated name if there is one."""
    repeats = len(exchange.headers) != len(exchange.scope["headers"])
    return Headers(raw=exchange.scope["headers"]) if repeats else exchange.headers
