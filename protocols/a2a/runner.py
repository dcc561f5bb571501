"""Runs a task's call, within its request or in the background, and records how it ends."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlight.capabilities import (
    ApprovalRequired,
    Busy,
    Caller,
    Context,
    Failure,
    TimedOut,
    TooLarge,
    UnknownCapability,
)
from fanlight.capabilities.context import Ledger
from fanlight.capabilities.contracts import AnyContract
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.content.questions import ASK, takes_questions

from . import conversation
from .store import TaskStore
from .tasks import Call, Task

MOST_RUNNING = 256
POLL_SECONDS = 0.25
_GRACE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Run:
    """A call in the background. It goes on whether or not anyone waits for it."""

    task: Task
    """The task as it was when the call began."""
    end: "asyncio.Future[Task]"
    is_stored: bool
    """Whether other requests can find it working."""

    async def wait(self) -> Task:
        return await asyncio.shield(self.end)


class Runner:
    """A failed call makes a failed task. Only a rate limit's refusal is raised."""

    def __init__(self, dispatcher: Dispatcher, tasks: TaskStore) -> None:
        self._dispatcher = dispatcher
        self._tasks = tasks
        self._running: set[asyncio.Task[Task]] = set()
        self._retrying: set[asyncio.Task[None]] = set()

    async def run(self, task: Task, call: Call, context: Context) -> Task:
        """Nobody has the task's id before it ends, so one write to the store is enough."""
        return await self._record(await self._attempt(task, call, context), context.caller)

    def check_room(self) -> None:
        if len(self._running) >= MOST_RUNNING:
            raise Busy("Too many tasks are running. Try again shortly.", retry_after=1)

    async def start(self, task: Task, call: Call, context: Context) -> Run:
        """Return once the call is past its rate limits, and its task is stored."""
        capability = self._dispatcher.registry.find(call.capability, context)
        contract = capability.contract if capability else None
        task = self._working(task, contract)
        # A ledger of its own: the end of the request is not the end of this call.
        token = call.approval_token or context.approval_token
        own = replace(context, approval_token=token, ledger=Ledger())
        stored: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        end = asyncio.create_task(self._supervise(task, call, own, contract, stored))
        self._running.add(end)
        end.add_done_callback(self._running.discard)
        either: list[asyncio.Future[bool] | asyncio.Future[Task]] = [stored, end]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        context.ledger.quotas += own.ledger.quotas
        context.ledger.refusals += own.ledger.refusals
        if end.done():
            end.result()
        return Run(task, end, stored.done() and stored.result())

    async def skip(self, task: Task, failure: Failure, caller: Caller) -> Run:
        """End a task without making its call."""
        end: asyncio.Future[Task] = asyncio.get_running_loop().create_future()
        end.set_result(await self._record(task.fail(failure), caller))
        return Run(task, end, is_stored=False)

    async def drain(self) -> None:
        """Give running calls one handler timeout to finish, then record the rest as failed."""
        if self._running:
            await asyncio.wait(self._running, timeout=self._dispatcher.timeout)
        for end in self._running:
            end.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        for retrying in self._retrying:
            retrying.cancel()

    def _working(self, task: Task, contract: AnyContract | None) -> Task:
        if contract is None:
            return task
        seconds = (contract.timeout or self._dispatcher.timeout) + _GRACE_SECONDS
        # An approver may wait for a person, and has no time limit.
        deadline = time.time() + seconds if contract.approval is None else None
        return task.become("working", cancelable=contract.interruptible, deadline=deadline)

    async def _supervise(
        self,
        task: Task,
        call: Call,
        context: Context,
        contract: AnyContract | None,
        stored: "asyncio.Future[bool]",
    ) -> Task:
        attempt = asyncio.create_task(self._attempt(task, call, context))
        caller = context.caller
        try:
            await asyncio.sleep(0)
            # The status line cannot be sent before the limiter's verdict is in the ledger.
            while self._is_limited(contract) and not (context.ledger.quotas or attempt.done()):
                await asyncio.wait([attempt], timeout=0.002)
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

    def _is_limited(self, contract: AnyContract | None) -> bool:
        has_limits = contract is not None and bool(contract.limit or contract.total_limit)
        return has_limits and self._dispatcher.limiter is not None

    async def _race_with_cancel(self, task: Task, attempt: "asyncio.Task[Task]") -> Task:
        while True:
            await asyncio.wait([attempt], timeout=POLL_SECONDS)
            if attempt.done():
                break
            with suppress(Busy):
                seen = await self._tasks.load(task.id)
                if seen and seen.state == "canceled":
                    return seen
        with suppress(Busy):
            # A store that has lost the task as well as its ticket was wiped, not asked to cancel.
            if not await self._tasks.claim(task) and await self._tasks.load(task.id):
                return task.become("canceled")
        return attempt.result()

    async def _attempt(self, task: Task, call: Call, context: Context) -> Task:
        if call.is_question and not self._may_answer(context):
            advice = f"This agent has no docs to answer from. Send {conversation.CALL_FORM}."
            names = [c.name for c in self._dispatcher.registry.visible(context)]
            return task.fail(UnknownCapability(advice, suggestions=names[:10]))
        try:
            output = await self._dispatcher.call(call.capability, call.input, context)
        except ApprovalRequired as required:
            return conversation.ask_to_confirm(task, call, required)
        except Failure as failure:
            if failure in context.ledger.refusals:
                raise
            return task.fail(failure)
        return conversation.complete(task, call, output)

    def _may_answer(self, context: Context) -> bool:
        registry = self._dispatcher.registry
        found = registry.find(ASK, context)
        return takes_questions(found.contract) if found else ASK in registry

    async def _record(self, task: Task, caller: Caller, *, retry: bool = False) -> Task:
        """A result is worth sending even if it cannot be kept. A question is not."""
        try:
            await self._tasks.save(task, caller)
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
        """The store still says "working", and a caller who polls has no other way to the result."""
        for _ in range(_GRACE_SECONDS * 2):
            await asyncio.sleep(0.5)
            if await self._save(task, caller):
                return

    async def _save(self, task: Task, caller: Caller) -> bool:
        try:
            await self._tasks.save(task, caller)
        except (Busy, TooLarge):
            return False
        return True
