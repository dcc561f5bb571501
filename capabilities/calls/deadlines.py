"""Timeouts for calls, most of which end sooner than a timer of their own is worth."""

import asyncio

_BRIEF_SECONDS = 0.05


class Deadlines:
    """Starts a timeout's timer only once its call has lasted a moment. It still fires on time."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._unstarted: dict[asyncio.Timeout, float] = {}
        self._is_on = False

    def after(self, seconds: float) -> asyncio.Timeout:
        """A timeout to enter at once, and to `forget` afterwards."""
        if seconds <= _BRIEF_SECONDS or asyncio.get_running_loop() is not self._loop:
            return asyncio.timeout(seconds)
        timeout = asyncio.timeout_at(None)
        self._unstarted[timeout] = self._loop.time() + seconds
        if not self._is_on:
            self._is_on = True
            self._loop.call_later(_BRIEF_SECONDS, self._start_all)
        return timeout

    def forget(self, timeout: asyncio.Timeout) -> None:
        self._unstarted.pop(timeout, None)

    def _start_all(self) -> None:
        unstarted, self._unstarted, self._is_on = self._unstarted, {}, False
        for timeout, due in unstarted.items():
            timeout.reschedule(due)
