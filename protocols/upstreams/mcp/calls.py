"""Call a tool: the usual way directly, and any other through the SDK's client.

The direct way relays a third more calls over stdio, and half as many again over HTTP.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from mcp import Client, types
from mcp.client.session import DEFAULT_CLIENT_INFO
from mcp.shared.exceptions import MCPError
from mcp.types.methods import validate_server_result
from opentelemetry import trace

from fanlight.capabilities.calls.progress import Progress, ProgressCallback
from fanlight.capabilities.schemas import encode_json

from ...mcp.revisions import is_modern
from ..connection import UpstreamCall
from ..failures import Rejected
from .numbers import exact_meta
from .translation import wire_form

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
    on_progress: ProgressCallback

    def hear(self, notice: types.JSONRPCNotification) -> None:
        if notice.method == "notifications/progress":
            with suppress(ValueError):
                made = types.ProgressNotificationParams.model_validate(notice.params, by_name=False)
                self.on_progress(Progress(made.progress, made.total, made.message))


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
            types.CLIENT_CAPABILITIES_META_KEY: {},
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
            raise MCPError.from_error_data(answer.error)
        validate_server_result(METHOD, self._version, result := answer.result)
        if not self._envelope:
            result.pop("resultType", None)
        elif result.get("resultType") == "input_required":
            state = _state_in(types.InputRequiredResult.model_validate(result, by_name=False))
            await asyncio.sleep(_ROUND_SECONDS)
            return await self._through_client(call, state)
        return types.CallToolResult.model_validate(result, by_name=False)

    def _outbound(self, call: UpstreamCall) -> Outbound:
        number = next(self._numbers)
        meta = self._envelope | {"progressToken": number}
        params = {"name": call.tool.name, "arguments": call.arguments, "_meta": meta}
        text = encode_json({"jsonrpc": "2.0", "id": number, "method": METHOD, "params": params})
        return Outbound(number, call.tool.name, self._version, text, call.on_progress)

    async def _through_client(
        self, call: UpstreamCall, state: str | None = None
    ) -> types.CallToolResult:
        async def relay(progress: float, total: float | None, message: str | None) -> None:
            call.on_progress(Progress(progress, total, message))

        return await self._client.call_tool(
            call.tool.name,
            call.arguments,
            progress_callback=relay,
            request_state=state,
            meta=exact_meta(call.arguments),
        )


def _state_in(unfinished: types.InputRequiredResult) -> str | None:
    """Return the state needed to resume a call. Refuse a server that asks the gateway for input."""
    if asked := unfinished.input_requests:
        methods = ", ".join(sorted({request.method for request in asked.values()}))
        raise Rejected(f"it asks for {methods}, which is not supported")
    return unfinished.request_state
