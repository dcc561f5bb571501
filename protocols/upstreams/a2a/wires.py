"""Write A2A's requests, for either version.

The SDK's client reads a reply of any size, and turns its integers into floats.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from fanlight.capabilities import InvalidInput

from ..http.requests import Operation

Verb: TypeAlias = Literal["send", "stream", "get", "cancel"]

# Its method in 1.0 and in 0.3, and its route.
_VERBS: dict[Verb, tuple[str, str, str]] = {
    "send": ("SendMessage", "message/send", "POST /message:send"),
    "stream": ("SendStreamingMessage", "message/stream", "POST /message:stream"),
    "get": ("GetTask", "tasks/get", "GET /tasks/{id}"),
    "cancel": ("CancelTask", "tasks/cancel", "POST /tasks/{id}:cancel"),
}
_AT_ONCE = {"returnImmediately": True}
_LEGACY_AT_ONCE = {"blocking": False, "acceptedOutputModes": []}  # 0.2 requires the list.


@dataclass(frozen=True)
class Agent:
    """How to reach one agent."""

    post: Operation
    wire: Literal["rpc", "rest", "legacy"]
    tenant: str
    streams: bool

    def message(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        is_legacy = self.wire == "legacy"
        given = {"text": arguments.get("message"), "data": arguments.get("data")}
        parts = [
            {"kind": kind, kind: value} if is_legacy else {kind: value}
            for kind, value in given.items()
            if value not in (None, "")
        ]
        if not parts:
            raise InvalidInput.of([("message", "Send a message, or data")])
        ids = {key: arguments[key] for key in ("contextId", "taskId") if arguments.get(key)}
        sender = {"kind": "message", "role": "user"} if is_legacy else {"role": "ROLE_USER"}
        params = {"message": {"messageId": str(uuid.uuid4()), "parts": parts, **sender, **ids}}
        # Only a task whose id is known can be cancelled. An answer has that id already, and an
        # early reply to it might show the task as it was.
        if self.streams or "taskId" in ids:
            return params
        return params | {"configuration": _LEGACY_AT_ONCE if is_legacy else _AT_ONCE}

    def request(self, verb: Verb, params: dict[str, Any]) -> tuple[Operation, dict[str, Any]]:
        """Return the HTTP operation and the arguments that make one A2A request."""
        modern, legacy, route = _VERBS[verb]
        headers = {
            "A2A-Version": "0.3" if self.wire == "legacy" else "1.0",
            "Accept": "text/event-stream" if verb == "stream" else "application/json",
        }
        operation = replace(self.post, headers={**self.post.headers, **headers})
        if self.wire != "rest":
            name = legacy if self.wire == "legacy" else modern
            params = params | ({"tenant": self.tenant} if self.tenant else {})
            return operation, {
                "body": {"jsonrpc": "2.0", "id": 1, "method": name, "params": params}
            }
        method, path = route.format(id=quote(params.get("id", ""), safe="")).split()
        url = "/".join(filter(None, [operation.url.rstrip("/"), quote(self.tenant, safe="")]))
        body = {"body": params} if method == "POST" else {}
        return replace(operation, method=method, url=url + path), body
