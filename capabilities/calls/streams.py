"""The streams that stay open with no call behind them: bounded, and ended by a drain."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..definition.standard_failures import Busy
from .callers import Caller

MOST_STREAMS, MOST_FOR_A_CALLER = 1024, 16


class Streams:
    """Counts one process's open streams."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()
        self._draining = False

    def check_room(self, caller: Caller) -> None:
        if self._draining:
            raise Busy("This replica is shutting down. Open the stream again.", retry_after=1)
        if self._open[caller.id] >= MOST_FOR_A_CALLER:
            raise Busy(f"You have {MOST_FOR_A_CALLER} streams open. Close one.", retry_after=5)
        if self._open.total() >= MOST_STREAMS:
            raise Busy("Too many streams are open. Try again later.", retry_after=30)

    @contextmanager
    def hold(self, caller: Caller) -> Iterator[None]:
        self.check_room(caller)
        self._open[caller.id] += 1
        try:
            yield
        finally:
            self._open[caller.id] -= 1
            if not self._open[caller.id]:
                del self._open[caller.id]

    async def go_on(self, seconds: float) -> bool:
        """Wait, and then say whether a stream may stay open."""
        await asyncio.sleep(seconds)
        return not self._draining

    def drain(self) -> None:
        """Tell every open stream to end. It is safe to call from a signal handler."""
        self._draining = True
