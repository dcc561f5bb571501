"""A2A's sends and streams, as operations on the gateway's tasks."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from typing import TypeAlias

from fanlight.capabilities import Context, InvalidInput, UnknownCapability
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.background import BackgroundCall
from fanlight.capabilities.tasks.service import Tasks, new_task
from fanlight.capabilities.tasks.task import Message, Task, TaskCall
from fanlight.content.tools.names import ASK, takes_questions

from . import conversation
from .errors import UnsupportedOperation
from .follow_ups import FollowUps

_LARGEST_KEPT_MESSAGE = 16 * 1024

Stream: TypeAlias = tuple[Task, AsyncGenerator[Task | str]]
"""A task as it is now; then as it makes progress or writes more text, and at last as it stops."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Send:
    """A request to send a message, in either version."""

    message: Message
    task_id: str
    context_id: str
    blocking: bool
    history_length: int | None
    accepts: list[str]


class Agent:
    """Turns messages into tasks, and replies into answers to them."""

    def __init__(self, tasks: Tasks, registry: Registry) -> None:
        self._tasks, self._runner = tasks, tasks.runner
        self._registry = registry
        self._follow_ups = FollowUps(tasks.store, registry)

    async def send(self, send: Send, context: Context) -> Task:
        if send.blocking and not send.task_id:
            task, call = await self._begin(send, context)
            if not self._lacks_answerer(call, context):
                return await self._runner.run(task, call, context)
        run = await self._start(send, context)
        # A task that could not be stored could not be fetched later, so its caller waits.
        is_left = run.is_stored and not (send.blocking or run.end.done())
        return run.task if is_left else await run.wait()

    async def stream(self, send: Send, context: Context) -> Stream:
        run = await self._start(send, context)
        return run.task, run.follow()

    async def subscribe(self, task_id: str, context: Context) -> Stream:
        task = await self._tasks.get(task_id, context.caller)
        if task.is_over:
            raise UnsupportedOperation(f"The task is {task.state} already. Get it instead.")
        return task, self._tasks.follow(task, context.caller)

    async def _start(self, send: Send, context: Context) -> BackgroundCall:
        if send.task_id:
            return await self._resume(send, context)
        self._runner.check_room(context.caller)
        task, call = await self._begin(send, context)
        if not self._lacks_answerer(call, context):
            return await self._runner.start(task, call, context)
        advice = f"This agent has no docs to answer from. Send {conversation.CALL_FORM}."
        names = [capability.name for capability in self._registry.visible(context)[:10]]
        return await self._runner.skip(task, UnknownCapability(advice, suggestions=names), context)

    async def _begin(self, send: Send, context: Context) -> tuple[Task, TaskCall]:
        call = conversation.call_in(send.message)
        task = new_task(call, context.caller)
        context_id = send.context_id or task.context_id
        task = replace(
            task, context_id=context_id, history=_kept(send.message), accepts=send.accepts
        )
        is_first = not send.context_id
        return task, await self._follow_ups.continued(call, context_id, context, is_first=is_first)

    async def _resume(self, send: Send, context: Context) -> BackgroundCall:
        asked = await self._tasks.get(send.task_id, context.caller)
        if send.context_id not in ("", asked.context_id):
            raise InvalidInput.of([("message.contextId", "The task belongs to another context")])
        asked = replace(asked, accepts=send.accepts or asked.accepts)
        said = [*_kept(asked.notice), *_kept(send.message)]
        is_yes = conversation.confirms(send.message)
        if asked.pending and asked.pending.input_token and (question := asked.failure):
            context = replace(context, input_responses=conversation.answer(send.message, question))
        if run := await self._tasks.answer(asked, said, context, is_yes=is_yes):
            return run
        raise UnsupportedOperation(
            "The task is not waiting for a message. Get it to see its state, or send this "
            "message without a taskId to start a new one."
        )

    def _lacks_answerer(self, call: TaskCall, context: Context) -> bool:
        if not call.is_question:
            return False
        found = self._registry.find(ASK, context)
        # One that this caller may not use is the call path's to refuse.
        return not takes_questions(found.contract) if found else ASK not in self._registry


def _kept(message: Message | None) -> list[Message]:
    """Return the message for a task's history, unless it is large enough to fill the store."""
    return [message] if message and len(encode_json(message)) <= _LARGEST_KEPT_MESSAGE else []
