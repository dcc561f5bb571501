"""MCP over Streamable HTTP, with no session: any replica answers any request."""

from collections.abc import Mapping
from functools import partial

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp

from fanlight.capabilities import Failure, InvalidInput, Unauthorized
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.schemas import encode_json

from .. import jsonrpc, sse
from ..http import Endpoint, Exchange
from ..outbox import Outbox
from . import progress, subscriptions
from .cards import LEAN_PATH, PATH, SIGNED_IN_PATH
from .responder import Responder


class McpEndpoint(Endpoint):
    """Answers MCP over HTTP: in JSON, unless a notification has to go ahead of the reply."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._full, self._lean = Responder(dispatcher), Responder(dispatcher, lean=True)

    def yields_to_page(self, method: str, path: str) -> bool:
        return path != PATH and method in ("GET", "HEAD")

    def is_batch(self, exchange: Exchange) -> bool:
        return isinstance(exchange.payload, list)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return jsonrpc.refuse(failure, exchange)

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.path == SIGNED_IN_PATH and not exchange.context.caller.authenticated:
            raise Unauthorized(f"Sign in or send a key, or else use {PATH}.")
        if exchange.method != "POST":
            raise MethodNotAllowed(
                "This is an MCP endpoint: POST to it with the Streamable HTTP transport. It has "
                "no sessions or GET stream. A client that has only HTTP+SSE can use stdio, "
                "with `fanlight mcp`.",
                allow=["POST"],
            )
        if exchange.malformed:
            raise InvalidInput.of([("", "The body is not valid JSON")])
        if _may_stream(exchange):
            return sse.streaming(partial(self._reply, exchange))
        return await self._reply(exchange)

    async def _reply(self, exchange: Exchange, outbox: Outbox | None = None) -> Response:
        responder = self._lean if exchange.path == LEAN_PATH else self._full
        version = exchange.headers.get("mcp-protocol-version")
        body, status = await responder.answer(
            exchange.payload, exchange.context, version, _headers(exchange), outbox
        )
        if body is None:
            return Response(status_code=status)
        return Response(encode_json(body), status, media_type="application/json")


def _may_stream(exchange: Exchange) -> bool:
    message = exchange.payload
    if isinstance(message, dict):
        if message.get("method") != subscriptions.METHOD and progress.token_in(message) is None:
            return False
    elif not isinstance(message, list):
        return False
    return sse.is_wanted(exchange) or "*/*" in exchange.headers.get("accept", "*/*")


def _headers(exchange: Exchange) -> Mapping[str, str]:
    """Return the request's headers, in a form that shows a repeated name if there is one."""
    repeats = len(exchange.headers) != len(exchange.scope["headers"])
    return Headers(raw=exchange.scope["headers"]) if repeats else exchange.headers
