"""MCP over Streamable HTTP, with no session: any replica answers any request."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from starlette.datastructures import Headers
from starlette.responses import Response

from fanlight.capabilities import Failure, InvalidInput
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.identity import Identity

from .. import jsonrpc
from ..http import Endpoint, Exchange, MethodNotAllowed, json_response
from .responder import Responder
from .revisions import DEFAULT_VERSION

if TYPE_CHECKING:
    from fanlight.content.library import Library


class McpEndpoint(Endpoint):
    """Every reply is JSON, which every client must take, whatever its Accept header says."""

    surface = "mcp"

    def __init__(
        self, dispatcher: Dispatcher, identity: Identity, library: "Library | None"
    ) -> None:
        self._responder = Responder(dispatcher, identity, library)

    @staticmethod
    def claims(path: str) -> bool:
        return path == "/mcp"

    def is_batch(self, exchange: Exchange) -> bool:
        return isinstance(exchange.payload, list)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return jsonrpc.refuse(failure, exchange)

    async def respond(self, exchange: Exchange) -> Response:
        if exchange.method != "POST":
            raise MethodNotAllowed(
                "This is an MCP endpoint: POST to it with the Streamable HTTP transport. It has "
                "no sessions or event stream. A client that has only HTTP+SSE can use stdio, "
                "with `fanlight mcp`.",
                allow=["POST"],
            )
        if exchange.malformed:
            raise InvalidInput.of([("", "The body is not valid JSON")])
        version = exchange.headers.get(MCP_PROTOCOL_VERSION_HEADER, DEFAULT_VERSION)
        body, status = await self._responder.answer(
            exchange.payload, exchange.context, version, _headers(exchange)
        )
        if body is None:
            return Response(status_code=status)
        response = json_response(body, status)
        if status == 429:
            response.headers["retry-after"] = str(body["error"]["data"]["retryAfter"])
        return response


def _headers(exchange: Exchange) -> Mapping[str, str]:
    """The slower form is for when a name is repeated, which the checks must be able to see."""
    repeats = len(exchange.headers) != len(exchange.scope["headers"])
    return Headers(raw=exchange.scope["headers"]) if repeats else exchange.headers
