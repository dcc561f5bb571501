"""The limiter and the store for one process, both bounded in size."""

import math
import time
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.ports import Share
from fanlight.capabilities.definition.rates import Quota, Verdict, Window

from .shares import Room, holders_of, no_room, room_for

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

    async def give_back(self, windows: Sequence[Window], cost: int) -> None:
        for window in windows:
            hits, used = self._live_hits(window, self._clock())
            del hits[len(hits) - min(cost, used) :]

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
        """Return a window's hits, and how many at their end have yet to expire."""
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


class _Entry(NamedTuple):
    value: bytes
    expiry: float
    room: Room


class MemoryStore:
    """Expiring values, of which each caller may keep a share."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        # For each pool and each holder: its keys in order of expiry, and the bytes that they take.
        self._keys: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
        self._used: Counter[str] = Counter()

    async def get(self, key: str) -> bytes | None:
        return _if_live(self._entries.get(key))

    async def set(self, key: str, value: bytes, seconds: float, share: Share) -> None:
        room = room_for(value, share)
        replaced = self._remove(key)
        if not self._make_room(room, may_drop=share.may_drop):
            if replaced:
                self._add(key, replaced)
            raise no_room(share)
        self._add(key, _Entry(value, time.monotonic() + seconds, room))

    async def pop(self, key: str) -> bytes | None:
        return _if_live(self._remove(key))

    async def keys(self, kind: str, caller: Caller) -> list[str]:
        held = [
            entry for holder in holders_of(kind, caller) for entry in self._keys.get(holder, ())
        ]
        return [key for _, key in sorted(held, reverse=True)]

    def _make_room(self, room: Room, *, may_drop: bool) -> bool:
        while (oldest := self._oldest(room.pool)) and _if_live(self._entries[oldest]) is None:
            self._remove(oldest)
        is_crowded = not may_drop and self._used[room.pool] > room.pool_limit / 2
        holder_limit = room.crowded_limit if is_crowded else room.holder_limit
        for group, limit in (room.holder, holder_limit), (room.pool, room.pool_limit):
            while self._used[group] + room.size > limit and (oldest := self._oldest(group)):
                if not may_drop and _if_live(self._entries[oldest]) is not None:
                    return False
                self._remove(oldest)
        return True

    def _oldest(self, group: str) -> str | None:
        return self._keys[group][0][1] if group in self._keys else None

    def _add(self, key: str, entry: _Entry) -> None:
        self._entries[key] = entry
        for group in entry.room.pool, entry.room.holder:
            insort(self._keys[group], (entry.expiry, key))
            self._used[group] += entry.room.size

    def _remove(self, key: str) -> _Entry | None:
        if entry := self._entries.pop(key, None):
            for group in entry.room.pool, entry.room.holder:
                keys = self._keys[group]
                del keys[bisect_left(keys, (entry.expiry, key))]
                self._used[group] -= entry.room.size
                if not keys:
                    del self._keys[group], self._used[group]
        return entry


def _if_live(entry: _Entry | None) -> bytes | None:
    return entry.value if entry and entry.expiry > time.monotonic() else None
