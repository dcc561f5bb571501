"""All that a paused program was told, from which it can be brought back to where it stopped.

This is a stored format: a change needs a new version in `capabilities/calls/pauses.py`.
"""

import os
import time
from typing import Self

import msgspec

from .outcomes import ToolCall

MOST_BYTES = 4 * 1024 * 1024
MOST_EVENTS = 10_000


class Event(msgspec.Struct, array_like=True):
    """A reply, a refusal or a timer, as a frame for the worker."""

    kind: bytes
    number: int
    payload: bytes
    at: float
    """When it is due, or was delivered, by the program's own clock."""
    date: float = 0
    """When it was delivered, in Unix time."""
    calls: int = 0
    """How many the program had made by then."""


class Journal(msgspec.Struct):
    """Records a program's events for a replay. Its clock stands still while it is paused."""

    seconds_left: float
    replay_seconds_left: float
    seed: str = msgspec.field(default_factory=lambda: os.urandom(16).hex())
    began: float = msgspec.field(default_factory=time.time)
    paused_at: float = 0
    delivered: list[Event] = []
    held: list[Event] = []
    """Replies that the program has yet to get, in order."""
    digests: list[bytes] = []
    """Of each call's name and input."""
    calls: list[ToolCall] = []
    failures: dict[int, tuple[str, str]] = {}
    prompts: dict[int, str] = {}
    """Of the calls that wait to be confirmed. The caller is asked about the first."""
    queued: set[int] = set()
    """Those of them that wait for someone else."""

    inputs: dict[int, str] = {}
    """Those of them that have asked for input, each with its `InputRequired` as JSON."""

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def load(cls, stored: bytes) -> Self:
        return msgspec.msgpack.decode(stored, type=cls)
