"""JSON-RPC 2.0 for browsers. The method is a capability's name, and params its input."""

import asyncio
from functools import partial
from typing import Any

from cachetools import LRUCache
from starlette.responses import Response
from starlette.types import ASGIApp

from fanlight.capabilities import Context, Failure, InvalidInput, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.mailbox import Mailbox
from fanlight.capabilities.calls.questions import request_key
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.features.declarations import Feature, HttpExample, WireProtocol

from . import jsonrpc, sse
from .http import Endpoint, Exchange, json_response

_PATH = "/rpc"
_EXPECTED = 'Send {"jsonrpc": "2.0", "id": 1, "method": "<capability>", "params": {...}}'
_ATTEMPTS_KEPT = 10_000
_CANCEL = "rpc.cancel"
"""The playground's method to end the program that it sent with the same `Fanlight-Run`."""


class AlreadyReceived(Failure, status=409):
    """This request came before, and was not run again. The first may have taken effect."""


class RpcEndpoint(Endpoint):
    """Calls the capability that each message's method names."""

    def __init__(self, dispatcher: Dispatcher = inject(), mailbox: Mailbox = inject()) -> None:
        self._dispatcher, self._mailbox = dispatcher, mailbox
        self._attempts: LRUCache[str, None] = LRUCache(_ATTEMPTS_KEPT)

    def is_batch(self, exchange: Exchange) -> bool:
        return isinstance(exchange.payload, list) and bool(exchange.payload)

    async def respond(self, exchange: Exchange) -> ASGIApp:
        if exchange.method != "POST":
            raise MethodNotAllowed(f"{_EXPECTED} with POST.", allow=["POST"])
        if self._is_resent(exchange):
            return json_response(jsonrpc.error(jsonrpc.id_of(exchange.payload), AlreadyReceived()))
        if run := exchange.headers.get("fanlight-run"):
            exchange.context.cancel_key = f"cancel:v1:{request_key(run, exchange.context.caller)}"
        if sse.is_wanted(exchange) and not self.is_batch(exchange):
            return sse.with_progress(exchange, partial(self._reply, exchange))
        return await self._reply(exchange)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return jsonrpc.refuse(failure, exchange)

    def _is_resent(self, exchange: Exchange) -> bool:
        """Return whether a browser has sent this request again after its connection closed."""
        if not (attempt := exchange.headers.get("fanlight-attempt", "")[:64]):
            return False
        is_known = attempt in self._attempts
        self._attempts[attempt] = None
        return is_known

    async def _reply(self, exchange: Exchange) -> Response:
        reply: object
        if self.is_batch(exchange):
            answers = (self._answer(message, exchange.context) for message in exchange.payload)
            reply = [answer for answer in await asyncio.gather(*answers) if answer]
        else:
            reply = await self._answer(exchange.payload, exchange.context)
        return json_response(reply) if reply else Response(status_code=204)

    async def _answer(self, message: Any, context: Context) -> dict[str, Any] | None:
        """Run one message. A notification, which has no id, gets no answer."""
        request_id = jsonrpc.id_of(message)
        if not (
            isinstance(message, dict)
            and message.get("jsonrpc") == "2.0"
            and isinstance(message.get("method"), str)
            and message.get("id") is request_id
        ):
            invalid = InvalidInput.of([("", f"This is not a JSON-RPC request. {_EXPECTED}")])
            return jsonrpc.error(request_id, invalid, jsonrpc.INVALID_REQUEST)
        params = {} if message.get("params") is None else message["params"]
        try:
            output = await self._call(message["method"], params, context)
        except Failure as failure:
            answer = jsonrpc.error(request_id, failure)
        else:
            answer = jsonrpc.result(request_id, output)
        return answer if "id" in message else None

    async def _call(self, method: str, params: object, context: Context) -> Any:
        if method == _CANCEL and context.cancel_key:
            return await self._mailbox.send(context.cancel_key, b"1", context.caller)
        return await self._dispatcher.call(method, params, context)


FEATURE = Feature(
    protocol=WireProtocol(
        title="JSON-RPC",
        surface="rpc",
        path=_PATH,
        open=RpcEndpoint,
        usage=f"At `$base{_PATH}`. The method is a capability's name, and a list is a batch.",
        example=lambda view, call, program: call and HttpExample(_PATH, jsonrpc.request(*call)),
    )
)
