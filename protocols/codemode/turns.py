"""Keep one caller's programs from holding the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

# A timer cannot wait for less.
_SHORTEST_REST = 0.001


class Turns:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, caller: str) -> AsyncIterator[None]:
        """Do one piece of a caller's work, then leave the loop to others for as long as it took."""
        async with self._locks.setdefault(caller, asyncio.Lock()):
            started = time.thread_time()
            try:
                yield
            finally:
                spent = time.thread_time() - started
                await asyncio.sleep(spent if spent > _SHORTEST_REST else 0)
