"""What any protocol can do with a task: get, list or follow it, answer it, or cancel it."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace

from ..calls.callers import Caller
from ..calls.context import Context
from ..calls.dispatch import Dispatcher
from ..calls.questions import NO
from ..calls.streams import Streams
from ..definition.standard_failures import Busy, RateLimited
from .background import BackgroundCall
from .listing import TaskPage, TaskQuery
from .runner import POLL_SECONDS, Runner
from .store import TaskStore
from .task import Message, Task, TaskCall, TaskNotCancelable, TaskNotFound, now

_KEPT_REPLIES = 40


class Tasks:
    """Starts, finds and cancels tasks, each for its owner alone, on whichever replica is asked.

    Answering and cancelling are shielded: a disconnect between claiming a task and moving it on
    would leave one that nobody can move.
    """

    def __init__(self, dispatcher: Dispatcher, store: TaskStore, streams: Streams) -> None:
        self.runner = Runner(dispatcher, store)
        self.store, self._registry = store, dispatcher.registry
        self._approvals, self._streams = dispatcher.approvals, streams
        self._suspensions = dispatcher.suspensions

    async def get(self, task_id: str, caller: Caller) -> Task:
        task = await self.store.load(task_id)
        if task is None or not self._is_for(task, caller):
            raise TaskNotFound
        return task

    async def page(self, query: TaskQuery, caller: Caller) -> TaskPage:
        owner = _owner_of(caller)
        owned = await self.store.owned_by(owner) if owner else []
        return query.page_of([task for task in owned if self._is_for(task, caller)])

    def follow(self, task: Task, caller: Caller) -> AsyncGenerator[Task]:
        """Yield the task whenever its progress changes, and once more when it stops."""
        self._streams.check_room(caller)
        return self._poll(task, caller)

    async def answer(
        self, asked: Task, said: list[Message], context: Context, *, is_yes: bool
    ) -> BackgroundCall | None:
        """Repeat the call that a task asked about, with the answer. None if it is not waiting.

        `is_yes` answers an approval, and `context.input_responses` any other question.
        """

        async def move_on() -> BackgroundCall | None:
            if (call := asked.pending) is None or not await self.store.claim(asked):
                return None
            history = [*asked.history, *said]
            del history[1:-_KEPT_REPLIES]
            scopes = sorted({*asked.scopes, *context.caller.scopes})
            task = asked.become("working", history=history, scopes=scopes)
            if call.approval_token and not is_yes:
                call = replace(call, approval_token=f"{NO}{call.approval_token}")
            try:
                return await self.runner.start(task, call, context)
            except RateLimited:
                # Limits come before approval, so the token is unspent and the question stands.
                with suppress(Busy):
                    await self.store.save(asked, context.caller)
                raise

        self.runner.check_room(context.caller)
        return await asyncio.shield(move_on())

    async def cancel(self, task_id: str, caller: Caller) -> Task:
        task = await self.get(task_id, caller)
        if task.is_over:
            raise TaskNotCancelable(f"The task is {task.state} already.")
        if not task.cancelable:
            raise TaskNotCancelable("This call may change things, so it runs to its end.")
        return await asyncio.shield(self._cancel(task, caller))

    def _is_for(self, task: Task, caller: Caller) -> bool:
        """Return whether a caller may see a task. One person's tokens can differ in scopes."""
        if task.owner is None:
            return True
        if task.owner != _owner_of(caller):
            return False
        if caller.holds(task.scopes):
            return True
        # A program may have used any of the scopes that it began with.
        capability = self._registry.find(task.capability, Context(caller, "task"))
        return capability is not None and not capability.contract.runs_programs

    async def _cancel(self, task: Task, caller: Caller) -> Task:
        if not await self.store.claim(task):
            raise TaskNotCancelable("The task has just moved on. Get it to see its state.")
        await self.store.save(canceled := task.become("canceled"), caller)
        if (call := task.pending) and call.approval_token:
            await self._approvals.withdraw(call.capability, call.input, caller, call.approval_token)
        if call and call.input_token:
            await self._suspensions.withdraw(call.input_token, call.capability, caller)
        return canceled

    async def _poll(self, task: Task, caller: Caller) -> AsyncGenerator[Task]:
        with self._streams.hold(caller):
            while task.state == "working":
                if not await self._streams.go_on(POLL_SECONDS):
                    raise Busy("This replica is shutting down. Subscribe again.", retry_after=1)
                earlier, task = task, await self.get(task.id, caller)
                if task.state == "working" and task.progress not in (None, earlier.progress):
                    yield task
        yield task


def new_task(call: TaskCall, caller: Caller) -> Task:
    owner, scopes = _owner_of(caller), sorted(caller.scopes)
    return Task(owner=owner, scopes=scopes, capability=call.capability[:128], created=now())


def _owner_of(caller: Caller) -> str | None:
    # Anonymous callers share addresses and change them, so an address proves nothing.
    return caller.id if caller.authenticated else None
