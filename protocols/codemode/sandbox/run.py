"""One run of a program: serve its tool calls, and trust nothing that its worker sends."""

import asyncio
import contextvars
import json
import signal
from collections import deque
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError, from_json

from fanlight.capabilities import Context, Failure, InvalidInput, UnknownCapability
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import Tracker
from fanlight.capabilities.calls.turns import Turns
from fanlight.capabilities.schemas import encode_json
from fanlight.protocols.nesting import is_too_deep

from .. import wire
from ..catalogue.integers import make_exact
from ..catalogue.signatures import Signature
from ..catalogue.toolbox import Toolbox
from ..settings import CodeModeSettings
from .languages import language_advice
from .outcomes import ExecuteError, Execution, ToolCall
from .process import Worker

_MOST_LEVELS = 64
_TAKE_SECONDS = 3.0
_COSTLY_BYTES = 16 * 1024
_FAULT = TypeAdapter(wire.Fault)
_KIND_OF: dict[type[Failure], wire.Kind] = {
    UnknownCapability: "UnknownTool",
    InvalidInput: "InvalidToolInput",
}


class NotTaken(Exception):
    """The worker had died or hung while idle. Nothing ran, so another may be tried."""


class Run:
    """One program on one worker: serves its tool calls, and collects its logs and result."""

    def __init__(
        self,
        worker: Worker,
        toolbox: Toolbox,
        dispatcher: Dispatcher,
        context: Context,
        turns: Turns,
        settings: CodeModeSettings,
    ) -> None:
        self.writes: list[asyncio.Task[None]] = []
        """The calls that outlive the program, since stopping would leave them half done."""
        self._worker, self._toolbox, self._settings = worker, toolbox, settings
        self._dispatcher, self._context, self._turns = dispatcher, context, turns
        # Frames arrive outside the request's task, whose trace the inner calls belong to.
        self._variables = contextvars.copy_context()
        self._loop = asyncio.get_running_loop()
        self._over: asyncio.Future[None] = self._loop.create_future()
        self._output = Execution(result=None, logs=[], toolCalls=[], truncated=False)
        self._log_room = settings.program_log_bytes
        self._data_room = settings.program_result_bytes * wire.TOTAL_DATA
        self._queued: deque[tuple[int, bytes]] = deque()
        self._running: dict[int, tuple[asyncio.Task[None], Tracker]] = {}
        self._failures: dict[int, tuple[type[Failure], str]] = {}
        """Only the type and the message: a traceback would keep the call's input in memory."""
        self._unawaited: list[int] | None = None
        """The calls still going when the program returned; None until it has."""
        self._fault: wire.Fault | None = None
        self._taken = False
        self._deadline = self._loop.call_later(_TAKE_SECONDS, self._end)

    async def play(self, program: wire.Program) -> None:
        """Run the program to its end. A worker that does not end it cleanly is killed."""
        self._worker.reader = self
        self._worker.send(wire.RUN, 0, encode_json(program))
        try:
            await self._over
        finally:
            self._end()
            self._stop_calls()
        if not self._taken:
            raise NotTaken

    async def outcome(self, program: wire.Program, patience: float) -> Execution:
        """Give the result or raise the failure, once the writes or the patience have ended."""
        if self.writes:
            await asyncio.wait(self.writes, timeout=patience)
        # A call that is still going must not change what has been reported.
        calls = self._output["toolCalls"] = [call.copy() for call in self._output["toolCalls"]]
        self._report_unawaited()
        if self._fault is None:
            return self._output
        kind, message, line, _ = self._fault
        if advice := language_advice(program):
            message = f"{message.rstrip('.')}. {advice}"
        logs = self._output["logs"]
        raise ExecuteError(message, kind=kind, line=line, logs=logs, tool_calls=calls)

    def heard(self, kind: bytes, number: int, payload: bytes) -> None:
        if not self._taken:
            if kind != wire.TAKEN:
                raise ValueError("A run starts with its worker taking it.")
            self._taken = True
            self._deadline.cancel()
            self._deadline = self._loop.call_later(
                self._settings.program_wall_seconds, self._expire
            )
        elif kind == wire.CALL:
            self._accept_call(number, payload)
        elif kind == wire.LOG:
            self._log(payload)
        elif kind == wire.RESULT:
            self._accept_result(payload)
        elif kind == wire.DONE:
            if payload:
                self._accept_fault(_FAULT.validate_json(payload))
            self._worker.reader = None
            self._end()
        else:
            raise ValueError(f"Unknown frame {kind!r}.")

    def lost(self, status: int) -> None:
        if status == -signal.SIGVTALRM:
            self._accept_fault(wire.out_of_cpu(self._settings.program_cpu_seconds))
        else:
            self._fail("ExecutionFailure", "The sandbox worker stopped. Run the program again.")
        self._end()

    def _fail(self, kind: wire.Kind, message: str, line: int | None = None) -> None:
        self._fault = self._fault or wire.Fault(kind, message, line)

    def _expire(self) -> None:
        if self._unawaited is None:
            seconds = self._settings.program_wall_seconds
            message = f"The program ran for more than {seconds:g} s. Wait for less, or do less."
            self._fail("TimeoutExceeded", message)
        self._end()

    def _end(self) -> None:
        self._deadline.cancel()
        if self._worker.reader is self:
            self._worker.reader = None
            self._worker.kill()
        self._queued.clear()
        if not self._over.done():
            self._over.set_result(None)

    def _stop_calls(self) -> None:
        for number, (task, tracker) in self._running.items():
            if tracker.must_finish:
                self._output["toolCalls"][number]["status"] = "running"
                self.writes.append(task)
            else:
                task.cancel()

    def _accept_call(self, number: int, payload: bytes) -> None:
        calls = self._output["toolCalls"]
        if number != len(calls) or number >= self._settings.program_tool_calls:
            raise ValueError("A call is out of order or over the limit.")
        dotted, _, arguments = payload.partition(b"\n")
        self._count_data(arguments)
        name = self._toolbox.name_of(dotted[:300].decode(errors="replace"))
        calls.append(ToolCall(name=name, status="cancelled"))
        self._queued.append((number, arguments))
        self._start_call()

    def _start_call(self) -> None:
        has_room = len(self._running) < self._settings.program_concurrent_calls
        if self._queued and has_room and self._worker.alive:
            number, arguments = self._queued.popleft()
            tracker = Tracker()
            serving = self._serve(number, arguments, self._context.for_program(tracker))
            task = self._loop.create_task(serving, context=self._variables.copy())
            self._running[number] = task, tracker

    async def _serve(self, number: int, arguments: bytes, context: Context) -> None:
        record = self._output["toolCalls"][number]
        try:
            kind, data = wire.REPLY, await self._call(record["name"], arguments, context)
            record["status"] = "ok"
        except Failure as failure:
            kind, data = wire.REFUSAL, failure.to_json()
            record.update({"status": "failed", "error": type(failure).__name__})
            self._failures[number] = type(failure), failure.message
        del self._running[number]
        if not self._over.done():  # After the end, another run may have the worker.
            self._worker.send(kind, number, _encoded(data))
            self._start_call()

    async def _call(self, name: str, arguments: bytes, context: Context) -> Any:
        signature = self._toolbox.signature_of(name)
        is_write = signature is not None and not signature.contract.interruptible
        if is_write and len(arguments) < _COSTLY_BYTES:
            # At once, so that it is made even if the program's next line throws.
            data = _input_of(arguments, signature)
        else:
            await self._worker.has_room.wait()  # Unread replies must not pile up.
            async with self._turns.take(context.caller.id):
                data = _input_of(arguments, signature)
        return await self._dispatcher.call(name, data, context)

    def _log(self, entry: bytes) -> None:
        if self._log_room > 0:
            self._output["logs"].append(entry[: self._log_room].decode(errors="ignore"))
        if len(entry) > self._log_room or self._log_room <= 0:
            self._output["truncated"] = True
        self._log_room -= len(entry) + 1

    def _count_data(self, data: bytes) -> None:
        self._data_room -= len(data)
        if len(data) > self._settings.program_result_bytes or self._data_room < 0:
            raise ValueError("The worker let too much data through.")

    def _accept_result(self, payload: bytes) -> None:
        self._count_data(payload)
        calls = self._output["toolCalls"]
        self._unawaited = [n for n, call in enumerate(calls) if call["status"] == "cancelled"]
        try:
            self._output["result"] = _data_of(payload)
        except ValueError as error:
            self._fail("InvalidDataValue", f"The result cannot be sent: {error}.")

    def _accept_fault(self, fault: wire.Fault) -> None:
        kind, message, line, call = fault
        if call is not None and call in self._failures:
            (failure, reason), name = self._failures[call], self._output["toolCalls"][call]["name"]
            kind = _KIND_OF.get(failure, "ToolFailure")
            message = f"{name} failed with {failure.__name__}: {reason}"
            if failure is UnknownCapability:
                message = reason
        elif message.startswith("TypeError") and self._running:
            message = f"{message.rstrip('.')}. A tool call was still running: is an await missing?"
        self._fail(kind, message, line)

    def _report_unawaited(self) -> None:
        """Say in the logs what became of the calls that the program did not wait for."""
        calls = self._output["toolCalls"]
        # When one of a group fails, leaving the others behind is what the program meant.
        quiet = bool(self._failures)
        finished: set[str] = set()
        for number in self._unawaited or ():
            name = calls[number]["name"]
            if number in self._failures:
                failure, reason = self._failures[number]
                self._warn(name, f"failed with {failure.__name__}: {reason}")
            elif calls[number]["status"] == "cancelled":
                self._warn(name, "was cancelled before it finished.")
            elif calls[number]["status"] == "running":
                self._warn(name, "is still running.")
            elif not quiet and name not in finished:
                finished.add(name)
                self._warn(name, "finished, but its output is not in the result.")

    def _warn(self, name: str, fate: str) -> None:
        self._log(f"Warning: a call to {name} was not awaited. It {fate}".encode())


def _encoded(data: object) -> bytes:
    try:
        return encode_json(data)
    except PydanticSerializationError:  # Half a surrogate pair, which UTF-8 cannot hold.
        return json.dumps(data, ensure_ascii=False).encode(errors="replace")


def _input_of(arguments: bytes, signature: Signature | None) -> object:
    try:
        data = _data_of(arguments)
    except ValueError as error:
        raise InvalidInput.of([("", f"The input cannot be sent: {error}")]) from None
    if signature and signature.integers:
        make_exact(data, signature.integers)
    return data


def _data_of(payload: bytes) -> Any:
    data = from_json(payload, allow_inf_nan=False)
    brackets = payload.count(b"[") + payload.count(b"{")
    if brackets > _MOST_LEVELS and is_too_deep(data, _MOST_LEVELS):
        raise ValueError(f"it is nested more than {_MOST_LEVELS} levels deep")
    return data
