"""Share the event loop out among callers, so that one's burst cannot stall another."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

_RECENT_SECONDS = 2
_SLOW_SECONDS, _LONGEST_PAUSE_SECONDS = 0.003, 0.05


@dataclass(slots=True)
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_turn: float = math.inf
    """The thread's CPU time when `wait` last returned."""


class FairQueue:
    """Runs each caller's pieces of work one at a time, with other callers served in between."""

    def __init__(self) -> None:
        self._queues: LRUCache[str, _Queue] = LRUCache(10_000)

    async def wait(self, caller: str) -> None:
        """Wait for a turn. If the one before it was slow, leave the loop free for as long again.

        Another caller's request needs several turns, and must not meet slow work in each.
        """
        queue = self._queue_of(caller)
        is_behind = queue.lock.locked()
        async with self.take(caller):
            spent = time.thread_time() - queue.last_turn
            if is_behind and spent > _SLOW_SECONDS:
                await asyncio.sleep(min(spent, _LONGEST_PAUSE_SECONDS))
            queue.last_turn = time.thread_time()

    @asynccontextmanager
    async def take(self, caller: str) -> AsyncIterator[None]:
        """Run a block when the caller's earlier ones have run."""
        async with self._queue_of(caller).lock:
            await asyncio.sleep(0)
            yield

    def _queue_of(self, caller: str) -> _Queue:
        return self._queues.get(caller) or self._queues.setdefault(caller, _Queue())


class RecentCallers:
    """Tells whether anyone else has called in the last moments."""

    def __init__(self) -> None:
        self._latest = ""
        self._latest_at = self._other_at = float("-inf")

    def arrive(self, caller: str) -> None:
        if caller != self._latest:
            self._latest, self._other_at = caller, self._latest_at
        self._latest_at = time.monotonic()

    def besides(self, caller: str) -> bool:
        seen = self._other_at if caller == self._latest else self._latest_at
        return time.monotonic() - seen < _RECENT_SECONDS
