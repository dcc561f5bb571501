"""Who gets a worker, and when: a bounded queue that no one caller can fill."""

import asyncio
import logging
import math
from collections import Counter, deque
from dataclasses import dataclass

from fanlight.capabilities import Busy

from ..settings import CodeModeSettings
from .process import START_SECONDS, Worker

logger = logging.getLogger("fanlight.sandbox")

# Two workers take turns, so that each builds its next instance while the other runs.
_WARM_WORKERS = 2
# Warming waits a moment, so as not to compete with the server's own start.
_WARM_AFTER_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class _Waiter:
    caller: str
    worker: "asyncio.Future[Worker]"


class Pool:
    """Lends out workers. One caller may hold all but one, and half of the places in the queue."""

    def __init__(self, settings: CodeModeSettings, *, prewarm: bool) -> None:
        self._settings = settings
        self._share = settings.sandbox_workers - 1
        self._workers: set[Worker] = set()
        self._idle: deque[Worker] = deque()
        self._waiting: list[_Waiter] = []
        self._running: Counter[str] = Counter()
        self._is_warm = False
        self._closed = False
        self._warming = None
        if prewarm:
            self._warming = asyncio.get_running_loop().call_later(_WARM_AFTER_SECONDS, self._warm)

    async def acquire(self, caller: str) -> Worker:
        """Wait for a worker, which must then be released. It raises `Busy` if there is no room."""
        if self._idle and self._running[caller] < self._share:
            worker = self._lend(caller)
            if not self._idle:
                self._grow()
            return worker
        self._check_room(caller)
        waiter = _Waiter(caller, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        # Waiting for a first start is not a sign of load.
        started = any(worker.ready for worker in self._workers)
        patience = self._settings.program_wall_seconds + (0 if started else START_SECONDS)
        self._grow()
        try:
            async with asyncio.timeout(patience):
                return await waiter.worker
        except (TimeoutError, asyncio.CancelledError) as error:
            if waiter in self._waiting:
                self._waiting.remove(waiter)
            elif not waiter.worker.cancelled() and not waiter.worker.exception():
                self.release(waiter.worker.result(), caller)
            if isinstance(error, TimeoutError):
                raise self._busy("No sandbox worker came free in time.") from None
            raise

    def release(self, worker: Worker, caller: str) -> None:
        self._running[caller] -= 1
        if not self._running[caller]:
            del self._running[caller]
        if worker.alive:
            self._idle.append(worker)
        self._assign()

    def lent_to(self, caller: str) -> int:
        return self._running[caller]

    async def close(self) -> None:
        self._closed = True
        if self._warming:
            self._warming.cancel()
        self._refuse_all(self._busy("The gateway is shutting down."))
        self._idle.clear()
        for worker in self._workers:
            worker.kill()
        await asyncio.gather(*(worker.life for worker in self._workers))

    def _check_room(self, caller: str) -> None:
        if self._closed:
            raise self._busy("The gateway is shutting down.")
        places = self._settings.sandbox_queue
        held = self._running[caller] + sum(waiter.caller == caller for waiter in self._waiting)
        if held >= self._share + places // 2:
            raise self._busy("Too many of your programs are running or waiting.")
        if self._running.total() + len(self._waiting) >= self._settings.sandbox_workers + places:
            raise self._busy("Every sandbox worker is taken, and the queue is full.")

    def _busy(self, reason: str) -> Busy:
        seconds = math.ceil(self._settings.program_cpu_seconds)
        return Busy(f"{reason} Try again in {seconds} s.", retry_after=seconds)

    def _lend(self, caller: str) -> Worker:
        self._running[caller] += 1
        return self._idle.popleft()

    def _assign(self) -> None:
        """Serve whoever has the fewest programs running, and among those the first to arrive."""
        while self._idle and self._waiting:
            waiter = min(self._waiting, key=lambda waiter: self._running[waiter.caller])
            if self._running[waiter.caller] >= self._share:
                break
            self._waiting.remove(waiter)
            if not waiter.worker.cancelled():
                waiter.worker.set_result(self._lend(waiter.caller))
        if self._waiting:
            self._grow()

    def _warm(self) -> None:
        self._is_warm = True
        self._grow()

    def _grow(self) -> None:
        demand = self._running + Counter(waiter.caller for waiter in self._waiting)
        usable = sum(min(count, self._share) for count in demand.values())
        # A warm pool keeps one worker spare, for the next caller.
        wanted = max(usable + 1, _WARM_WORKERS) if self._is_warm else usable
        while not self._closed and len(self._workers) < min(wanted, self._settings.sandbox_workers):
            try:
                worker = Worker(self._settings, self._add, self._remove)
            except OSError as error:
                self._start_failed(str(error))
                return
            self._workers.add(worker)

    def _add(self, worker: Worker) -> None:
        self._idle.append(worker)
        self._assign()

    def _remove(self, worker: Worker) -> None:
        self._workers.discard(worker)
        if worker in self._idle:
            self._idle.remove(worker)
        if worker.ready:
            self._grow()
        elif not self._closed:
            self._start_failed("it exited, and its output is above")

    def _start_failed(self, reason: str) -> None:
        """Log that a worker did not start. The next program tries again, as a loop would spin."""
        logger.error("A sandbox worker could not start: %s.", reason)
        if not self._workers:
            self._refuse_all(self._busy("The sandbox could not start; the gateway's log says why."))

    def _refuse_all(self, failure: Busy) -> None:
        waiting, self._waiting = self._waiting, []
        for waiter in waiting:
            if not waiter.worker.cancelled():
                waiter.worker.set_exception(failure)
