"""Share the event loop out among callers, so that one's burst cannot stall another."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..definition.standard_failures import RateLimited

_COMPANY_SECONDS = 2
# Shorter work than this holds nobody up, so no pause follows it.
_STALL_SECONDS = 0.004
_LOOK_SECONDS, _LONGEST_WAIT_SECONDS = 0.1, 5


@dataclass(slots=True)
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rests_until: float = 0


class Turns:
    """Runs each caller's pieces of work one at a time, with other callers served in between."""

    def __init__(self, rest: float = 0) -> None:
        """After a piece that stalled the loop, the caller waits `rest` times as long as it took."""
        self._rest = rest
        self._queues: LRUCache[str, _Queue] = LRUCache(10_000)

    async def wait(self, caller: str) -> None:
        async with self.take(caller):
            pass

    @asynccontextmanager
    async def take(self, caller: str, company: "Company | None" = None) -> AsyncIterator[None]:
        """Run a block that never awaits. With `company`, a caller who is alone need not rest."""
        queue = self._queues.get(caller) or self._queues.setdefault(caller, _Queue())
        async with queue.lock:
            await asyncio.sleep(0)
            while (left := queue.rests_until - time.monotonic()) > 0:
                if company and not company.besides(caller):
                    break
                if left > _LONGEST_WAIT_SECONDS:
                    raise _too_costly(math.ceil(left))
                await asyncio.sleep(min(left, _LOOK_SECONDS))
            started = time.thread_time()
            try:
                yield
            finally:
                if (spent := time.thread_time() - started) > _STALL_SECONDS:
                    queue.rests_until = time.monotonic() + spent * self._rest


def _too_costly(seconds: int) -> RateLimited:
    message = "Your large requests are holding up other callers. Send smaller ones, or try again"
    return RateLimited(f"{message} in {seconds} s.", retry_after=seconds)


class Company:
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
        return time.monotonic() - seen < _COMPANY_SECONDS
