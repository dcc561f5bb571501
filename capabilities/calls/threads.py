"""Threads for blocking work, shared out so that no caller or job can hold them all."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar
from weakref import WeakValueDictionary

from .callers import OPERATOR, Caller

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])


def cpu_bound(handler: F) -> F:
    """Mark a sync handler that computes and never waits, so that it runs on `Threads.for_cpu`."""
    vars(handler)["is_cpu_bound"] = True
    return handler


def quick_if(test: Callable[..., bool]) -> Callable[[F], F]:
    """Run a `cpu_bound` handler on the event loop whenever `test` holds for its arguments.

    A short `read` is served a third more often than through a thread.
    """

    def mark(handler: F) -> F:
        vars(handler)["quick_if"] = test
        return cpu_bound(handler)

    return mark


class Threads:
    """A thread pool in which each caller, and each named job, has a bounded share.

    Work waits on the event loop until it has a thread, so cancelling it there means that it never
    runs. Work that has started cannot be stopped, and counts against its shares until it ends.
    """

    def __init__(self, size: int, *, per_caller: int, per_job: int) -> None:
        self._pool = ThreadPoolExecutor(size, thread_name_prefix="fanlight")
        self._free = asyncio.Semaphore(size)
        self._per_caller, self._per_job = per_caller, per_job
        # A share exists only while something holds it or waits for it.
        self._callers: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._jobs: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @classmethod
    def for_waiting(cls) -> "Threads":
        """Make a pool for work that may block on a network or a disk."""
        return cls(120, per_caller=20, per_job=40)

    @classmethod
    def for_cpu(cls) -> "Threads":
        """Make a small pool for work that holds the GIL, where more threads would not help."""
        return cls(4, per_caller=1, per_job=4)

    @property
    def is_exhausted(self) -> bool:
        """Return whether some job would have to wait for a thread, whoever called it."""
        return self._free.locked() or any(share.locked() for share in self._jobs.values())

    async def start(
        self, work: Callable[[], T], caller: Caller, job: str = ""
    ) -> "asyncio.Future[T]":
        """Wait for a thread, start the work on it, and return its future result."""
        shares = [_share(self._jobs, job, self._per_job), self._free]
        if caller is not OPERATOR:
            shares.insert(0, _share(self._callers, caller.id, self._per_caller))
        with ExitStack() as waiting:
            for share in shares:
                await share.acquire()
                waiting.callback(share.release)
            result = asyncio.get_running_loop().run_in_executor(self._pool, work)
            held = waiting.pop_all()
        result.add_done_callback(lambda _: held.close())
        return asyncio.shield(result)

    async def run(self, work: Callable[[], T], caller: Caller) -> T:
        return await (await self.start(work, caller))


def _share(
    shares: WeakValueDictionary[Hashable, asyncio.Semaphore], key: Hashable, size: int
) -> asyncio.Semaphore:
    return shares.get(key) or shares.setdefault(key, asyncio.Semaphore(size))
