"""The limiter and the store for one process, both bounded in size."""

import math
import time
from array import array
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Sequence

from fanlight.capabilities.rates import Quota, Verdict, Window


class MemoryLimiter:
    """Moving windows that forget the longest-idle caller past `capacity`.

    The memory storage in `limits` has no such bound, and cannot take from several windows at once.
    """

    def __init__(self, capacity: int = 50_000, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = capacity
        self._clock = clock
        # Each array holds the times at which a window's hits expire, in order.
        self._by_caller: OrderedDict[tuple[str, str], array[float]] = OrderedDict()
        # Kept apart, so that a flood of addresses cannot evict a window that guards them all.
        self._shared: dict[str, array[float]] = {}

    def __len__(self) -> int:
        return len(self._by_caller)

    async def take(self, windows: Sequence[Window], cost: int = 1) -> Verdict:
        now = self._clock()
        states = []
        allowed = True
        for window in windows:
            hits = self._hits(window)
            expired = bisect_right(hits, now)
            if expired * 2 > len(hits):  # Trimming in bulk keeps a long window cheap.
                del hits[:expired]
                expired = 0
            allowed &= len(hits) - expired + cost <= window.rate.count
            states.append((window, hits, expired))

        quotas = []
        for window, hits, expired in states:
            if allowed:
                hits.extend([now + window.rate.seconds] * cost)
            used = len(hits) - expired
            reset = min(math.ceil(hits[expired] - now), window.rate.seconds) if used else 0
            quotas.append(Quota(window, window.rate.count - used, reset))
        return Verdict(allowed, quotas)

    def _hits(self, window: Window) -> "array[float]":
        if window.caller is None:
            return self._shared.setdefault(window.policy, array("d"))
        key = (window.policy, window.caller)
        if key in self._by_caller:
            self._by_caller.move_to_end(key)
        else:
            if len(self._by_caller) >= self._capacity:
                self._by_caller.popitem(last=False)
            self._by_caller[key] = array("d")
        return self._by_caller[key]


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
