"""All that a program can do to the world, in either language: call, log, sleep and return."""

import heapq
import json
import select
import socket
import time
from collections import deque
from typing import NamedTuple, Protocol, cast

import msgspec

from .. import wire
from ..wire import Fault, Program
from . import watchdog
from .engine import ProgramError
from .long_numbers import LongNumbers


class Event(NamedTuple):
    kind: bytes
    """`wire.REPLY`, `wire.REFUSAL` or `wire.TIMER`."""
    number: int
    payload: bytes


class Channel:
    """The worker's end of the socket. Frames are held back until it next waits."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self._unpacker = wire.Unpacker()
        self._incoming: deque[wire.Frame] = deque()
        self._outgoing: list[bytes] = []

    def send(self, kind: bytes, number: int = 0, payload: bytes = b"") -> None:
        self._outgoing.append(wire.pack(kind, number, payload))

    def flush(self) -> None:
        if self._outgoing:
            try:
                self._socket.sendall(b"".join(self._outgoing))
            except ConnectionError:
                watchdog.die()
            self._outgoing.clear()

    def receive(self, seconds: float | None = None) -> wire.Frame | None:
        self.flush()
        while not self._incoming:
            # Waiting in `recv` would also wake this process whenever the gateway reads.
            if not self._poll.poll(None if seconds is None else max(seconds, 0) * 1000):
                return None
            try:
                data = self._socket.recv(65536)
            except ConnectionError:
                data = b""
            if not data:
                watchdog.die()
            self._incoming.extend(self._unpacker.feed(data))
        return self._incoming.popleft()

    def next_program(self) -> wire.Program:
        """Wait for the next program, dropping replies that were meant for the last one."""
        while True:
            frame = self.receive()
            if frame and frame[0] == wire.RUN:
                return cast(wire.Program, json.loads(frame[2]))


class Host:
    """One run's view of the gateway. Going over a limit raises `ProgramError`."""

    def __init__(self, channel: Channel, limits: wire.Limits, seconds: float) -> None:
        self.limits = limits
        self.returned = False
        self.calls_pending = 0
        self._channel = channel
        self._calls_made = 0
        self._log_room = limits["log_bytes"]
        self._data_sent = 0
        self._long_numbers = LongNumbers()
        self._timers: list[tuple[float, int]] = []
        self._live_timers: set[int] = set()
        self._began, self._seconds = time.monotonic(), seconds
        self.now = 0.0
        """The program's own time, at its last event."""
        self.date: float | None = None
        """Unix time at its last event, if it may pause and so must read no other clock."""

    def call(self, name: bytes, arguments: bytes) -> int:
        """Start a tool call. Calls are numbered from zero."""
        if (number := self._calls_made) >= self.limits["tool_calls"]:
            message = f"The program made more than {number} tool calls. Split it, or ask for less."
            raise ProgramError(Fault("ToolCallLimitExceeded", message))
        arguments = self._long_numbers.restore(arguments)
        self._check_size("A tool's input", arguments)
        self._channel.send(wire.CALL, number, name[:300] + b"\n" + arguments)
        self._calls_made += 1
        self.calls_pending += 1
        return number

    def log(self, entry: bytes) -> None:
        """Send a log entry. One byte more than fits is sent, so the gateway learns of the cut."""
        if self._log_room >= -1:
            self._channel.send(wire.LOG, 0, entry[: self._log_room + 1])
            self._log_room -= len(entry) + 1

    def set_timer(self, number: int, seconds: float) -> None:
        delay = min(seconds, 86_400) if seconds > 0 else 0  # NaN also gives 0.
        heapq.heappush(self._timers, (self.now + delay, number))
        self._live_timers.add(number)

    def clear_timer(self, number: int) -> None:
        self._live_timers.discard(number)

    def give_result(self, result: bytes) -> None:
        if len(result) <= self.limits["result_bytes"]:
            result = self._long_numbers.restore(_checked(result))
        self._check_size("The result", result)
        self._channel.send(wire.RESULT, 0, result)
        self.returned = True

    def timer_ahead(self) -> bool:
        """Return whether a timer will fire before the run's time is up."""
        due = self._next_due()
        return due is not None and due < self._seconds

    def wait(self) -> Event:
        """Wait for the next reply or timer, and return it."""
        due = self._next_due()
        if due is None and not self.calls_pending:
            message = "The program is waiting for something that can never happen."
            raise ProgramError(Fault("ExecutionFailure", message))
        if (frame := self._receive(due)) is None:
            _, number = heapq.heappop(self._timers)
            self._live_timers.remove(number)
            return Event(wire.TIMER, number, b"null")
        self.calls_pending -= 1
        self._long_numbers.learn(frame[2])
        return Event(*frame)

    def _receive(self, due: float | None) -> wire.Frame | None:
        """Wait for a frame from the gateway, or return None if a timer is due first."""
        frame = self._channel.receive(None if due is None else self._began + due - time.monotonic())
        self.now = time.monotonic() - self._began
        return frame

    def _next_due(self) -> float | None:
        while self._timers and self._timers[0][1] not in self._live_timers:
            heapq.heappop(self._timers)
        return self._timers[0][0] if self._timers else None

    def _check_size(self, subject: str, data: bytes) -> None:
        if len(data) > (most := self.limits["result_bytes"]):
            message = (
                f"{subject} is over the limit of {most:,} bytes of JSON. Keep only what you need."
            )
            raise ProgramError(Fault("InvalidDataValue", message))
        self._data_sent += len(data)
        if self._data_sent > (total := most * wire.TOTAL_DATA):
            message = f"The program sent more than {total:,} bytes of JSON in all. Send less."
            raise ProgramError(Fault("InvalidDataValue", message))


def _checked(result: bytes) -> bytes:
    """Return a result that the gateway can pass on undecoded."""
    try:
        # Written again, since Python's keys 1 and "1" would otherwise give one name twice.
        return msgspec.json.encode(wire.data_of(result))
    except ValueError as error:
        message = f"The result cannot be sent: {error}."
        raise ProgramError(Fault("InvalidDataValue", message)) from None


class SteppedHost(Host):
    """Hosts a program that may pause: the gateway says what happens next, and what time it is."""

    def __init__(self, channel: Channel, limits: wire.Limits, seconds: float, date: float) -> None:
        super().__init__(channel, limits, seconds)
        self.date = date

    def _receive(self, due: float | None) -> wire.Frame | None:
        self._channel.send(wire.IDLE, 0, b"inf" if due is None else b"%r" % due)
        kind, number, payload = cast(wire.Frame, self._channel.receive())
        if kind == wire.STOP or (kind == wire.TIMER and due is None):
            raise ProgramError(Fault("PauseFailure", "The program was stopped."))
        self.now, self.date = wire.TIMES.unpack_from(payload)
        return None if kind == wire.TIMER else (kind, number, payload[wire.TIMES.size :])


class Engine(Protocol):
    """Runs programs in one language."""

    def prepare(self) -> None:
        """Throw the last run's interpreter away and build the next, while nobody is waiting."""

    def run(self, program: Program, host: Host) -> None:
        """Give `host` the program's result and see its calls out, or raise `ProgramError`."""

    def interrupt(self) -> None:
        """Stop the program, from another thread: it has used up this process's CPU time."""
