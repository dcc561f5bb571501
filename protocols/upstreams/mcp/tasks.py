"""Call a tool that runs only as an MCP task, which the SDK's client leaves to its user."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp import ClientSession, types
from mcp.client import MCPMessage, SendNext
from mcp.shared.exceptions import MCPError

from ..failures import Rejected

_CANCEL_SECONDS = 1


def needs_task(tool: types.Tool) -> bool:
    return tool.execution is not None and tool.execution.task_support == "required"


class TaskCaller:
    """Client middleware that starts the task and answers the call with the task's result."""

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
