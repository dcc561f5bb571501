"""A call that goes on whether or not anyone waits for it."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from ..calls.context import Context
from ..calls.events import CallState, Listener
from ..calls.progress import Progress
from ..definition.rates import Quota
from ..definition.standard_failures import RateLimited
from .task import Task, now

_UNREAD_REPORTS = 64


class BackgroundCall(Listener):
    """Hears the call for the request that began it, which may be long gone."""

    def __init__(self, task: Task, request: Context) -> None:
        self.task = self.latest = task
        """As it was when the call began, and as it was at the last report."""
        self.is_stored = False
        """Whether other requests can find it."""
        loop = asyncio.get_running_loop()
        self.admitted: asyncio.Future[None] = loop.create_future()
        self.end: asyncio.Future[Task] = loop.create_future()
        self._request = request
        self._reports: deque[Task] = deque(maxlen=_UNREAD_REPORTS)
        self._unread_text = ""
        self._changed = asyncio.Event()

    def on_limit(
        self, call: CallState, quotas: Sequence[Quota], refusal: RateLimited | None
    ) -> None:
        for listener in self._request.listeners:
            listener.on_limit(call, quotas, refusal)
        if refusal is None and not call.is_inner:
            self.admitted.set_result(None)

    def on_progress(self, call: CallState, progress: Progress) -> None:
        self.latest = replace(self.task, updated=now(), progress=progress)
        self._reports.append(self.latest)
        self._changed.set()

    def on_text(self, call: CallState, text: str) -> None:
        self._unread_text += text
        self._changed.set()

    async def wait(self) -> Task:
        return await asyncio.shield(self.end)

    async def follow(self) -> AsyncGenerator[Task | str]:
        """Yield the task as it makes progress, any text that it writes, and its end."""
        self.end.add_done_callback(lambda _: self._changed.set())
        while self._reports or self._unread_text or not self.end.done():
            if self._reports:
                yield self._reports.popleft()
            elif text := self._unread_text:
                self._unread_text = ""
                yield text
            else:
                self._changed.clear()
                await self._changed.wait()
        yield self.end.result()
