"""MCP's tasks extension, as operations on the gateway's tasks."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from mcp import types
from mcp.shared.exceptions import MCPError

from fanlight.capabilities import ApprovalRequired, Busy, InternalError, TimedOut
from fanlight.capabilities.calls.peers import ELICIT
from fanlight.capabilities.tasks.service import Tasks, new_task
from fanlight.capabilities.tasks.task import Task, TaskCall, TaskNotCancelable

from . import approvals
from .requests import AnyRequest, Request, Result, ToolCall, client_capabilities
from .results import failed

EXTENSION_ID = "io.modelcontextprotocol/tasks"

_POLL_MILLISECONDS = 1000
_STATUSES = {"input-required": "input_required", "canceled": "cancelled"}
# MCP keeps `failed` for a call with no outcome. Any other failure is a tool's result.
_WITHOUT_OUTCOME = (InternalError.__name__, TimedOut.__name__)


class TaskParams(types.RequestParams):
    task_id: str


class UpdateParams(TaskParams):
    input_responses: dict[str, dict[str, Any]]


def takes_tasks(request: AnyRequest) -> bool:
    return EXTENSION_ID in (client_capabilities(request).get("extensions") or {})


def require_tasks(request: Request) -> None:
    if not takes_tasks(request):
        raise MCPError(
            types.MISSING_REQUIRED_CLIENT_CAPABILITY,
            f"Declare the extension {EXTENSION_ID} in the request's client capabilities.",
            {"requiredCapabilities": {"extensions": {EXTENSION_ID: {}}}},
        )


class McpTasks:
    """Serves MCP's task methods. `result_of` turns a capability's output into a tool's result."""

    def __init__(self, tasks: Tasks, result_of: Callable[[AnyRequest, str, Any], Result]) -> None:
        self._tasks, self._result_of = tasks, result_of

    async def start(self, request: ToolCall, name: str, arguments: object) -> Result:
        context, runner = request.lifespan_context, self._tasks.runner
        runner.check_room(context.caller)
        call = TaskCall(name, arguments, can_ask=not context.peer.lacks({"method": ELICIT}))
        run = await runner.start(new_task(call, context.caller), call, context)
        # A task that could not be stored could not be fetched later, so its caller waits.
        task = run.task if run.is_stored and not run.end.done() else await run.wait()
        if run.is_stored:
            return self._summary(task) | {"resultType": "task"}
        return self._outcome(request, task)

    async def on_get(self, request: Request, params: TaskParams) -> Result:
        task = await self._find(request, params)
        summary, failure = self._summary(task), task.failure or {}
        match summary["status"]:
            case "completed":
                return summary | {"result": self._outcome(request, task)}
            case "failed":
                error = {"code": types.INTERNAL_ERROR, "message": failure["message"]}
                return summary | {"error": error | {"data": failure}}
            case "input_required":
                return summary | {"inputRequests": _requests(task)}
        return summary

    async def on_update(self, request: Request, params: UpdateParams) -> Result:
        task = await self._find(request, params)
        context, given = request.lifespan_context, params.input_responses
        if answers := {key: given[key] for key in _requests(task) if given.get(key)}:
            is_yes = all(answer.get("action") == "accept" for answer in answers.values())
            context.input_responses = answers
            run = await self._tasks.answer(task, [], context, is_yes=is_yes)
            if run and not run.is_stored:
                raise Busy("The answer was taken, but the task could not be saved.", retry_after=2)
            if run and len(answers) < len(_requests(task)):
                await run.wait()  # It asks for the rest at once, and must not look busy meanwhile.
        return {}

    async def on_cancel(self, request: Request, params: TaskParams) -> Result:
        """Ask a task to stop. On MCP, only its next status says whether it did."""
        require_tasks(request)
        with suppress(TaskNotCancelable):
            await self._tasks.cancel(params.task_id, request.lifespan_context.caller)
        return {}

    async def _find(self, request: Request, params: TaskParams) -> Task:
        require_tasks(request)
        return await self._tasks.get(params.task_id, request.lifespan_context.caller)

    def _summary(self, task: Task) -> Result:
        status, failure = _STATUSES.get(task.state, task.state), task.failure or {}
        if status == "failed" and failure.get("_tag") not in _WITHOUT_OUTCOME:
            status = "completed"
        created = task.created or task.updated
        age = datetime.fromisoformat(task.updated) - datetime.fromisoformat(created)
        said = (
            task.progress.text if task.progress else failure.get("prompt", failure.get("message"))
        )
        return {
            "taskId": task.id,
            "status": status,
            **({"statusMessage": said} if isinstance(said, str) else {}),
            "createdAt": created,
            "lastUpdatedAt": task.updated,
            "ttlMs": int((age.total_seconds() + self._tasks.store.seconds) * 1000),
            "pollIntervalMs": _POLL_MILLISECONDS,
        }

    def _outcome(self, request: AnyRequest, task: Task) -> Result:
        if task.failure and task.failure.get("_tag") == ApprovalRequired.__name__:
            return approvals.token_result(task.failure)
        if task.failure:
            return failed(task.failure)
        return self._result_of(request, task.capability, task.output)


def _requests(task: Task) -> Result:
    if not (task.pending and (asked := task.failure)):
        return {}
    if task.pending.input_token:
        return dict(asked["requests"])
    return {f"approval-{task.questions}": approvals.elicit(asked, task.pending.input)}
