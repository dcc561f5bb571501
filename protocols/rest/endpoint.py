"""`/api/<name>`: JSON in, the bare output back."""

import re
from urllib.parse import parse_qsl

from starlette.responses import Response

from fanlight.capabilities import Failure, InvalidInput
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.failures import MethodNotAllowed
from fanlight.capabilities.schemas import inline

from ..arguments import from_pairs
from ..http import Endpoint, Exchange, failure_response, json_response

# No capability's name holds a dot or a slash, which leaves `/api/page.md` to the docs.
_ROUTE = re.compile(r"/api/[^/.]+")


class RestEndpoint(Endpoint):
    surface = "rest"

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    @staticmethod
    def claims(path: str) -> bool:
        return _ROUTE.fullmatch(path) is not None

    async def respond(self, exchange: Exchange) -> Response:
        name = exchange.path.removeprefix("/api/")
        arguments = exchange.payload
        if exchange.method != "POST" or not exchange.body:
            arguments = self._from_query(name, exchange)
        return json_response(await self._dispatcher.call(name, arguments, exchange.context))

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        return failure_response(failure)

    def _from_query(self, name: str, exchange: Exchange) -> object:
        contract = self._dispatcher.registry.authorise(name, exchange.context).contract
        allowed = ["GET", "HEAD", "POST"] if contract.read_only else ["POST"]
        if exchange.method not in allowed:
            raise MethodNotAllowed(f"Call {name} with POST and a JSON body.", allow=allowed)
        try:
            query = exchange.scope["query_string"].decode()
            pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
        except UnicodeDecodeError:
            raise InvalidInput.of([("", "The query string is not valid UTF-8")]) from None
        return from_pairs(pairs, inline(contract.input.schema))
