"""Run a task's call, within its request or in the background, and record how it ends."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ..calls.callers import Caller
from ..calls.context import Context
from ..calls.dispatch import Dispatcher
from ..calls.events import Call, Listener, Tracker
from ..definition.failure import Failure
from ..definition.rates import Quota
from ..definition.standard_failures import ApprovalRequired, Busy, RateLimited, TimedOut, TooLarge
from .store import TaskStore
from .task import Task, TaskCall

MOST_RUNNING = 256
POLL_SECONDS = 0.25
_GRACE_SECONDS = 30


class Wording(Protocol):
    """A protocol's own words for what became of a task's call."""

    def complete(self, task: Task, call: TaskCall, output: Any) -> Task: ...

    def ask_to_confirm(self, task: Task, call: TaskCall, required: ApprovalRequired) -> Task: ...


@dataclass(frozen=True, slots=True)
class BackgroundCall:
    """A call that goes on whether or not anyone waits for it."""

    task: Task
    """The task as it was when the call began."""
    end: "asyncio.Future[Task]"
    is_stored: bool
    """Whether other requests can find it working."""

    async def wait(self) -> Task:
        return await asyncio.shield(self.end)


class _Admission(Listener):
    """Passes the limits' verdict on to a request, which hears no more of a background call."""

    def __init__(self, request: Context) -> None:
        self.passed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._request = request

    def on_limit(self, call: Call, quotas: Sequence[Quota], refusal: RateLimited | None) -> None:
        for listener in self._request.listeners:
            listener.on_limit(call, quotas, refusal)
        if refusal is None:
            self.passed.set_result(None)


class Runner:
    """Makes tasks' calls. A failed call makes a failed task; only a limit's refusal is raised."""

    def __init__(self, dispatcher: Dispatcher, store: TaskStore) -> None:
        self._dispatcher = dispatcher
        self._store = store
        self._running: set[asyncio.Task[Task]] = set()
        self._retrying: set[asyncio.Task[None]] = set()

    async def run(self, task: Task, call: TaskCall, context: Context, wording: Wording) -> Task:
        """Make the call now. Nobody has the task's id before it ends, so it is stored only once."""
        return await self._record(await self._attempt(task, call, context, wording), context.caller)

    def check_room(self) -> None:
        if len(self._running) >= MOST_RUNNING:
            raise Busy("Too many tasks are running. Try again shortly.", retry_after=1)

    async def start(
        self, task: Task, call: TaskCall, context: Context, wording: Wording
    ) -> BackgroundCall:
        """Begin the call, and return once it is past its rate limits and its task is stored."""
        task, admission = self._working(task, call, context), _Admission(context)
        token = call.approval_token or context.approval_token
        own = replace(context, approval_token=token, listeners=(admission,))
        attempt = asyncio.create_task(self._attempt(task, call, own, wording))
        stored: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        end = asyncio.create_task(self._supervise(task, attempt, own.caller, admission, stored))
        self._running.add(end)
        end.add_done_callback(self._running.discard)
        await asyncio.wait([stored, end], return_when=asyncio.FIRST_COMPLETED)
        if end.done():
            end.result()
        return BackgroundCall(task, end, stored.done() and stored.result())

    async def skip(self, task: Task, failure: Failure, caller: Caller) -> BackgroundCall:
        """End a task without making its call."""
        end: asyncio.Future[Task] = asyncio.get_running_loop().create_future()
        end.set_result(await self._record(task.fail(failure), caller))
        return BackgroundCall(task, end, is_stored=False)

    async def drain(self) -> None:
        """Give running calls one handler timeout to finish, then record the rest as failed."""
        if self._running:
            await asyncio.wait(self._running, timeout=self._dispatcher.timeout)
        for end in self._running:
            end.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        for retrying in self._retrying:
            retrying.cancel()

    def _working(self, task: Task, call: TaskCall, context: Context) -> Task:
        if (capability := self._dispatcher.registry.find(call.capability, context)) is None:
            return task
        contract = capability.contract
        seconds = (contract.timeout or self._dispatcher.timeout) + _GRACE_SECONDS
        # An approver may wait for a person, and has no time limit.
        deadline = time.time() + seconds if contract.approval is None else None
        return task.become("working", cancelable=contract.interruptible, deadline=deadline)

    async def _supervise(
        self,
        task: Task,
        attempt: "asyncio.Task[Task]",
        caller: Caller,
        admission: _Admission,
        stored: "asyncio.Future[bool]",
    ) -> Task:
        try:
            # The response's status cannot be sent before the limits have decided.
            await asyncio.wait([attempt, admission.passed], return_when=asyncio.FIRST_COMPLETED)
            if attempt.done():
                return await self._record(attempt.result(), caller)
            stored.set_result(await self._save(task, caller))
            if not stored.result():
                return await self._record(await attempt, caller)
            ended = await (self._race_with_cancel(task, attempt) if task.cancelable else attempt)
            return await self._record(ended, caller, retry=True)
        except asyncio.CancelledError:
            stopped = "The gateway shut down during this call. It may or may not have taken effect."
            return await self._record(task.fail(TimedOut(stopped)), caller)
        finally:
            if attempt.cancel():
                # The handler's clean-up may need services that close after the drain.
                await asyncio.wait([attempt], timeout=1)

    async def _race_with_cancel(self, task: Task, attempt: "asyncio.Task[Task]") -> Task:
        while True:
            await asyncio.wait([attempt], timeout=POLL_SECONDS)
            if attempt.done():
                break
            with suppress(Busy):
                seen = await self._store.load(task.id)
                if seen and seen.state == "canceled":
                    return seen
        with suppress(Busy):
            # A store that has lost the task as well as its ticket was wiped, not asked to cancel.
            if not await self._store.claim(task) and await self._store.load(task.id):
                return task.become("canceled")
        return attempt.result()

    async def _attempt(
        self, task: Task, call: TaskCall, context: Context, wording: Wording
    ) -> Task:
        tracker = Tracker()
        tracked = replace(context, listeners=(*context.listeners, tracker))
        try:
            output = await self._dispatcher.call(call.capability, call.input, tracked)
        except ApprovalRequired as required:
            return wording.ask_to_confirm(task, call, required)
        except Failure as failure:
            if tracker.refusals:
                raise
            return task.fail(failure)
        return wording.complete(task, call, output)

    async def _record(self, task: Task, caller: Caller, *, retry: bool = False) -> Task:
        """Store a task. If that fails, a result is still sent, but a question becomes a failure."""
        try:
            await self._store.save(task, caller)
            return task
        except (Busy, TooLarge) as refusal:
            if not task.is_over:
                task = task.fail(refusal)
        if retry:
            retrying = asyncio.create_task(self._save_later(task, caller))
            self._retrying.add(retrying)
            retrying.add_done_callback(self._retrying.discard)
        return task

    async def _save_later(self, task: Task, caller: Caller) -> None:
        """Keep trying to store an outcome, which a caller who polls has no other way to get."""
        for _ in range(_GRACE_SECONDS * 2):
            await asyncio.sleep(0.5)
            if await self._save(task, caller):
                return

    async def _save(self, task: Task, caller: Caller) -> bool:
        try:
            await self._store.save(task, caller)
        except (Busy, TooLarge):
            return False
        return True
