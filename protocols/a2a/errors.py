"""A2A's own errors, and the forms that any failure takes on each wire."""

from typing import Any

from pydantic.alias_generators import to_snake

from fanlight.capabilities import Failure, InvalidInput
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.task import TaskNotCancelable, TaskNotFound

from ..http import UnsupportedMediaType


class PushNotificationNotSupported(Failure, status=400):
    """This agent sends no push notifications. Stream the task, or get it until it ends."""


class UnsupportedOperation(Failure, status=400):
    """This agent does not offer that operation."""


class ContentTypeNotSupported(Failure, status=400):
    """This agent takes text parts and data parts, and no files."""


class VersionNotSupported(Failure, status=400):
    """This agent speaks A2A 1.0 and 0.3. Set A2A-Version to one of them, or leave it out."""


class MethodNotFound(Failure, status=404):
    """A2A has no such method."""


class InvalidRequest(Failure, status=400):
    """Send one JSON-RPC 2.0 request: an object with `jsonrpc`, `id`, `method` and `params`."""


# The JSON-RPC code, the ErrorInfo reason and the gRPC status that the specification assigns.
DEFINED: dict[type[Failure], tuple[int, str, str]] = {
    TaskNotFound: (-32001, "TASK_NOT_FOUND", "NOT_FOUND"),
    TaskNotCancelable: (-32002, "TASK_NOT_CANCELABLE", "FAILED_PRECONDITION"),
    PushNotificationNotSupported: (
        -32003,
        "PUSH_NOTIFICATION_NOT_SUPPORTED",
        "FAILED_PRECONDITION",
    ),
    UnsupportedOperation: (-32004, "UNSUPPORTED_OPERATION", "FAILED_PRECONDITION"),
    ContentTypeNotSupported: (-32005, "CONTENT_TYPE_NOT_SUPPORTED", "INVALID_ARGUMENT"),
    UnsupportedMediaType: (-32005, "CONTENT_TYPE_NOT_SUPPORTED", "INVALID_ARGUMENT"),
    VersionNotSupported: (-32009, "VERSION_NOT_SUPPORTED", "FAILED_PRECONDITION"),
    InvalidRequest: (-32600, "INVALID_REQUEST", "INVALID_ARGUMENT"),
    MethodNotFound: (-32601, "METHOD_NOT_FOUND", "NOT_FOUND"),
    InvalidInput: (-32602, "INVALID_PARAMS", "INVALID_ARGUMENT"),
}

_GRPC_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


def code_of(failure: Failure) -> int | None:
    defined = DEFINED.get(type(failure))
    return defined[0] if defined else None


def grpc_status(failure: Failure) -> str:
    defined = DEFINED.get(type(failure))
    return defined[2] if defined else _GRPC_STATUSES.get(failure.http_status, "INVALID_ARGUMENT")


def details(failure: Failure) -> list[dict[str, Any]]:
    """Return the `google.rpc` details of a 1.0 error, with the failure's fields as strings.

    One of the gateway's own refusals follows whole, as the other protocols send it.
    """
    defined = DEFINED.get(type(failure))
    fields = failure.to_json().items()
    info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": defined[1] if defined else to_snake(type(failure).__name__).upper(),
        "domain": "a2a-protocol.org" if defined else "fanlight",
        "metadata": {k: v if isinstance(v, str) else encode_json(v).decode() for k, v in fields},
    }
    if not defined:
        return [
            info,
            {"@type": "type.googleapis.com/google.protobuf.Struct", "value": dict(fields)},
        ]
    if not isinstance(failure, InvalidInput):
        return [info]
    faults = [{"field": issue["path"], "description": issue["message"]} for issue in failure.issues]
    return [info, {"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": faults}]
