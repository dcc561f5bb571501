"""The limiter and the store for one process, both bounded in size."""

import math
import time
from array import array
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from fanlight.capabilities.rates import Quota, Verdict, Window

_Key: TypeAlias = tuple[str, int, int, str | None]


class MemoryLimiter:
    """Moving windows that forget the longest-idle caller past `capacity`.

    The memory storage in `limits` has no such bound, and cannot take from several windows at once.
    """

    def __init__(self, capacity: int = 50_000, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = capacity
        self._clock = clock
        # Each array holds the times at which a window's hits expire, in order.
        self._by_caller: OrderedDict[_Key, array[float]] = OrderedDict()
        # Kept apart, so that a flood of addresses cannot evict a window that guards them all.
        self._shared: dict[_Key, array[float]] = {}

    @property
    def size(self) -> int:
        return len(self._by_caller)

    async def take(self, windows: Sequence[Window], cost: int = 1) -> Verdict:
        now = self._clock()
        states = []
        allowed = True
        for window in windows:
            hits, used = self._live_hits(window, now)
            allowed &= used + cost <= window.rate.count
            states.append((window, hits, used))

        quotas = []
        for window, hits, used in states:
            count, seconds = window.rate.count, window.rate.seconds
            if allowed:
                hits.extend([now + seconds] * cost)
                used += cost
            # The hit that must expire for there to be more room, or enough for a refused cost.
            blocking = used if allowed else min(used, count - cost + 1)
            reset = min(math.ceil(hits[-blocking] - now), seconds) if blocking > 0 else seconds
            quotas.append(Quota(window, count - used, reset))
        return Verdict(allowed, quotas)

    def align(self, quotas: Sequence[Quota]) -> None:
        """Make these windows as full as another limiter says that they are."""
        now = self._clock()
        for window, remaining, _ in quotas:
            hits, used = self._live_hits(window, now)
            wanted = window.rate.count - remaining
            if wanted < used:
                del hits[: len(hits) - wanted]
            else:
                hits.extend([now + window.rate.seconds] * (wanted - used))

    def _live_hits(self, window: Window, now: float) -> "tuple[array[float], int]":
        """A window's hits, and how many at their end have yet to expire."""
        policy, rate, caller = window
        # With the rate, since a capability may be named like one of the gateway's own policies.
        key = (policy, rate.count, rate.seconds, caller)
        if caller is None:
            hits = self._shared.setdefault(key, array("d"))
        elif key in self._by_caller:
            hits = self._by_caller[key]
            self._by_caller.move_to_end(key)
        else:
            if len(self._by_caller) >= self._capacity:
                self._by_caller.popitem(last=False)
            hits = self._by_caller[key] = array("d")
        used = len(hits) - bisect_right(hits, now)
        if used * 2 < len(hits):  # Trimming in bulk keeps a long window cheap.
            del hits[: len(hits) - used]
        return hits, used


class MemoryStore:
    """Expiring values. Past `capacity` bytes, the oldest go first."""

    _OVERHEAD = 300  # Roughly what an entry costs beyond its value.

    def __init__(self, capacity: int = 32 * 1024 * 1024) -> None:
        self._capacity = capacity
        self._size = 0
        self._entries: OrderedDict[str, tuple[bytes, float]] = OrderedDict()
        self._permanent: dict[str, bytes] = {}

    async def get(self, key: str) -> bytes | None:
        return _if_live(self._entries.get(key))

    async def set(self, key: str, value: bytes, seconds: float) -> None:
        self._remove(key)
        self._entries[key] = (value, time.monotonic() + seconds)
        self._size += len(value) + self._OVERHEAD
        while self._entries:
            oldest = next(iter(self._entries))
            if self._size <= self._capacity and _if_live(self._entries[oldest]) is not None:
                break
            self._remove(oldest)

    async def setdefault(self, key: str, value: bytes) -> bytes:
        return self._permanent.setdefault(key, value)

    async def pop(self, key: str) -> bytes | None:
        return _if_live(self._remove(key))

    def _remove(self, key: str) -> tuple[bytes, float] | None:
        if entry := self._entries.pop(key, None):
            self._size -= len(entry[0]) + self._OVERHEAD
        return entry


def _if_live(entry: tuple[bytes, float] | None) -> bytes | None:
    return entry[0] if entry and entry[1] > time.monotonic() else None
