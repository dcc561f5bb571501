"""Bring a server's questions and logs to the call that they belong to."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mcp import types
from mcp.client import MCPMessage
from mcp.client.context import ClientRequestContext
from pydantic import BaseModel, TypeAdapter, ValidationError

from fanlight.capabilities import Failure
from fanlight.capabilities.calls.peers import ELICIT, LIST_ROOTS, SAMPLE, Json

from ...mcp.revisions import is_modern
from ..connection import UpstreamCall
from .translation import wire_form

LOG = "notifications/message"

_RESULTS: dict[str, TypeAdapter[Any]] = {
    ELICIT: TypeAdapter(types.ElicitResult),
    SAMPLE: TypeAdapter(types.CreateMessageResult | types.CreateMessageResultWithTools),
    LIST_ROOTS: TypeAdapter(types.ListRootsResult),
}
_sent_by: ContextVar[UpstreamCall | None] = ContextVar("upstream call", default=None)


def current_call() -> UpstreamCall | None:
    """Return the call that this task makes. The SDK hears its stream in the same context."""
    return _sent_by.get()


class Callbacks:
    """The SDK client's callbacks for one connection."""

    def __init__(self) -> None:
        self._running: list[UpstreamCall] = []
        self._asking: list[UpstreamCall] = []
        self._callers: set[tuple[bool, str]] = set()
        """The first two that it has had."""
        self._unplaced = 0
        self._changed = asyncio.Event()

    @contextmanager
    def during(self, call: UpstreamCall) -> Iterator[None]:
        self._running.append(call)
        if len(self._callers) < 2:
            self._callers.add((call.caller.authenticated, call.caller.id))
        reset = _sent_by.set(call)
        try:
            yield
        finally:
            _sent_by.reset(reset)
            self._running.remove(call)
            self._changed.set()

    async def elicit(self, context: ClientRequestContext, params: Any) -> Any:
        return await self._ask(context, ELICIT, params)

    async def sample(self, context: ClientRequestContext, params: Any) -> Any:
        return await self._ask(context, SAMPLE, params)

    async def list_roots(self, context: ClientRequestContext) -> Any:
        """An older server may have been promised roots by another client, so it may get none."""
        has_roots = any("roots" in call.downstream.peer.capabilities for call in self._calls())
        if has_roots or is_modern(context.session.protocol_version or ""):
            return await self._ask(context, LIST_ROOTS, None)
        return types.ListRootsResult(roots=[])

    def log(self, message: Json) -> None:
        if calls := self._calls():
            calls[-1].downstream.log(message)

    def filter(self, message: MCPMessage[Any]) -> MCPMessage[Any] | None:
        """Take the logs as they arrive. The SDK's own callback may come after the result."""
        if message.method != LOG:
            return message
        self.log(dict(message.params))
        return None

    async def _ask(
        self, context: ClientRequestContext, method: str, params: BaseModel | None
    ) -> Any:
        if (call := await self._asker()) is None:
            return _refusal("The gateway cannot tell which of its callers this is for.")
        key = context.request_id if isinstance(context.request_id, str) else "question"
        request = {"method": method, "params": wire_form(params) if params else {}}
        self._asking.append(call)
        try:
            response = (await call.downstream.ask({key: request}))[key]
            return _RESULTS[method].validate_python(response, by_name=False)
        except Failure as failure:
            return _refusal(failure.message)
        except ValidationError:
            return _refusal(f"The client's answer to {method} is not valid MCP.")
        finally:
            self._asking.remove(call)

    async def _asker(self) -> UpstreamCall | None:
        """Wait until a question's call is known: those that did not ask will end in time."""
        self._unplaced += 1
        self._changed.set()
        try:
            while calls := self._calls():
                free = [call for call in calls if call not in self._asking]
                if len(free) <= self._unplaced:
                    return (free or calls)[0]
                self._changed.clear()
                await self._changed.wait()
            return None
        finally:
            self._unplaced -= 1

    def _calls(self) -> list[UpstreamCall]:
        """List the calls that a message may belong to. On stdio nothing names one."""
        if known := current_call():
            return [known] if known in self._running else []
        # A message may come from work that an earlier caller's call has left running.
        return self._running if len(self._callers) == 1 else []


def _refusal(message: str) -> types.ErrorData:
    return types.ErrorData(code=types.INVALID_REQUEST, message=message)
