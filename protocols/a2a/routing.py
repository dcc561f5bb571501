"""Which wire a request uses, and which operation it names."""

import re
from typing import Any, Literal, TypeAlias

from starlette.datastructures import QueryParams

from fanlight.capabilities import Failure, InvalidInput
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed

from ..http import Exchange
from .errors import (
    InvalidRequest,
    MethodNotFound,
    PushNotificationNotSupported,
    UnsupportedOperation,
    VersionNotSupported,
)
from .paths import CARD_PATH, REST_PATH, RPC_PATH
from .wires import Json, LegacyRest, LegacyRpc, Rpc, Wire

Operation: TypeAlias = Literal["send", "stream", "get", "cancel", "subscribe", "list"]
_Named: TypeAlias = Operation | Literal["push", "card"]

_METHODS: dict[str, _Named] = {
    "SendMessage": "send",
    "SendStreamingMessage": "stream",
    "GetTask": "get",
    "CancelTask": "cancel",
    "SubscribeToTask": "subscribe",
    "ListTasks": "list",
    "CreateTaskPushNotificationConfig": "push",
    "GetTaskPushNotificationConfig": "push",
    "ListTaskPushNotificationConfigs": "push",
    "DeleteTaskPushNotificationConfig": "push",
    "GetExtendedAgentCard": "card",
    "message/send": "send",
    "message/stream": "stream",
    "tasks/get": "get",
    "tasks/cancel": "cancel",
    "tasks/resubscribe": "subscribe",
    "tasks/list": "list",
    "tasks/pushNotificationConfig/set": "push",
    "tasks/pushNotificationConfig/get": "push",
    "tasks/pushNotificationConfig/list": "push",
    "tasks/pushNotificationConfig/delete": "push",
    "agent/getAuthenticatedExtendedCard": "card",
}

_TASK = "/tasks/(?P<id>[^/:]+)"
_ROUTES: list[tuple[re.Pattern[str], list[str], _Named]] = [
    (re.compile("/message:send"), ["POST"], "send"),
    (re.compile("/message:stream"), ["POST"], "stream"),
    (re.compile(_TASK), ["GET"], "get"),
    (re.compile(f"{_TASK}:cancel"), ["POST"], "cancel"),
    (re.compile(f"{_TASK}:subscribe"), ["GET", "POST"], "subscribe"),
    (re.compile("/tasks"), ["GET"], "list"),
    (re.compile(f"{_TASK}/pushNotificationConfigs(/[^/]+)?"), ["GET", "POST", "DELETE"], "push"),
    (re.compile("/extendedAgentCard|/card"), ["GET"], "card"),
]

_VERSION = re.compile(r"(1\.0|0\.3)(\.\d+)?|1")


def wire_of(exchange: Exchange) -> Wire:
    """Return the A2A version and binding of a request, going by its path and method name."""
    if exchange.path != RPC_PATH:
        return LegacyRest() if exchange.path.startswith(f"{REST_PATH}/v1/") else Wire()
    method = exchange.payload.get("method") if isinstance(exchange.payload, dict) else None
    return LegacyRpc() if isinstance(method, str) and "/" in method else Rpc()


def route(exchange: Exchange) -> tuple[Operation, Json]:
    """Return the operation that a request names, and its parameters, which are not yet checked."""
    named, params = _rpc(exchange) if exchange.path == RPC_PATH else _rest(exchange)
    version = exchange.headers.get("a2a-version") or _query(exchange).get("A2A-Version")
    if version and not _VERSION.fullmatch(version):
        raise VersionNotSupported
    if named == "push" or named == "card":
        raise _not_offered(named)
    if not isinstance(params, dict):
        raise InvalidInput.of([("", "The parameters must be a JSON object")])
    return named, params


def _rpc(exchange: Exchange) -> tuple[_Named, Any]:
    if exchange.method != "POST":
        advice = f"Send JSON-RPC with POST. The agent's card is at {CARD_PATH}."
        raise MethodNotAllowed(advice, allow=["POST"])
    match request := exchange.payload:
        case {"jsonrpc": "2.0", "method": str(method)} if _is_id(request.get("id")):
            if method not in _METHODS:
                raise MethodNotFound(
                    f"A2A has no method {method[:100]!r}. Start with SendMessage (1.0) or "
                    "message/send (0.3)."
                )
            return _METHODS[method], request.get("params", {})
    raise InvalidRequest


def _rest(exchange: Exchange) -> tuple[_Named, Any]:
    path = exchange.path.removeprefix(REST_PATH).removeprefix("/v1")
    for pattern, methods, named in _ROUTES:
        if found := pattern.fullmatch(path):
            if exchange.method not in methods:
                raise MethodNotAllowed(allow=methods)
            if named in ("send", "stream"):
                return named, exchange.payload
            return named, _query(exchange) | found.groupdict()
    raise MethodNotFound(f"A2A has no such route. Start with POST {REST_PATH}/message:send.")


def _is_id(value: object) -> bool:
    return value is None or type(value) in (str, int, float)


def _query(exchange: Exchange) -> dict[str, str]:
    query = exchange.scope.get("query_string")
    return dict(QueryParams(query)) if query else {}


def _not_offered(named: str) -> Failure:
    if named == "push":
        return PushNotificationNotSupported()
    return UnsupportedOperation(
        f"There is no extended card. Fetch {CARD_PATH} with your key instead."
    )
