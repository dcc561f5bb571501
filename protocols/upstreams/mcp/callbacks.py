"""Bring a server's questions and logs to the call that they belong to."""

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

    @contextmanager
    def during(self, call: UpstreamCall) -> Iterator[None]:
        self._running.append(call)
        reset = _sent_by.set(call)
        try:
            yield
        finally:
            _sent_by.reset(reset)
            self._running = [each for each in self._running if each is not call]

    async def elicit(self, context: ClientRequestContext, params: Any) -> Any:
        return await self._ask(context, ELICIT, params)

    async def sample(self, context: ClientRequestContext, params: Any) -> Any:
        return await self._ask(context, SAMPLE, params)

    async def list_roots(self, context: ClientRequestContext) -> Any:
        """An older server was promised roots before any client was known, so it may get none."""
        has_roots = (call := self._call()) and "roots" in call.downstream.peer.capabilities
        if has_roots or is_modern(context.session.protocol_version or ""):
            return await self._ask(context, LIST_ROOTS, None)
        return types.ListRootsResult(roots=[])

    def log(self, message: Json) -> None:
        if call := self._call():
            call.downstream.log(message)

    def filter(self, message: MCPMessage[Any]) -> MCPMessage[Any] | None:
        """Take the logs as they arrive. The SDK's own callback may come after the result."""
        if message.method != LOG:
            return message
        self.log(dict(message.params))
        return None

    async def _ask(
        self, context: ClientRequestContext, method: str, params: BaseModel | None
    ) -> Any:
        if (call := self._call()) is None:
            return _refusal("The gateway cannot tell which of its callers this is for.")
        key = context.request_id if isinstance(context.request_id, str) else "question"
        request = {"method": method, "params": wire_form(params) if params else {}}
        try:
            response = (await call.downstream.ask({key: request}))[key]
            return _RESULTS[method].validate_python(response, by_name=False)
        except Failure as failure:
            return _refusal(failure.message)
        except ValidationError:
            return _refusal(f"The client's answer to {method} is not valid MCP.")

    def _call(self) -> UpstreamCall | None:
        """Return a message's call. On stdio nothing names it, so only one caller may be calling."""
        if known := current_call():
            return known if any(each is known for each in self._running) else None
        callers = {(each.caller.authenticated, each.caller.id) for each in self._running}
        return self._running[-1] if len(callers) == 1 else None


def _refusal(message: str) -> types.ErrorData:
    return types.ErrorData(code=types.INVALID_REQUEST, message=message)
