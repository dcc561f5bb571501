"""The A2A operations: send, stream, get, cancel and subscribe."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from fanlight.capabilities import ApprovalDenied, Busy, Context, InvalidInput, RateLimited
from fanlight.capabilities.shapes import encode_json

from . import conversation
from .errors import TaskNotCancelable, TaskNotFound, UnsupportedOperation
from .runner import MOST_RUNNING, POLL_SECONDS, Run, Runner
from .store import TaskStore
from .tasks import Message, Task, new_id

_KEEP_ALIVE_SECONDS = 15
_LARGEST_KEPT_MESSAGE = 16 * 1024

Stream: TypeAlias = tuple[Task, AsyncIterator[Task | None]]
"""A task as it is now; then `None` as a heartbeat, and at last the task as it stops."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Send:
    message: Message
    task_id: str
    context_id: str
    blocking: bool
    history_length: int | None


class Agent:
    def __init__(self, runner: Runner, tasks: TaskStore) -> None:
        self._runner = runner
        self._tasks = tasks
        self._subscribers = 0

    async def send(self, send: Send, context: Context) -> Task:
        if send.blocking and not send.task_id:
            call = conversation.call_in(send.message)
            return await self._runner.run(_new_task(send, context), call, context)
        run = await self._start(send, context)
        # A task that could not be stored could not be fetched later, so its caller waits.
        return await run.wait() if send.blocking or not run.is_stored else run.task

    async def stream(self, send: Send, context: Context) -> Stream:
        run = await self._start(send, context)
        return run.task, _follow(run)

    async def get(self, task_id: str, context: Context) -> Task:
        task = await self._tasks.load(task_id)
        if task is None or task.owner not in (None, _owner(context)):
            raise TaskNotFound
        return task

    async def cancel(self, task_id: str, context: Context) -> Task:
        task = await self.get(task_id, context)
        if task.is_over:
            raise TaskNotCancelable(f"The task is {task.state} already.")
        if not task.cancelable:
            raise TaskNotCancelable("This call may change things, so it runs to its end.")
        if not await self._claim(task, context):
            raise TaskNotCancelable("The task has just moved on. Get it to see its state.")
        canceled = task.become("canceled")
        await self._tasks.save(canceled, context.caller)
        return canceled

    async def subscribe(self, task_id: str, context: Context) -> Stream:
        task = await self.get(task_id, context)
        if task.is_over:
            raise UnsupportedOperation(f"The task is {task.state} already. Get it instead.")
        if self._subscribers >= MOST_RUNNING:
            raise Busy("Too many streams are open. Get the task instead.", retry_after=1)
        return task, self._poll(task)

    async def _start(self, send: Send, context: Context) -> Run:
        self._runner.check_room()
        if send.task_id:
            return await self._resume(send, context)
        call = conversation.call_in(send.message)
        return await self._runner.start(_new_task(send, context), call, context)

    async def _resume(self, send: Send, context: Context) -> Run:
        asked = await self.get(send.task_id, context)
        if send.context_id not in ("", asked.context_id):
            raise InvalidInput.of([("message.contextId", "The task belongs to another context")])
        if asked.pending is None or not await self._claim(asked, context):
            raise UnsupportedOperation(
                "The task is not waiting for a message. Get it to see its state, or send this "
                "message without a taskId to start a new one."
            )
        history = [*asked.history, *_kept(asked.notice), *_kept(send.message)]
        task = replace(asked.become("working"), history=history)
        if not conversation.confirms(send.message):
            reason = 'The reply was not a plain "yes", so the call was declined and did not run.'
            return await self._runner.skip(task, ApprovalDenied(reason), context.caller)
        try:
            return await self._runner.start(task, asked.pending, context)
        except RateLimited:
            # Limits come before approval, so the token is unspent and the question stands.
            with suppress(Busy):
                await self._tasks.save(asked, context.caller)
            raise

    async def _claim(self, task: Task, context: Context) -> bool:
        # A disconnect after this point would leave a task that nobody can move on.
        context.ledger.must_finish = True
        return await self._tasks.claim(task)

    async def _poll(self, task: Task) -> AsyncIterator[Task | None]:
        self._subscribers += 1
        try:
            polls = 0
            while task.state == "working":
                await asyncio.sleep(POLL_SECONDS)
                polls += 1
                if polls * POLL_SECONDS % _KEEP_ALIVE_SECONDS == 0:
                    yield None
                seen = await self._tasks.load(task.id)
                if seen is None:
                    raise TaskNotFound
                task = seen
            yield task
        finally:
            self._subscribers -= 1


async def _follow(run: Run) -> AsyncIterator[Task | None]:
    while not run.end.done():
        await asyncio.wait([run.end], timeout=_KEEP_ALIVE_SECONDS)
        if not run.end.done():
            yield None
    yield run.end.result()


def _new_task(send: Send, context: Context) -> Task:
    return Task(
        id=new_id(),
        context_id=send.context_id or new_id(),
        owner=_owner(context),
        history=_kept(send.message),
    )


def _owner(context: Context) -> str | None:
    # Anonymous callers share addresses and change them, so an address proves nothing.
    return context.caller.id if context.caller.authenticated else None


def _kept(message: Message | None) -> list[Message]:
    """A large message stays out of the history, or anyone could fill the store with them."""
    return [message] if message and len(encode_json(message)) <= _LARGEST_KEPT_MESSAGE else []
