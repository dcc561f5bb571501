"""Timeouts for calls, most of which end sooner than a timer of their own is worth."""

import asyncio

_BRIEF_SECONDS = 0.05


class Deadlines:
    """Starts a deadline's timer only once its call has lasted a moment. It still fires on time."""

    def __init__(self) -> None:
        self.unstarted: set[Deadline] = set()
        self._loop = asyncio.get_running_loop()
        self._is_on = False

    def add(self, deadline: "Deadline") -> None:
        if deadline.seconds <= _BRIEF_SECONDS or deadline.loop is not self._loop:
            deadline.start()
            return
        self.unstarted.add(deadline)
        if not self._is_on:
            self._is_on = True
            self._loop.call_later(_BRIEF_SECONDS, self._start_all)

    def _start_all(self) -> None:
        unstarted, self.unstarted, self._is_on = self.unstarted, set(), False
        for deadline in unstarted:
            deadline.start()


class Deadline:
    """As `asyncio.timeout`: it cancels its block, and then raises `TimeoutError`."""

    def __init__(self, seconds: float, deadlines: Deadlines) -> None:
        self.seconds, self.loop = seconds, asyncio.get_running_loop()
        self.has_expired = False
        self._deadlines, self._due = deadlines, self.loop.time() + seconds
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> None:
        task = asyncio.current_task(self.loop)
        assert task, "a call runs in a task"
        self._task, self._cancelling = task, task.cancelling()
        self._deadlines.add(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._timer is None:
            self._deadlines.unstarted.remove(self)
            return
        self._timer.cancel()
        is_ours = self.has_expired and self._task.uncancel() <= self._cancelling
        if is_ours and kind is asyncio.CancelledError:
            raise TimeoutError from error

    def start(self) -> None:
        self._timer = self.loop.call_at(self._due, self._expire)

    def _expire(self) -> None:
        self.has_expired = True
        self._task.cancel()
