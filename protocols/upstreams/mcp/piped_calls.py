"""The tool calls that share a child's pipes with the SDK's client."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.shared.dispatcher import coerce_request_id
from mcp.shared.exceptions import ConnectionClosedError

from fanlight.capabilities.schemas import encode_json

from ... import jsonrpc
from .callbacks import LOG
from .calls import Answer, Outbound


class PipedCalls:
    """Matches the child's messages to the calls that wait for them."""

    def __init__(self, on_log: Callable[[dict[str, Any]], None]) -> None:
        self._on_log = on_log
        self._write: Callable[[bytes], None] | None = None
        self._waiting: dict[object, tuple[Outbound, asyncio.Future[Answer | None]]] = {}

    def open(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    def close(self) -> None:
        self._write = None
        for _, answer in self._waiting.values():
            if not answer.done():
                answer.set_result(None)

    async def send(self, call: Outbound) -> Answer:
        if self._write:
            self._write(call.text)
            if answer := await self._answer_to(call):
                return answer
        raise ConnectionClosedError(types.CONNECTION_CLOSED, "Connection closed")

    def takes(self, message: types.JSONRPCMessage) -> bool:
        """Hand a message to the call that it is about, and return whether there was one."""
        if isinstance(message, types.JSONRPCRequest):
            return False
        if isinstance(message, types.JSONRPCNotification) and message.method == LOG:
            self._on_log(message.params or {})  # The SDK would hear it after the call's result.
            return True
        if (waiting := self._waiting.get(_subject_of(message))) is None:
            return False
        call, answer = waiting
        if isinstance(message, types.JSONRPCNotification):
            call.hear(message)
        elif not answer.done():
            answer.set_result(message)
        return True

    async def _answer_to(self, call: Outbound) -> Answer | None:
        answer: asyncio.Future[Answer | None] = asyncio.get_running_loop().create_future()
        self._waiting[call.number] = call, answer
        try:
            return await answer
        except asyncio.CancelledError:
            if self._write:
                params = {"requestId": call.number, "reason": "caller cancelled"}
                self._write(encode_json(jsonrpc.notification("notifications/cancelled", params)))
            raise
        finally:
            del self._waiting[call.number]


def _subject_of(message: Answer | types.JSONRPCNotification) -> object:
    """Return the number of the call that a message is about, even if it came as a string."""
    if isinstance(message, types.JSONRPCNotification):
        subject = (message.params or {}).get("progressToken")
    else:
        subject = message.id
    return coerce_request_id(subject) if isinstance(subject, str | int) else None
