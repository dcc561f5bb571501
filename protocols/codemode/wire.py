"""What the gateway and a worker say to each other: frames of kind, number and payload."""

import struct
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import msgspec

from ..nesting import is_too_deep

# From the gateway. A reply's number is that of its call.
RUN = b"p"  # a `Program`
REPLY = b"r"  # a tool's output
REFUSAL = b"f"  # a tool's failure

# For a program that may pause, the gateway orders all events. The worker says when it waits, and
# gets one of these or a reply. Each payload then starts with `TIMES`.
TIMER = b"t"  # the next timer is due
STOP = b"s"  # the program is paused: give it up
IDLE = b"I"  # from the worker: when its next timer is due, or "inf"
TIMES = struct.Struct("<dd")  # the program's own clock, and Unix time

# From the worker.
READY = b"W"
TAKEN = b"A"  # the program has arrived, and its time starts
CALL = b"C"  # the tool's dotted name, a newline, and its input
LOG = b"L"  # one entry
RESULT = b"R"  # the program has returned; calls that it left behind may follow
DONE = b"D"  # the run is over: empty, or a `Fault`

Frame: TypeAlias = tuple[bytes, int, bytes]
Language: TypeAlias = Literal["javascript", "python"]
Kind: TypeAlias = Literal[
    "ParseError",
    "ExecutionFailure",
    "UnknownTool",
    "InvalidToolInput",
    "ToolFailure",
    "InvalidDataValue",
    "TimeoutExceeded",
    "MemoryExceeded",
    "ToolCallLimitExceeded",
    "PauseFailure",
    "Cancelled",
]

LANGUAGE_NAMES: dict[str, Language] = {
    **dict.fromkeys(("javascript", "js", "typescript", "ts"), "javascript"),
    **dict.fromkeys(("python", "py"), "python"),
}

# All of a run's tool inputs and results may be this many times the limit on one. The gateway
# parses them on its event loop, where a program must not cost more than plain requests can.
TOTAL_DATA = 16

_MOST_LEVELS = 64
_HEADER = struct.Struct("<cII")


class Limits(TypedDict):
    """The limits that a worker applies. The gateway checks again those that it can see."""

    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    tool_calls: int
    result_bytes: int
    log_bytes: int


class Start(TypedDict):
    """What a program that may pause starts from, each time that it is run."""

    seed: str
    """Sixteen bytes, in hexadecimal."""
    date: float


class Program(TypedDict):
    code: str
    language: Language
    tools: str
    """Dotted names, separated by spaces. Most programs never need them taken apart."""
    groups: list[str]
    interfaces: dict[str, str]
    """Declarations by dotted name, sent only to a program that asks for them."""
    seconds: float
    start: Start | None


class Fault(NamedTuple):
    """Why a program failed."""

    kind: Kind
    message: str
    line: int | None = None
    call: int | None = None
    """The call whose failure went uncaught, if that is what happened."""


def out_of_cpu(seconds: float) -> Fault:
    message = f"The program used more than {seconds:g} s of CPU. Look for a loop that never ends."
    return Fault("TimeoutExceeded", message)


def data_of(payload: bytes, decode: Callable[[bytes], Any] = msgspec.json.decode) -> Any:
    """Decode a tool's input or a program's result. Raise `ValueError` if it cannot be sent."""
    too_deep = ValueError(f"it is nested more than {_MOST_LEVELS} levels deep")
    try:
        data = decode(payload)
    except RecursionError:
        raise too_deep from None
    brackets = payload.count(b"[") + payload.count(b"{")
    if brackets > _MOST_LEVELS and is_too_deep(data, _MOST_LEVELS):
        raise too_deep
    return data


def pack(kind: bytes, number: int = 0, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, number, len(payload)) + payload


class Unpacker:
    """Cuts a stream into frames. One longer than `most` raises `ValueError`."""

    def __init__(self, most: int = 2**32) -> None:
        self._most = most
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _HEADER.size:
            kind, number, size = _HEADER.unpack_from(buffer)
            if size > self._most:
                raise ValueError(f"A frame of {size} bytes is over the limit.")
            end = _HEADER.size + size
            if len(buffer) < end:
                return
            payload = bytes(buffer[_HEADER.size : end])
            del buffer[:end]
            yield kind, number, payload
