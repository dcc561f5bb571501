"""How tasks and errors are written on each of the four wires: two versions, two bindings."""

from itertools import repeat
from typing import Any, ClassVar, TypeAlias

from fanlight.capabilities import Failure
from fanlight.capabilities.tasks.listing import TaskPage
from fanlight.capabilities.tasks.task import Message, Part, State, Task

from .. import jsonrpc
from . import errors
from .conversation import notice_of, result_of

Json: TypeAlias = dict[str, Any]


class Wire:
    """A2A 1.0 over HTTP+JSON. The other wires are told by how they differ from it."""

    media_type: ClassVar[str] = "application/a2a+json"
    is_legacy: ClassVar[bool] = False
    parts_key: ClassVar[str] = "parts"
    lacks: ClassVar[tuple[str, ...]] = ()
    """What a message's sender may have set in 1.0, and this wire has no field for."""

    def task(self, task: Task, history_length: int | None = None) -> Json:
        written: Json = {"id": task.id, "contextId": task.context_id, "status": self._status(task)}
        if task.result:
            written["artifacts"] = [self._artifact(result_of(task))]
        if task.history and history_length != 0:
            recent = task.history[-(history_length or 0) :]
            written["history"] = [self._message(message, task) for message in recent]
        return written

    def listing(self, page: TaskPage, size: int, history_length: int | None) -> Json:
        tasks = [self.task(task, history_length) for task in page.tasks]
        return {
            "tasks": tasks,
            "nextPageToken": page.cursor,
            "pageSize": size,
            "totalSize": page.total,
        }

    def event(self, kind: str, body: Json) -> Json:
        """Mark a send's result, or an item in a stream, as a task or an update."""
        return {kind: body}

    def updates(self, task: Task, sent: str) -> list[Json]:
        """Write the events for a task's new state. `sent` is the text that has been streamed."""
        ids = {"taskId": task.id, "contextId": task.context_id}
        # 0.3 marks the end of a stream; 1.0 just closes it.
        final = {"final": task.state != "working"} if self.is_legacy else {}
        status = self.event("statusUpdate", {**ids, "status": self._status(task), **final})
        if not task.result:
            return [status]
        first, *others = parts = result_of(task)
        # A result that does not go on from the streamed text takes its place.
        if append := bool(sent) and isinstance(first, str) and first.startswith(sent):
            parts = [str(first).removeprefix(sent), *others]
        return [self.chunk(task, parts, append=append, lastChunk=True), status]

    def chunk(self, task: Task, parts: list[Part], **flags: bool) -> Json:
        """Write an event with some of a task's result."""
        update = {
            "taskId": task.id,
            "contextId": task.context_id,
            "artifact": self._artifact(parts),
        }
        return self.event("artifactUpdate", update | {name: True for name in flags if flags[name]})

    def result(self, request_id: jsonrpc.RequestId, value: Json) -> Json:
        return value

    def error(self, request_id: jsonrpc.RequestId, failure: Failure) -> Json:
        status = {"code": failure.http_status, "status": errors.grpc_status(failure)}
        return {"error": {**status, "message": failure.message, "details": errors.details(failure)}}

    def _status(self, task: Task) -> Json:
        status: Json = {"state": self._state(task.state), "timestamp": task.updated}
        if notice := notice_of(task):
            status["message"] = self._message(notice, task)
        return status

    def _state(self, state: State) -> str:
        return "TASK_STATE_" + state.upper().replace("-", "_")

    def _message(self, message: Message, task: Task) -> Json:
        parts = zip(message.parts, message.part_extras or repeat({}), strict=False)
        return self._known(message.extras) | {
            "messageId": message.id,
            "taskId": task.id,
            "contextId": task.context_id,
            "role": f"ROLE_{message.role.upper()}",
            self.parts_key: [self._part(part) | self._known(extras) for part, extras in parts],
        }

    def _known(self, extras: Json) -> Json:
        return {name: value for name, value in extras.items() if name not in self.lacks}

    def _artifact(self, parts: list[Part]) -> Json:
        return {"artifactId": "result", "parts": [self._part(part) for part in parts]}

    def _part(self, part: Part) -> Json:
        return {"text": part} if isinstance(part, str) else {"data": part}


class Rpc(Wire):
    """A2A 1.0 over JSON-RPC."""

    media_type = "application/json"

    def result(self, request_id: jsonrpc.RequestId, value: Json) -> Json:
        return jsonrpc.result(request_id, value)

    def error(self, request_id: jsonrpc.RequestId, failure: Failure) -> Json:
        code = errors.code_of(failure)
        reply = jsonrpc.error(request_id, failure, code)
        if not self.is_legacy:
            reply["error"]["data"] = errors.details(failure)
        return reply


class LegacyRpc(Rpc):
    """A2A 0.3 over JSON-RPC, where each object names its own kind."""

    is_legacy = True
    lacks = ("mediaType", "filename", "data")
    _KINDS: ClassVar = {"statusUpdate": "status-update", "artifactUpdate": "artifact-update"}

    def task(self, task: Task, history_length: int | None = None) -> Json:
        return {"kind": "task", **super().task(task, history_length)}

    def event(self, kind: str, body: Json) -> Json:
        return {"kind": self._KINDS.get(kind, kind), **body}

    def _state(self, state: State) -> str:
        return state

    def _message(self, message: Message, task: Task) -> Json:
        return {"kind": "message", **super()._message(message, task), "role": message.role}

    def _part(self, part: Part) -> Json:
        return {"kind": "text" if isinstance(part, str) else "data", **super()._part(part)}


class LegacyRest(Wire):
    """A2A 0.3 over HTTP+JSON, which follows that version's protobuf file and not its schema."""

    media_type = "application/json"
    is_legacy = True
    parts_key = "content"
    lacks = (*LegacyRpc.lacks, "referenceTaskIds")

    def error(self, request_id: jsonrpc.RequestId, failure: Failure) -> Json:
        # The npm client knows an error by its code, and the Python client by its type.
        error: Json = jsonrpc.error(None, failure, errors.code_of(failure))["error"]
        return error | {"type": type(failure).__name__.removesuffix("Error") + "Error"}

    def _state(self, state: State) -> str:
        return "TASK_STATE_CANCELLED" if state == "canceled" else super()._state(state)

    def _part(self, part: Part) -> Json:
        return {"text": part} if isinstance(part, str) else {"data": {"data": part}}
