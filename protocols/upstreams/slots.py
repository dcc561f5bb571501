"""Bound the calls that run at once on one upstream, and share them fairly between callers."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fanlight.capabilities import Busy, Caller

MOST_COMMANDS = 64
MOST_REQUESTS = 400
# Starting a command holds the event loop for a moment, so one caller's starts are spread out.
COMMAND_GAP_SECONDS = 0.015


class Slots:
    """A semaphore of which a caller may hold a quarter of what the other callers leave.

    Each busy caller therefore gets fewer slots than the one before it, and some stay free for a
    newcomer. A slot that comes free goes to the waiting caller who holds the fewest.
    """

    def __init__(self, upstream: str, size: int, gap: float = 0) -> None:
        """Take the `size`, and the least `gap` between the starts of one caller's calls."""
        self._upstream, self._free, self._gap = upstream, size, gap
        self._next_start: dict[str, float] = {}
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Event]] = {}

    @asynccontextmanager
    async def take(self, caller: Caller, seconds: float) -> AsyncIterator[None]:
        """Hold a slot for the length of a block. Raise `Busy` if none comes free in `seconds`."""
        granted = asyncio.Event()
        self._waiting.setdefault(caller.id, deque()).append(granted)
        self._grant()
        try:
            await self._wait(granted, seconds)
            await self._keep_gap(caller.id)
            yield
        finally:
            if granted.is_set():
                self._release(caller.id)
            else:
                self._leave_queue(caller.id, granted)

    async def _wait(self, granted: asyncio.Event, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await granted.wait()
        except TimeoutError:
            raise Busy(
                f"The call did not run: it waited {seconds:g} s behind other calls to "
                f"{self._upstream}. Make fewer at once, or try again in 1 s.",
                retry_after=1,
            ) from None

    async def _keep_gap(self, caller: str) -> None:
        now = time.monotonic()
        start = max(self._next_start.get(caller, now), now)
        self._next_start[caller] = start + self._gap
        if start > now:
            await asyncio.sleep(start - now)

    def _grant(self) -> None:
        while self._waiting:
            caller = min(self._waiting, key=self._held.__getitem__)
            if 3 * self._held[caller] >= self._free:
                return
            granted = self._waiting[caller][0]
            self._leave_queue(caller, granted)
            self._held[caller] += 1
            self._free -= 1
            granted.set()

    def _release(self, caller: str) -> None:
        self._free += 1
        self._held[caller] -= 1
        if not self._held[caller]:
            del self._held[caller]
            self._next_start.pop(caller, None)
        self._grant()

    def _leave_queue(self, caller: str, granted: asyncio.Event) -> None:
        self._waiting[caller].remove(granted)
        if not self._waiting[caller]:
            del self._waiting[caller]
