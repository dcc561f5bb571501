"""Call a tool that runs only as an MCP task, which the SDK's client leaves to its user."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp import ClientSession, Method, types
from mcp.client import MCPMessage, SendNext
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ConfigDict

from ...mcp.tasks import EXTENSION_ID
from ..failures import Rejected
from .callbacks import current_call
from .translation import needs_task

_DECLARED = types.CLIENT_CAPABILITIES_META_KEY
_CANCEL_SECONDS = 1


def wants_tasks(error: types.ErrorData) -> bool:
    """Return whether a call did not run for want of the tasks extension of 2026-07-28."""
    match error.code, error.data:
        case types.MISSING_REQUIRED_CLIENT_CAPABILITY, {"requiredCapabilities": dict(needed)}:
            return EXTENSION_ID in needed.get("extensions", ())
    return False


async def poll_tasks(message: MCPMessage[ClientSession], call_next: SendNext) -> dict[str, Any]:
    """Client middleware for that extension. It is declared only to a tool that insists on it,
    since polling would slow any other.
    """
    if message.method.startswith("tasks/") and _DECLARED in message.meta:
        return await call_next(_with_tasks(message))
    try:
        return await call_next(message)
    except MCPError as error:
        if message.method != "tools/call" or not wants_tasks(error.error):
            raise
    task = await call_next(_with_tasks(message))
    if task.get("resultType") != "task":
        return task
    try:
        return await _outcome(message.context, task)
    except BaseException:
        with suppress(MCPError, TimeoutError, ValueError):
            cancelling = _request(message.context, "tasks/cancel", taskId=task.get("taskId"))
            await asyncio.wait_for(cancelling, _CANCEL_SECONDS)
        raise


async def _outcome(session: ClientSession, task: dict[str, Any]) -> dict[str, Any]:
    id, call, answered = task["taskId"], current_call(), set[str]()
    assert call, "only a call starts a task"
    while (status := task.get("status")) != "completed" or "result" not in task:
        if status in ("failed", "cancelled"):
            reason = task.get("error", {}).get("message") or task.get("statusMessage")
            raise Rejected(f"its task {status}: {reason}" if reason else f"its task {status}")
        asked = {k: v for k, v in task.get("inputRequests", {}).items() if k not in answered}
        if asked:
            responses = await call.downstream.ask(asked)
            await _request(session, "tasks/update", taskId=id, inputResponses=responses)
            answered |= asked.keys()
        elif status != "completed":
            await asyncio.sleep(min(max(task.get("pollIntervalMs", 500) / 1000, 0.05), 5))
        task = await _request(session, "tasks/get", taskId=id)
    return {"resultType": "complete", **task["result"]}


async def _request(session: ClientSession, name: str, **params: Any) -> dict[str, Any]:
    method = Method(name, params_type=_Fields, result_type=_Fields, name_param="taskId")
    return (await session.request(method, _Fields(**params))).model_dump()


def _with_tasks(message: MCPMessage[ClientSession]) -> MCPMessage[ClientSession]:
    declared = message.meta[_DECLARED]
    extensions = declared.get("extensions", {}) | {EXTENSION_ID: {}}
    return message.with_meta({_DECLARED: declared | {"extensions": extensions}})


class _Fields(BaseModel):
    model_config = ConfigDict(extra="allow")


class TaskCaller:
    """Client middleware for 2025-11-25, which answers a call with its task's result."""

    def __init__(self) -> None:
        self._required: set[str] = set()

    def learn(self, tool: types.Tool) -> None:
        (self._required.add if needs_task(tool) else self._required.discard)(tool.name)

    async def __call__(
        self, message: MCPMessage[ClientSession], call_next: SendNext
    ) -> types.CallToolResult | dict[str, Any]:
        if message.method != "tools/call" or message.params["name"] not in self._required:
            return await call_next(message)
        started = await call_next(replace(message, params={**message.params, "task": {}}))
        if "task" not in started:
            return started
        task_id = started["task"]["taskId"]
        # The server answers this one when the task has ended.
        params = types.GetTaskPayloadRequestParams(task_id=task_id)
        request = types.GetTaskPayloadRequest(params=params)
        try:
            return await message.context.send_request(request, types.CallToolResult)
        except MCPError as error:
            raise Rejected(f"its task gave no result: {error}") from None
        except asyncio.CancelledError:
            await _cancel(message.context, task_id)
            raise


async def _cancel(session: ClientSession, task_id: str) -> None:
    """Cancel an upstream's task, which would go on if only the request were given up."""
    request = types.CancelTaskRequest(params=types.CancelTaskRequestParams(task_id=task_id))
    with suppress(MCPError, TimeoutError, ValueError):
        await asyncio.wait_for(session.send_request(request, types.Result), _CANCEL_SECONDS)
