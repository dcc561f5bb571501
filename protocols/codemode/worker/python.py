"""Python, on Monty: native code, in a child process that is used once."""

import builtins
import itertools
import json
import keyword
import re
import sys
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, tzinfo
from typing import Any

import pydantic_monty as monty

from .. import wire
from ..wire import Fault, Limits, Program, out_of_cpu
from . import advice
from .engine import GUEST, ProgramError, out_of_memory
from .host import Host
from .py_library import modules_for
from .py_source import PythonSource

_PRELUDE = """\
import json, _concurrency, _runtime
from _runtime import ToolError, field as getattr, has_field as hasattr, is_callable as callable
asyncio = _concurrency
"""
# Each reading moves a replayable clock on by this, so that a loop which waits for it ends.
_CREEP_SECONDS = 0.001
_PROGRAM = "<python-input-2>"
_FUTURE: monty.ExternalFuture = {"future": ...}
_CONSTANT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity')


def host(*request: object) -> None:
    """Stand in for the function that the guest's modules call. `_Run._answer` takes the calls."""


class Python:
    """The engine for Python: Monty, in a process of its own."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._pool = monty.Monty(
            min_processes=0,
            max_processes=2,
            max_checkouts_per_worker=1,
            request_timeout=limits["wall_seconds"] + 5,
            # Elsewhere Monty counts the time in which it runs, whether or not it has a core.
            execution_clock="cpu" if sys.platform == "linux" else "wall",
            feed_duration_limit_grace=0.25,
        ).__enter__()
        self._interrupted = threading.Event()
        self._stack = ExitStack()
        self._session = self._check_out()
        modules = [
            monty.MemoryFile(f"/_{name}.py", (GUEST / f"{name}.monty").read_text("utf-8"))
            for name in ("runtime", "concurrency")
        ]
        self._session.feed_run(_PRELUDE, os=monty.OSAccess(modules))
        self._image = self._session.dump()

    def prepare(self) -> None:
        self._interrupted.clear()
        self._renew()

    def interrupt(self) -> None:
        """Stop a program that keeps the worker busy, where Monty's own clock does not run."""
        self._interrupted.set()

    def run(self, program: Program, host: Host) -> None:
        if start := program["start"]:
            self._renew({"datetime": "call_host", "random_start": {"seed": start["seed"]}})
        _Run(self._session, program, host, self._interrupted).finish()

    def _renew(self, policy: monty.OSPolicy | None = None) -> None:
        self._stack.close()
        self._session = self._check_out(policy)
        self._session.load_session(self._image)

    def _check_out(self, policy: monty.OSPolicy | None = None) -> monty.MontySession:
        checkout = self._pool.checkout(
            limits={
                "max_feed_duration_secs": self._limits["cpu_seconds"],
                "max_memory": self._limits["memory_bytes"],
                "max_suspensions": 2**31,
            },
            os_policy={"sleep": "call_host", **(policy or {})},
            external_modules={"_host": monty.ExternalModule({"host": host})},
        )
        return self._stack.enter_context(checkout)


class _Run:
    def __init__(
        self,
        session: monty.MontySession,
        program: Program,
        host: Host,
        interrupted: threading.Event,
    ) -> None:
        self._interrupted = interrupted
        self._session, self._program, self._host = session, program, host
        self._source = PythonSource(program["code"])
        self._printed = ""
        self._futures: dict[int, int] = {}
        """Monty's id for each tool call, by the call's number."""
        self._failures: dict[str, tuple[int, bytes]] = {}
        self._settled: dict[int, monty.ExternalSettledResult] = {}
        self._gates: dict[int, int] = {}
        self._gate_numbers = itertools.count()
        self._readings: dict[bool, float] = {}

    def finish(self) -> None:
        try:
            self._bind_tools()
            output = self._drive(self._source.text)
            if not self._host.returned:  # It could not be rewritten to end like this.
                self._drive("await _runtime.finish(_output)", {"_output": output})
        except monty.MontyError as error:
            raise ProgramError(self._fault(error)) from None
        finally:
            if self._printed:
                self._host.log(self._printed.encode())
        while self._host.calls_pending:
            self._host.wait()

    def _bind_tools(self) -> None:
        code = self._program["code"]
        words = set(re.findall(r"\w+", code))
        groups = [group for group in self._program["groups"] if group in words]
        paths = [p for p in self._program["tools"].split() if p.rpartition(".")[2] in words]
        paths += re.findall(r"\btools\.(\w+(?:\.\w+)?)", code)
        paths += (path for group in groups for path in re.findall(rf"\b{group}\.\w+", code))
        binding = ["tools = _runtime.tools_with(_paths, _names)"]
        binding += (f"{group} = getattr(tools, {group!r})" for group in groups if _is_free(group))
        inputs: dict[str, Any] = {
            "_paths": list(dict.fromkeys(paths)),
            "_names": self._program["tools"],
        }
        if (interfaces := self._program["interfaces"]) or "__getToolInterface" in words:
            binding.append("__getToolInterface = _runtime.interface_finder(_interfaces)")
            inputs["_interfaces"] = interfaces
            inputs["__interfaces"] = "\n\n".join(dict.fromkeys(interfaces.values()))
        imports, files = modules_for(code)
        self._session.feed_run("\n".join(imports + binding), inputs=inputs, os=files)

    def _drive(self, code: str, inputs: dict[str, Any] | None = None) -> Any:
        step = self._session.feed_start(code, inputs=inputs, print_callback=self._print)
        while not isinstance(step, monty.MontyComplete):
            if self._interrupted.is_set():
                raise ProgramError(out_of_cpu(self._host.limits["cpu_seconds"]))
            if isinstance(step, monty.NameLookupSnapshot):
                step = step.resume()
            elif isinstance(step, monty.FutureSnapshot):
                step = step.resume(self._wait(step.pending_call_ids))
            elif (answer := self._answer(step)) is not None:
                step = step.resume(answer)
            else:
                step = step.resume_not_handled()
        return None if self._host.returned else step.output

    def _answer(self, call: monty.FunctionSnapshot) -> monty.ExternalResult | None:
        """Answer a call from the sandbox, distrusting its arguments: a program can make one too."""
        value: object = None
        match call.function_name, *call.args:
            case "_host.host", "call", str(name), str(arguments):
                number = self._host.call(name.replace("\n", " ").encode(), _strict(arguments))
                self._futures[number] = call.call_id
                return _FUTURE
            case "_host.host", "result", str(result):
                self._host.give_result(_strict(result))
            case "_host.host", "calls_pending":
                value = self._host.calls_pending
            case "_host.host", "reject", str(message):
                raise ProgramError(Fault("InvalidDataValue", message))
            case "_host.host", "new_gate":
                value = next(self._gate_numbers)
            case "_host.host", "wait_at", int(gate):
                self._gates[gate] = call.call_id
                return _FUTURE
            case "_host.host", "open", int(gate) if gate in self._gates:
                self._settled[self._gates.pop(gate)] = {"return_value": None}
            case "asyncio.sleep", float(seconds), *_:
                self._host.set_timer(call.call_id, seconds)
                return _FUTURE
            case "time.sleep", float(seconds):
                self._host.set_timer(call.call_id, seconds)
                self._wait([call.call_id])
            case "time.time", str(asked) if self._host.date:
                value = self._read_clock(is_own="monotonic" in asked or "perf_counter" in asked)
            case "datetime.now", None | tzinfo() as zone if self._host.date:
                moment = datetime.fromtimestamp(self._read_clock(), zone or UTC)
                value = moment if zone else moment.replace(tzinfo=None)
            case ("date.today",) if self._host.date:
                value = datetime.fromtimestamp(self._read_clock(), UTC).date()
            case name, *_:
                if call.is_os_function:
                    return None
                return {"exc_type": "NameError", "message": f"name {name!r} is not defined"}
        return {"return_value": value}

    def _read_clock(self, *, is_own: bool = False) -> float:
        """Return the time of the last event, which a replay repeats."""
        shown = self._host.now if is_own else self._host.date or 0
        self._readings[is_own] = max(self._readings.get(is_own, 0) + _CREEP_SECONDS, shown)
        return self._readings[is_own]

    def _wait(self, wanted: list[int]) -> dict[int, monty.ExternalSettledResult]:
        while not (ready := [future for future in wanted if future in self._settled]):
            kind, number, payload = self._host.wait()
            if kind == wire.TIMER:
                self._settled[number] = {"return_value": None}
            else:
                message = self._name_failure(number, payload) if kind == wire.REFUSAL else None
                self._settled[self._futures[number]] = {"return_value": (message, payload)}
        return {future: self._settled.pop(future) for future in ready}

    def _name_failure(self, number: int, payload: bytes) -> str:
        """Return an exception message that is unique to this failure, since only that names it."""
        message = "{_tag}: {message}".format_map(json.loads(payload))
        if self._failures.setdefault(message, (number, payload))[1] != payload:
            message += f" (call {number + 1})"
            self._failures[message] = (number, payload)
        return message

    def _print(self, _stream: str, text: str) -> None:
        *lines, rest = (self._printed + text).split("\n")
        self._printed = rest[: self._host.limits["log_bytes"] + 1]
        for line in lines:
            self._host.log(line.encode())

    def _fault(self, error: monty.MontyError) -> Fault:
        limits = self._host.limits
        if isinstance(error, monty.MontyCrashedError) and error.timed_out:
            return out_of_cpu(limits["cpu_seconds"])
        if not isinstance(error, monty.MontySyntaxError | monty.MontyRuntimeError):
            return Fault("ExecutionFailure", "The Python engine stopped on this program.")
        lines = [frame.line for frame in error.traceback() if frame.filename == _PROGRAM]
        line = self._source.line(lines[-1]) if lines else None
        text, message = error.display("type-msg"), error.display("msg")
        if isinstance(error, monty.MontySyntaxError) or "monty syntax parser" in message:
            return Fault("ParseError", text, line)
        if text.startswith("TimeoutError: feed time limit"):
            return out_of_cpu(limits["cpu_seconds"])
        if text.startswith("MemoryError"):
            return out_of_memory(limits)
        if message in self._failures:
            return Fault("ExecutionFailure", text, line, self._failures[message][0])
        if instead := advice.for_python(text):
            text = f"{text}. {instead}"
        return Fault("ExecutionFailure", text.replace("_concurrency", "asyncio"), line)


def _strict(text: str) -> bytes:
    """Encode JSON text with NaN and infinity as null, as JavaScript writes them."""
    if "NaN" in text or "Infinity" in text:
        text = _CONSTANT.sub(lambda found: found[1] or "null", text)
    return text.encode()


def _is_free(name: str) -> bool:
    return not (
        keyword.iskeyword(name) or hasattr(builtins, name) or name in ("tools", "json", "asyncio")
    )
