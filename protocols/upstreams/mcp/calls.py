"""Call a tool: the usual way directly, and any other through the SDK's client.

The direct way relays a third more calls over stdio, and half as many again over HTTP.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from mcp import Client, types
from mcp.client.session import DEFAULT_CLIENT_INFO
from mcp.shared.exceptions import MCPError
from mcp.types.methods import validate_server_result
from opentelemetry import trace

from fanlight.capabilities.calls.progress import Progress
from fanlight.capabilities.schemas import encode_json

from ...mcp.revisions import is_modern
from ..connection import ToolResult, UpstreamCall
from .callbacks import LOG
from .declarations import declared_for
from .numbers import exact_meta
from .repairs import completed
from .tasks import wants_tasks
from .translation import contents_of, prompt_of, wire_form

METHOD = "tools/call"

# The client counts its own requests from one.
_FIRST_NUMBER = 2**30
_ROUND_SECONDS = 0.05


class Outbound(NamedTuple):
    """A call as JSON-RPC. `number` is its id and its progress token."""

    number: int
    name: str
    version: str
    text: bytes
    call: UpstreamCall

    def hear(self, notice: types.JSONRPCNotification) -> None:
        if notice.method == "notifications/progress":
            with suppress(ValueError):
                made = types.ProgressNotificationParams.model_validate(notice.params, by_name=False)
                self.call.on_progress(Progress(made.progress, made.total, made.message))
        elif notice.method == LOG:
            self.call.downstream.log(notice.params or {})


Answer: TypeAlias = types.JSONRPCResponse | types.JSONRPCError
Send: TypeAlias = Callable[[Outbound], Awaitable[Answer | None]]
"""It gives None for a call that did not run, and that the client can do better with."""


class Calls:
    """Makes the tool calls of one connection. Without `send`, the SDK's client makes them all."""

    def __init__(self, client: Client, send: Send | None) -> None:
        self._client, self._send = client, send
        self._numbers = itertools.count(_FIRST_NUMBER)
        self._version = client.protocol_version
        envelope = {
            types.PROTOCOL_VERSION_META_KEY: self._version,
            types.CLIENT_INFO_META_KEY: wire_form(DEFAULT_CLIENT_INFO),
        }
        self._envelope = envelope if is_modern(self._version) else {}

    async def call(self, call: UpstreamCall) -> types.CallToolResult:
        is_traced = trace.get_current_span() is not trace.INVALID_SPAN
        if not self._send or is_traced or not call.tool.target.is_usual:
            return await self._through_client(call)
        answer = await self._send(self._outbound(call))
        if answer is None:
            self._send = None
            return await self._through_client(call)
        if isinstance(answer, types.JSONRPCError):
            if wants_tasks(answer.error):
                return await self._through_client(call)
            raise MCPError.from_error_data(answer.error)
        result = completed(answer.result, METHOD, self._version)
        validate_server_result(METHOD, self._version, result)
        if not self._envelope:
            result.pop("resultType", None)
        elif result.get("resultType") == "input_required":
            if not (requests := result.get("inputRequests")):
                await asyncio.sleep(_ROUND_SECONDS)
            responses = await call.downstream.ask(requests) if requests else None
            return await self._through_client(call, result.get("requestState"), responses)
        return types.CallToolResult.model_validate(result, by_name=False)

    def _outbound(self, call: UpstreamCall) -> Outbound:
        number = next(self._numbers)
        meta = (self._envelope and self._envelope | declared_for(call)) | {"progressToken": number}
        params = {"name": call.tool.name, "arguments": call.arguments, "_meta": meta}
        text = encode_json({"jsonrpc": "2.0", "id": number, "method": METHOD, "params": params})
        return Outbound(number, call.tool.name, self._version, text, call)

    async def _through_client(
        self, call: UpstreamCall, state: str | None = None, responses: Any = None
    ) -> types.CallToolResult:
        async def relay(progress: float, total: float | None, message: str | None) -> None:
            call.on_progress(Progress(progress, total, message))

        return await self._client.call_tool(
            call.tool.name,
            call.arguments,
            progress_callback=relay,
            input_responses=responses,
            request_state=state,
            meta=exact_meta(call.arguments),
        )


async def get_extra(client: Client, call: UpstreamCall) -> ToolResult:
    """Read a resource, get a prompt, or complete an argument of either."""
    target = call.tool.target
    if target.uri:
        return contents_of(await client.read_resource(target.uri))
    if target.kind == "prompt":
        return prompt_of(await client.get_prompt(target.definition["name"], call.arguments))
    params = types.CompleteRequestParams.model_validate(call.arguments | {"ref": target.definition})
    try:
        result = await client.session.send_request(
            types.CompleteRequest(params=params), types.CompleteResult
        )
    except MCPError as error:
        if error.code != types.METHOD_NOT_FOUND:
            raise
        return ToolResult({"values": []})
    return ToolResult(wire_form(result.completion))
