"""REST: JSON in, and the bare output back."""

from functools import partial
from urllib.parse import parse_qsl

from starlette.responses import Response
from starlette.types import ASGIApp

from fanlight.capabilities import Failure, InvalidInput, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.schemas import inline

from .. import sse
from ..arguments import from_pairs
from ..http import Endpoint, Exchange, failure_response, json_response
from .paths import API


class RestEndpoint(Endpoint):
    """Calls the capability that the path names, with the body or the query string as its input."""

    def __init__(self, dispatcher: Dispatcher = inject()) -> None:
        self._dispatcher = dispatcher

    def yields_to_page(self, method: str, path: str) -> bool:
        return method != "POST" and path.removeprefix(API) not in self._dispatcher.registry

    async def respond(self, exchange: Exchange) -> ASGIApp:
        name = exchange.path.removeprefix(API)
        if (
            sse.is_wanted(exchange)
            and self._dispatcher.may_report(name, exchange.context)
            and exchange.method != "HEAD"
        ):
            return sse.with_progress(exchange, partial(self._outcome, name, exchange))
        return await self._call(name, exchange)

    async def _outcome(self, name: str, exchange: Exchange) -> Response:
        try:
            return await self._call(name, exchange)
        except Failure as failure:
            response = failure_response(failure)
            response.headers["cache-control"] = "no-store"
            return response

    async def _call(self, name: str, exchange: Exchange) -> Response:
        arguments = exchange.payload
        if exchange.method != "POST" or not exchange.body:
            await self._dispatcher.discover(name, exchange.context)
            arguments = self._from_query(name, exchange)
        return json_response(await self._dispatcher.call(name, arguments, exchange.context))

    def _from_query(self, name: str, exchange: Exchange) -> object:
        if (capability := self._dispatcher.registry.find(name, exchange.context)) is None:
            return {}  # The call path refuses it, and leaves a record.
        contract = capability.contract
        allowed = ["GET", "HEAD", "POST"] if contract.read_only else ["POST"]
        if exchange.method not in allowed:
            raise MethodNotAllowed(f"Call {name} with POST and a JSON body.", allow=allowed)
        try:
            query = exchange.scope["query_string"].decode()
            pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
        except UnicodeDecodeError:
            raise InvalidInput.of([("", "The query string is not valid UTF-8")]) from None
        return from_pairs(pairs, inline(contract.input.schema))
