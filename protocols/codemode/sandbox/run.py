"""One run of a program: serve its tool calls, and trust nothing that its worker sends."""

import asyncio
import contextvars
import signal
from collections import deque
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from fanlight.capabilities import Context, Failure, InvalidInput, UnknownCapability
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.stalls import LARGE_BYTES
from fanlight.capabilities.schemas import encode_json

from .. import wire
from ..catalogue.toolbox import Toolbox
from ..settings import CodeModeSettings
from .data import encoded, input_of, result_of
from .deadline import Deadline
from .inner_calls import InnerCall, Question, SummedProgress
from .languages import language_advice
from .outcomes import ExecuteError, Execution, ToolCall
from .pool import Pool
from .process import Worker

_TAKE_SECONDS = 3.0
_FAULT = TypeAdapter(wire.Fault)
_KIND_OF: dict[str, wire.Kind] = {
    UnknownCapability.__name__: "UnknownTool",
    InvalidInput.__name__: "InvalidToolInput",
}


class NotTaken(Exception):
    """The worker had died or hung while idle. Nothing ran, so another may be tried."""


@dataclass(frozen=True, slots=True)
class RunSetup:
    """A program, and all that its run needs apart from a worker."""

    toolbox: Toolbox
    dispatcher: Dispatcher
    context: Context
    pool: Pool
    limits: CodeModeSettings
    program: wire.Program
    cancelled: asyncio.Future[bytes]
    """Done once its caller has asked for the program to end."""


class Run:
    """One program on one worker: serves its tool calls, and collects its logs and result."""

    def __init__(self, worker: Worker, setup: RunSetup) -> None:
        self.writes: list[asyncio.Task[None]] = []
        """The calls that outlive the program, since stopping would leave them half done."""
        settings = self._settings = setup.limits
        self._worker, self._toolbox, self._program = worker, setup.toolbox, setup.program
        self._dispatcher, self._context = setup.dispatcher, setup.context
        self._pool, self._cancelled = setup.pool, setup.cancelled
        self._progress = SummedProgress(setup.context)
        # Frames arrive outside the request's task, whose trace the inner calls belong to.
        self._variables = contextvars.copy_context()
        self._loop = asyncio.get_running_loop()
        self._over: asyncio.Future[None] = self._loop.create_future()
        self._output = Execution(result=None, logs=[], toolCalls=[], truncated=False)
        self._log_room = settings.program_log_bytes
        self._data_room = settings.program_result_bytes * wire.TOTAL_DATA
        self._queued: deque[tuple[int, bytes]] = deque()
        self._running: dict[int, tuple[asyncio.Task[None], InnerCall]] = {}
        self._failures: dict[int, tuple[str, str]] = {}
        """Only the tag and the message: a traceback would keep the call's input in memory."""
        self._unawaited: list[int] | None = None
        """The calls still going when the program returned; None until it has."""
        self._fault: wire.Fault | None = None
        self._taken = False
        self._deadline = Deadline(_TAKE_SECONDS, self._expire)
        self._with_approver, self._other_seconds = 0, settings.approval_seconds

    async def play(self) -> None:
        """Run the program to its end. A worker that does not end it cleanly is killed."""
        self._worker.reader = self
        self._worker.send(wire.RUN, 0, encode_json(self._program))
        try:
            await self._over
        finally:
            self._end()
            self._stop_calls()
        if not self._taken:
            raise NotTaken

    async def outcome(self, patience: float) -> Execution:
        """Give the result or raise the failure, once the writes or the patience have ended."""
        if self.writes:
            await asyncio.wait(self.writes, timeout=patience)
        # A call that is still going must not change what has been reported.
        self._output["toolCalls"] = [call.copy() for call in self._output["toolCalls"]]
        self._report_unawaited()
        if self._fault is None:
            return self._output
        kind, message, line, _ = self._fault
        if advice := language_advice(self._program):
            message = f"{message.rstrip('.')}. {advice}"
        raise self.failure(kind, message, line)

    def failure(self, kind: wire.Kind, message: str, line: int | None = None) -> ExecuteError:
        logs, calls = self._output["logs"], self._output["toolCalls"]
        return ExecuteError(message, kind=kind, line=line, logs=logs, tool_calls=calls)

    def heard(self, kind: bytes, number: int, payload: bytes) -> None:
        if not self._taken:
            if kind != wire.TAKEN:
                raise ValueError("A run starts with its worker taking it.")
            self._taken = True
            self._deadline.swap(self._allowance())
            self._cancelled.add_done_callback(lambda _: self._cancel())
            if self._cancelled.done():  # A callback would come after the program's first calls.
                self._cancel()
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
            self._record_fault(
                "ExecutionFailure", "The sandbox worker stopped. Run the program again."
            )
        self._end()

    def _record_fault(self, kind: wire.Kind, message: str, line: int | None = None) -> None:
        self._fault = self._fault or wire.Fault(kind, message, line)

    def _allowance(self) -> float:
        return self._program["seconds"]

    def _on_waiting(self, is_waiting: bool) -> None:
        """Switch the deadline to the approver's time while any call waits for approval."""
        self._with_approver += 1 if is_waiting else -1
        if self._with_approver == int(is_waiting) and not self._over.done():
            self._other_seconds = self._deadline.swap(self._other_seconds)

    def _expire(self) -> None:
        message = f"ran for more than {self._program['seconds']:g} s. Wait for less, or do less"
        if self._with_approver:
            message = f"waited more than {self._settings.approval_seconds:g} s for approval"
        if self._unawaited is None:
            self._record_fault("TimeoutExceeded", f"The program {message}.")
        self._end()

    def _cancel(self) -> None:
        if self._over.done():
            return
        if self._unawaited is None:
            self._record_fault("Cancelled", "The program was cancelled.")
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
        self._start_calls()

    def _start_calls(self) -> None:
        most = self._settings.program_concurrent_calls
        while self._queued and len(self._running) < most and self._worker.alive:
            self._launch(*self._queued.popleft())

    def _launch(self, number: int, arguments: bytes) -> None:
        call = InnerCall(self._on_waiting)
        serving = self._serve(number, arguments, call)
        self._running[number] = (
            self._loop.create_task(serving, context=self._variables.copy()),
            call,
        )

    async def _serve(self, number: int, arguments: bytes, call: InnerCall) -> None:
        record = self._output["toolCalls"][number]
        context = self._context_of(number, call)
        try:
            try:
                kind, data = wire.REPLY, await self._call(record["name"], arguments, context)
            finally:
                del self._running[number]
            record["status"] = "ok"
        except Failure as failure:
            if call.question and self._hold(number, call.question):
                return
            kind, data = wire.REFUSAL, failure.to_json()
            data.pop("approvalToken", None)  # A handler may relay another gateway's question.
            record.update({"status": "failed", "error": type(failure).__name__})
            self._failures[number] = type(failure).__name__, failure.message
        if not self._over.done():  # After the end, another run may have the worker.
            self._start_calls()
            self._settle(number, kind, encoded(data))

    def _context_of(self, number: int, call: InnerCall) -> Context:
        return self._context.for_program(call, self._progress)

    def _hold(self, number: int, question: Question) -> bool:
        """Keep a call until its question is answered, and return whether this run can."""
        return False

    def _settle(self, number: int, kind: bytes, payload: bytes) -> None:
        self._worker.send(kind, number, payload)

    async def _call(self, name: str, arguments: bytes, context: Context) -> Any:
        signature = self._toolbox.signature_of(name)
        is_write = signature is not None and not signature.contract.interruptible
        is_large = len(arguments) > LARGE_BYTES
        # A write starts at once, so that it is made even if the program's next line throws.
        if not is_large and (is_write or self._has_one_call()):
            data = input_of(arguments, signature)
        else:
            await self._worker.has_room.wait()  # Unread replies must not pile up.
            caller, stalls, queue = context.caller, self._dispatcher.stalls, self._dispatcher.queue
            async with stalls.take(caller) if is_large else queue.take(caller.id):
                data = input_of(arguments, signature)
        return await self._dispatcher.call(name, data, context)

    def _has_one_call(self) -> bool:
        """Return whether the caller has no other call running, and no reply left to read."""
        is_only = len(self._running) == 1 and self._pool.lent_to(self._context.caller.id) == 1
        return is_only and self._worker.has_room.is_set()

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
            self._output["result"] = result_of(payload)
        except ValueError as error:
            self._record_fault("InvalidDataValue", f"The result cannot be sent: {error}.")

    def _accept_fault(self, fault: wire.Fault) -> None:
        kind, message, line, call = fault
        if call is not None and call in self._failures:
            (failure, reason), name = self._failures[call], self._output["toolCalls"][call]["name"]
            kind = _KIND_OF.get(failure, "ToolFailure")
            message = f"{name} failed with {failure}: {reason}"
            if kind == "UnknownTool":
                message = reason
        elif message.startswith("TypeError") and self._running:
            message = f"{message.rstrip('.')}. A tool call was still running: is an await missing?"
        self._record_fault(kind, message, line)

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
                self._warn(name, f"failed with {failure}: {reason}")
            elif calls[number]["status"] == "cancelled":
                self._warn(name, "was cancelled before it finished.")
            elif calls[number]["status"] == "running":
                self._warn(name, "is still running.")
            elif not quiet and name not in finished:
                finished.add(name)
                self._warn(name, "finished, but its output is not in the result.")

    def _warn(self, name: str, fate: str) -> None:
        self._log(f"Warning: a call to {name} was not awaited. It {fate}".encode())
