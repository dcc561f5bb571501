"""Keep one caller's dense data from holding the event loop for more than a sliver of the time."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..definition.standard_failures import RateLimited
from .callers import Caller
from .fair_queue import RecentCallers

LARGE_BYTES = 16 * 1024
"""Data over this size can stall the loop, so it is decoded inside `Stalls.take`."""
HARMLESS_SECONDS = 0.004
"""Work that takes no longer than this is charged to nobody."""

# A caller may stall the loop this long before it has to rest, since a schema's first check is slow.
# Decoding has no such excuse, so there only a key holder has this credit.
_CREDIT_SECONDS = 0.05
_LONGEST_REST_SECONDS = 60
# A key holder can wait out a whole rest. Anyone else is refused if the wait is longer than this.
_ANONYMOUS_WAIT_SECONDS = 5
_POLL_SECONDS = 0.1


@dataclass(slots=True)
class _Account:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rests_until: float = -math.inf


class Stalls:
    """Makes a caller wait after input that was slow to check, since checks cannot be interrupted.

    After a stall, that caller's next large data waits `rest` times as long. A caller who is alone
    holds nobody up, and never waits.
    """

    def __init__(self, rest: float) -> None:
        self.recent_callers = RecentCallers()
        self._rest = rest
        self._accounts: LRUCache[str, _Account] = LRUCache(10_000)

    def charge(self, caller: Caller, started: float, *, has_credit: bool = True) -> None:
        """Count the work done since `started`, which is a `time.thread_time()`."""
        excess = time.thread_time() - started - HARMLESS_SECONDS
        if excess <= 0:
            return
        account, now = self._account_of(caller), time.monotonic()
        credit = _CREDIT_SECONDS * self._rest if has_credit else 0
        end = max(account.rests_until, now - credit) + excess * self._rest
        account.rests_until = min(end, now + _LONGEST_REST_SECONDS)

    @asynccontextmanager
    async def take(self, caller: Caller) -> AsyncIterator[None]:
        """Run a block that never awaits, once its caller has rested, or raise `RateLimited`."""
        patience = _LONGEST_REST_SECONDS if caller.authenticated else _ANONYMOUS_WAIT_SECONDS
        account, deadline = self._account_of(caller), time.monotonic() + patience
        async with account.lock:
            await asyncio.sleep(0)
            while account.rests_until > time.monotonic() and self.recent_callers.besides(caller.id):
                if account.rests_until > deadline:
                    raise _too_costly(math.ceil(account.rests_until - time.monotonic()))
                await asyncio.sleep(min(account.rests_until - time.monotonic(), _POLL_SECONDS))
            if not self.recent_callers.besides(caller.id):
                account.rests_until = -math.inf
            started = time.thread_time()
            try:
                yield
            finally:
                self.charge(caller, started, has_credit=caller.authenticated)
            # Checking the data comes next, so serve those who waited for its decoding first.
            if time.thread_time() - started > HARMLESS_SECONDS:
                await asyncio.sleep(HARMLESS_SECONDS)

    def _account_of(self, caller: Caller) -> _Account:
        return self._accounts.get(caller.id) or self._accounts.setdefault(caller.id, _Account())


def _too_costly(seconds: int) -> RateLimited:
    message = "Your large requests are holding up other callers. Send smaller ones, or try again"
    return RateLimited(f"{message} in {seconds} s.", retry_after=seconds)
