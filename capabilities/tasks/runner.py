"""Run a task's call, within its request or in the background, and record how it ends."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..calls.callers import Caller
from ..calls.context import Context
from ..calls.dispatch import Dispatcher
from ..calls.events import Tracker
from ..definition.failure import Failure
from ..definition.standard_failures import ApprovalRequired, Busy, InputRequired, TimedOut, TooLarge
from .background import BackgroundCall
from .store import LEASE_SECONDS, TaskStore
from .task import Task, TaskCall

MOST_RUNNING, MOST_FOR_A_CALLER = 256, 64
POLL_SECONDS = 0.25
_PULSE_SECONDS = LEASE_SECONDS / 5
_GRACE_SECONDS = 30


class Runner:
    """Makes tasks' calls. A failed call makes a failed task; only a limit's refusal is raised."""

    def __init__(self, dispatcher: Dispatcher, store: TaskStore) -> None:
        self._dispatcher = dispatcher
        self._store = store
        self._running: dict[asyncio.Future[Task], str] = {}
        """Each one's caller."""
        self._retrying: set[asyncio.Task[None]] = set()

    async def run(self, task: Task, call: TaskCall, context: Context) -> Task:
        """Make the call now. Nobody has the task's id before it ends, so it is stored only once."""
        ended, _ = await self._record(await self._attempt(task, call, context), context.caller)
        return ended

    def check_room(self, caller: Caller) -> None:
        if len(self._running) >= MOST_RUNNING:
            raise Busy("Too many tasks are running. Try again shortly.", retry_after=1)
        if list(self._running.values()).count(caller.id) >= MOST_FOR_A_CALLER:
            raise Busy("Too many of your tasks are running. Wait for one.", retry_after=1)

    async def start(self, task: Task, call: TaskCall, context: Context) -> BackgroundCall:
        """Begin the call, and return once it is past its rate limits and its task is stored."""
        run = BackgroundCall(self._working(task, call, context), context)
        token = call.approval_token or context.approval_token
        own = replace(context, approval_token=token, listeners=(run,))
        own.input_token = call.input_token or context.input_token
        attempt = asyncio.create_task(self._attempt(run.task, call, own))
        begun: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        run.end = asyncio.create_task(self._supervise(run, attempt, own.caller, begun))
        self._running[run.end] = own.caller.id
        run.end.add_done_callback(self._running.pop)
        await asyncio.wait([begun, run.end], return_when=asyncio.FIRST_COMPLETED)
        if run.end.done():
            run.end.result()
        return run

    async def skip(self, task: Task, failure: Failure, context: Context) -> BackgroundCall:
        """End a task without making its call."""
        run = BackgroundCall(task, context)
        ended, run.is_stored = await self._record(task.fail(failure), context.caller)
        run.end.set_result(ended)
        return run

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
        # An approver may wait for a person, for as long as a task is kept.
        waiting = 0 if contract.approval is None else self._store.seconds
        deadline = time.time() + waiting + self._dispatcher.seconds_for(contract) + _GRACE_SECONDS
        return task.become(
            "working", cancelable=contract.interruptible, deadline=deadline, pulses=True
        )

    async def _supervise(
        self,
        run: BackgroundCall,
        attempt: "asyncio.Task[Task]",
        caller: Caller,
        begun: "asyncio.Future[None]",
    ) -> Task:
        try:
            # The response's status cannot be sent before the limits have decided.
            either: list[asyncio.Future[Any]] = [attempt, run.admitted]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not attempt.done():
                run.is_stored = await self._save(run.task, caller)
                begun.set_result(None)
            if run.is_stored:
                ended = await self._watch(run, attempt, caller)
                return (await self._record(ended, caller, retry=True))[0]
            ended, run.is_stored = await self._record(await attempt, caller)
            return ended
        except asyncio.CancelledError:
            stopped = "The gateway shut down during this call. It may or may not have taken effect."
            return (await self._record(run.task.fail(TimedOut(stopped)), caller))[0]
        finally:
            if attempt.cancel():
                # The handler's clean-up may need services that close after the drain.
                await asyncio.wait([attempt], timeout=1)

    async def _watch(
        self, run: BackgroundCall, attempt: "asyncio.Task[Task]", caller: Caller
    ) -> Task:
        """Keep up the task's pulse until its call ends, or is cancelled from any replica."""
        task, told, told_at = run.task, run.task, time.monotonic()
        while not (await asyncio.wait([attempt], timeout=POLL_SECONDS))[0]:
            with suppress(Busy):
                if run.latest is not told or time.monotonic() > told_at + _PULSE_SECONDS:
                    await self._store.pulse(latest := run.latest, caller)
                    told, told_at = latest, time.monotonic()
                seen = await self._store.load(task.id) if task.cancelable else None
                if seen and seen.state == "canceled":
                    return seen
        with suppress(Busy):
            # A store that has lost the task as well as its ticket was wiped, not asked to cancel.
            is_taken = task.cancelable and not await self._store.claim(task)
            if is_taken and await self._store.load(task.id):
                return task.become("canceled")
        return attempt.result()

    async def _attempt(self, task: Task, call: TaskCall, context: Context) -> Task:
        tracker = Tracker()
        tracked = replace(context, listeners=(*context.listeners, tracker))
        try:
            output = await self._dispatcher.call(call.capability, call.input, tracked)
        except Failure as failure:
            if tracker.refusals:
                raise
            if isinstance(failure, ApprovalRequired) and call.can_ask:
                return task.ask(call, failure)
            if isinstance(failure, InputRequired):
                return task.ask_for_input(call, failure)
            return task.fail(failure)
        return task.complete(call, output)

    async def _record(
        self, task: Task, caller: Caller, *, retry: bool = False
    ) -> tuple[Task, bool]:
        """Store a task. If that fails, a result is still sent, but a question becomes a failure."""
        try:
            await self._store.save(task, caller)
            return task, True
        except (Busy, TooLarge) as refusal:
            if not task.is_over:
                task = task.fail(refusal)
        if retry:
            retrying = asyncio.create_task(self._save_later(task, caller))
            self._retrying.add(retrying)
            retrying.add_done_callback(self._retrying.discard)
        return task, False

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
