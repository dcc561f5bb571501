"""JavaScript and TypeScript, on a QuickJS instance that is used once."""

import json
import os
import re
import struct
from pathlib import Path
from typing import TypedDict

from ..wire import Fault, Limits, Program, out_of_cpu
from . import advice, js_lines
from .engine import GUEST, ProgramError, out_of_memory
from .host import Event, Host
from .js_digests import Digests
from .js_source import as_body, as_function
from .js_zones import zones_message
from .quickjs import Instance, QuickJS, Stop, StripError

# They share one scope, which programs cannot see. The last one returns `receive`.
_SCRIPTS = (
    *("integers", "values", "globals", "buffer", "crypto"),
    *("locale", "zones", "dates", "clock", "url", "runtime"),
)
# `f<T>(x)` is also valid JavaScript, as two comparisons.
_TYPE_ARGUMENTS = re.compile(r"(?<!=)>\s*[(`]")
_IMPORT = re.compile(r"^[ \t]*import\b(?!\s*[(.])", re.MULTILINE)
_NO_MEMORY = ("out of memory", "string too long", "invalid string length")
# The engine alone fills half of the smallest memory limit.
_LEAST_FILLED = 8 * 1024 * 1024
# Leaves a comma before each number in JSON, and zeros for its digits.
_NUMBERS = bytes.maketrans(b"123456789:[- ", b"000000000,,,,")
_BIGINT_ADVICE = (
    "An integer beyond 2^53 is a BigInt, which mixes only with others: write `id + 1n`, "
    "and compare with `<`."
)


class _Thrown(TypedDict):
    stage: str
    name: str
    message: str
    stack: str
    call: int | None


class JavaScript:
    """The engine for JavaScript and TypeScript: QuickJS, in WebAssembly."""

    def __init__(self, limits: Limits, cache: Path) -> None:
        scripts = "\n".join((GUEST / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
        runtime = f'(function (send) {{ "use strict";\n{scripts}\n}})'
        self._quickjs = QuickJS(runtime, limits["memory_bytes"], cache)
        self._instance = self._quickjs.instance()

    def prepare(self) -> None:
        self._instance.close()
        self._instance = self._quickjs.instance()

    def interrupt(self) -> None:
        self._quickjs.interrupt()

    def run(self, program: Program, host: Host) -> None:
        try:
            _Run(self._quickjs, self._instance, program, host).finish()
        except TimeoutError:
            raise ProgramError(out_of_cpu(host.limits["cpu_seconds"])) from None


class _Run:
    def __init__(self, quickjs: QuickJS, instance: Instance, program: Program, host: Host) -> None:
        self._quickjs, self._instance, self._host = quickjs, instance, host
        self._code = program["code"]
        self._body = as_body(self._code)
        self._source = self._evaluated = as_function(self._body)
        start = program["start"]
        self._setup: dict[str, object] | None = {
            "tools": program["tools"],
            "groups": program["groups"],
            "interfaces": program["interfaces"],
            "limits": host.limits,
            "seed": struct.unpack("4i", bytes.fromhex(start["seed"]) if start else os.urandom(16)),
            "began": start and start["date"] * 1000,
        }
        self._returned_nothing = self._has_zones = False
        self._digests = Digests()

    def finish(self) -> None:
        self._start()
        host = self._host
        # A program that returns nothing may have left its work to a timer.
        while (
            not host.returned
            or host.calls_pending
            or (self._returned_nothing and host.timer_ahead())
        ):
            try:
                event = host.wait()
            except ProgramError:
                if self._instance.is_full():  # A job that cannot be queued is dropped in silence.
                    raise ProgramError(out_of_memory(host.limits)) from None
                raise
            self._turn(_message_of(event, host))

    def _start(self) -> None:
        """Run the program as it was written if it is plain JavaScript, or else strip its types."""
        ambiguous = "<" in self._source and _TYPE_ARGUMENTS.search(self._source)
        refusal = None
        if not ambiguous and not (refusal := self._evaluate(self._source)):
            return
        try:
            stripped = self._quickjs.strip_types(self._source)
        except StripError as error:
            if refusal := refusal or self._evaluate(self._source):
                raise ProgramError(self._unparsed(str(error), refusal)) from None
            return
        if refusal := self._evaluate(stripped):
            raise ProgramError(self._parse_fault(refusal["message"], _position(refusal)))

    def _evaluate(self, source: str) -> _Thrown | None:
        self._evaluated, setup, self._setup = source, self._setup, None
        return self._turn(json.dumps(["p", source, setup], ensure_ascii=False).encode())

    def _turn(self, message: bytes) -> _Thrown | None:
        """Run until the program waits for a tool or a timer. A syntax error is returned."""
        # A program that uses a zone has this word in its code, or in options that a tool gave it.
        if not self._has_zones and message.find(b"timeZone") >= 0:
            self._has_zones = True
            self._deliver(zones_message())
        refusal = self._deliver(message)
        # Hashes come before any other event, so a replay needs no record of them.
        while self._digests.pending:
            self._deliver(self._digests.finish())
        return refusal

    def _deliver(self, message: bytes) -> _Thrown | None:
        """Give the engine one message, and do what the program then asked."""
        stop = self._instance.turn(message)
        try:
            for sent in self._instance.messages():
                if thrown := self._obey(sent[:1], sent[1:]):
                    if thrown["stage"] == "parse":
                        return thrown
                    raise ProgramError(self._thrown_fault(thrown))
        except (ValueError, TypeError, KeyError):
            stop = "halted"  # The program has replaced something that the runtime relies on.
        if stop:
            raise ProgramError(self._stop_fault(stop))
        return None

    def _obey(self, letter: bytes, text: bytes) -> _Thrown | None:
        if letter == b"C":
            name, _, arguments = text.partition(b"\n")
            self._host.call(name, arguments)
        elif letter == b"L":
            self._host.log(text)
        elif letter in (b"R", b"U"):
            self._host.give_result(text)
            self._returned_nothing = letter == b"U"
        elif letter == b"T":
            number, milliseconds = text.split()
            self._host.set_timer(int(number), float(milliseconds) / 1000)
        elif letter == b"X":
            self._host.clear_timer(int(text))
        elif letter == b"H":
            self._digests.add(text)
        else:
            stage, name, message, stack, call = json.loads(text)
            call = call if isinstance(call, int) else None
            return _Thrown(
                stage=stage, name=str(name), message=str(message), stack=str(stack), call=call
            )
        return None

    def _stop_fault(self, stop: Stop) -> Fault:
        limits = self._host.limits
        if stop == "memory" or self._instance.is_full():
            return out_of_memory(limits)
        if stop == "interrupted":
            return self._interruption()
        if stop == "stack":
            message = "RangeError: Maximum call stack size exceeded. Recurse less deeply."
            return Fault("ExecutionFailure", message)
        return Fault("ExecutionFailure", "The JavaScript engine stopped on this program.")

    def _interruption(self) -> Fault:
        """Return why the program was stopped: its CPU time, or memory that it was still filling."""
        limits, used = self._host.limits, self._instance.memory_used
        if used < max(limits["memory_bytes"] // 2, _LEAST_FILLED):
            return out_of_cpu(limits["cpu_seconds"])
        message = (
            f"The program had filled {used >> 20} of its {limits['memory_bytes'] >> 20} MiB of "
            "memory when its CPU time ran out. Keep less data at a time."
        )
        return Fault("MemoryExceeded", message)

    def _thrown_fault(self, thrown: _Thrown) -> Fault:
        name, message = thrown["name"], thrown["message"]
        unexplained = not name and self._instance.is_full()
        if unexplained or (name != "Error" and message.startswith(_NO_MEMORY)):
            return out_of_memory(self._host.limits)
        if thrown["stage"] == "result":
            return Fault("InvalidDataValue", f"The result is not JSON data: {message}.")
        line = self._line(js_lines.thrown_line(self._evaluated, name, message, thrown["stack"]))
        if name == "InvalidDataValue":
            return Fault("InvalidDataValue", f"{message}.", line)
        if instead := advice.for_javascript(name, message):
            message = f"{message}. {instead}"
        if name == "TypeError" and "bigint" in message.lower():
            message = f"{message}. {_BIGINT_ADVICE}"
        return Fault("ExecutionFailure", f"{name or 'Uncaught'}: {message}", line, thrown["call"])

    def _unparsed(self, reason: str, refusal: _Thrown) -> Fault:
        """Return the syntax error of a program that neither parser took, in the clearer words."""
        self._evaluated = self._source
        line = js_lines.unparsed_line(self._source, reason, self._quickjs.strip_types)
        if line is None and (_position(refusal) or 0) > self._source.count("\n"):
            return self._parse_fault("The program ends with a bracket open.", _position(refusal))
        if line is not None and line == _position(refusal):
            return self._parse_fault(f"{reason} ({refusal['message']})", line)
        return self._parse_fault(reason, line)

    def _parse_fault(self, message: str, line: int | None) -> Fault:
        if found := _IMPORT.search(self._body):
            return Fault(
                "ParseError", advice.NO_IMPORTS, self._body.count("\n", 0, found.start()) + 1
            )
        return Fault("ParseError", f"SyntaxError: {message}", self._line(line))

    def _line(self, line: int | None) -> int | None:
        if line is not None and self._evaluated != self._source:
            line = js_lines.original_line(line, self._evaluated, self._source)
        return line and min(line, self._code.rstrip().count("\n") + 1)


def _message_of(event: Event, host: Host) -> bytes:
    """Encode an event for the engine. One with a long integer goes as a string, to stay exact."""
    times = b"" if host.date is None else b",%f,%f" % (host.now * 1000, host.date * 1000)
    message = b'["%b",%d,%b%b]' % (*event, times)
    if message.translate(_NUMBERS).find(b"," + b"0" * 16) >= 0:
        return json.dumps(message.decode(), ensure_ascii=False).encode()
    return message


def _position(refusal: _Thrown) -> int | None:
    found = re.match(r"\s*at <input>:(\d+)", refusal["stack"])
    return int(found[1]) if found else None
