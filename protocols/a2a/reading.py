"""Checks a request's parameters against the SDK's A2A 1.0 schema. Slow to import."""

from datetime import UTC
from typing import Any, TypeVar

from a2a.types import a2a_pb2
from a2a.utils.errors import InvalidParamsError
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message as Proto
from pydantic.alias_generators import to_camel

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.tasks.listing import TaskQuery
from fanlight.capabilities.tasks.task import Message, Part

from .agent import Send
from .errors import ContentTypeNotSupported, PushNotificationNotSupported
from .wires import Json

P = TypeVar("P", bound=Proto)

_MOST_ITEMS = 100
_LONGEST_ID = 256
_USUAL_PAGE = 50
_STATES: dict[int, str] = {
    a2a_pb2.TASK_STATE_UNSPECIFIED: "",
    a2a_pb2.TASK_STATE_WORKING: "working",
    a2a_pb2.TASK_STATE_INPUT_REQUIRED: "input-required",
    a2a_pb2.TASK_STATE_COMPLETED: "completed",
    a2a_pb2.TASK_STATE_FAILED: "failed",
    a2a_pb2.TASK_STATE_CANCELED: "canceled",
}


def read_send(params: Json) -> Send:
    request = parse(outline(params), a2a_pb2.SendMessageRequest())
    if request.HasField("message") and not request.message.role:
        raise InvalidInput.of([("message.role", 'In A2A 1.0 the role is "ROLE_USER"')])
    check_required(request)
    return to_send(request, params["message"])


def read_task_query(params: Json) -> tuple[str, int | None]:
    """Return the task id and history length of a get, cancel or subscribe, in either version."""
    request = parse(outline(params), a2a_pb2.GetTaskRequest())
    check_required(request)
    return _short("id", request.id), _history_length(request)


def read_listing(params: Json) -> tuple[TaskQuery, int | None, bool]:
    """Read a request to list tasks: its query, history length, and whether it wants artifacts."""
    named = str(params.get("status") or "").upper().replace("-", "_").removeprefix("TASK_STATE_")
    if named and not named.isdecimal():
        params = params | {"status": f"TASK_STATE_{named}".replace("CANCELLED", "CANCELED")}
        if params["status"] not in a2a_pb2.TaskState.DESCRIPTOR.values_by_name:
            raise InvalidInput.of([("status", 'Name a state, such as "TASK_STATE_WORKING"')])
    if params.get("includeArtifacts") in ("true", "false"):  # From a query string.
        params = params | {"includeArtifacts": params["includeArtifacts"] == "true"}
    request = parse(outline(params), a2a_pb2.ListTasksRequest())
    size = request.page_size if request.HasField("page_size") else _USUAL_PAGE
    if not 1 <= size <= _MOST_ITEMS:
        raise InvalidInput.of([("pageSize", f"It must be from 1 to {_MOST_ITEMS}")])
    has_start = request.HasField("status_timestamp_after")
    query = TaskQuery(
        context_id=request.context_id,
        state=_STATES.get(request.status, "unknown"),
        since=request.status_timestamp_after.ToDatetime(UTC) if has_start else None,
        size=size,
        cursor=request.page_token,
    )
    return query, _history_length(request), request.include_artifacts


def outline(value: Any, key: str = "") -> Any:
    """Return a request without its free-form JSON, which protobuf copies slowly and inexactly."""
    if key in ("data", "metadata") and isinstance(value, dict):
        return {}
    if key == "data" and isinstance(value, list):
        return []
    if not isinstance(value, dict | list):
        return value
    if len(value) > _MOST_ITEMS:
        raise InvalidInput.of([(key, f"At most {_MOST_ITEMS} items are allowed")])
    if isinstance(value, list):
        return [outline(item) for item in value]
    return {name: outline(item, name) for name, item in value.items()}


def field_of(holder: Any, name: str) -> Any:
    # Protobuf reads an empty string or list as an empty object.
    return holder.get(name) if isinstance(holder, dict) else None


def parse(params: Json, request: P) -> P:
    try:
        return ParseDict(params, request, ignore_unknown_fields=True)
    except (ParseError, OverflowError) as error:
        raise InvalidInput.of([("", str(error))]) from None


def to_send(request: a2a_pb2.SendMessageRequest, sent: Json) -> Send:
    """Read a request to send. `sent` is its message before `outline` took the JSON out."""
    message, configuration = request.message, request.configuration
    if configuration.HasField("task_push_notification_config"):
        raise PushNotificationNotSupported
    parts = list(zip(message.parts, sent["parts"], strict=True))
    kept = Message(
        [_part(part, field_of(exact, "data")) for part, exact in parts],
        "user",
        _short("message.messageId", message.message_id),
        _given(
            metadata=sent.get("metadata"),
            extensions=list(message.extensions),
            referenceTaskIds=list(message.reference_task_ids),
        ),
        [_part_extras(part, exact) for part, exact in parts],
    )
    modes = configuration.accepted_output_modes
    return Send(
        message=kept,
        accepts=[_short("configuration.acceptedOutputModes", mode).lower() for mode in modes],
        task_id=_short("message.taskId", message.task_id),
        context_id=_short("message.contextId", message.context_id),
        blocking=not configuration.return_immediately,
        history_length=_history_length(configuration),
    )


def check_required(request: Proto) -> None:
    try:
        validate_proto_required_fields(request)
    except InvalidParamsError as error:
        faults = (error.data or {})["errors"]
        raise InvalidInput.of((_camel(f["field"]), f["message"]) for f in faults) from None


def _camel(path: str) -> str:
    return ".".join(map(to_camel, path.split(".")))


def _part(part: a2a_pb2.Part, data: Any) -> Part:
    match part.WhichOneof("content"):
        case "text":
            return part.text
        case "data":
            return data if isinstance(data, dict) else {"value": data}
        case None:
            raise InvalidInput.of([("message.parts", "Each part needs `text` or `data`")])
    raise ContentTypeNotSupported


def _part_extras(part: a2a_pb2.Part, sent: Json) -> Json:
    extras = _given(
        metadata=sent.get("metadata"), mediaType=part.media_type, filename=part.filename
    )
    is_bare = part.HasField("data") and not isinstance(sent.get("data"), dict)
    return extras | {"data": sent.get("data")} if is_bare else extras


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}


def _short(path: str, identifier: str) -> str:
    if len(identifier) > _LONGEST_ID:
        raise InvalidInput.of([(path, f"An id has at most {_LONGEST_ID} characters")])
    return identifier


def _history_length(
    holder: a2a_pb2.GetTaskRequest | a2a_pb2.ListTasksRequest | a2a_pb2.SendMessageConfiguration,
) -> int | None:
    if holder.history_length < 0:
        raise InvalidInput.of([("historyLength", "It cannot be negative")])
    return holder.history_length if holder.HasField("history_length") else None
