"""Tasks in the gateway's store, where every replica finds them until they expire."""

import asyncio
import time
from dataclasses import replace
from datetime import datetime
from itertools import product

import msgspec
from pydantic_core import from_json

from ..calls.callers import Caller
from ..calls.ports import Share, Store
from ..calls.progress import Progress
from ..definition.standard_failures import TimedOut, TooLarge
from ..schemas import encode_json
from ..schemas.numbers import number_of
from .task import Message, Task

LEASE_SECONDS = 10.0
"""A working task whose process is silent for this long has lost it."""

_PREFIX = "a2a:v1"
_TASK, _PULSE = f"{_PREFIX}:task:", f"{_PREFIX}:pulse:"
_OPEN, _ENDED = "open tasks", "ended tasks"
_MOST_LISTED, _READ_AT_ONCE = 1000, 50
_LOST = "The process that ran this task stopped. It may or may not have taken effect."
_TASKS = msgspec.json.Decoder(Task, float_hook=number_of)


class TaskStore:
    """Saves and loads tasks. Each method raises `Busy` while the store is unreachable.

    A cancelable task can be moved on by several parties at once, on different replicas. It is
    saved with one ticket for leaving its state, and whoever claims that ticket decides. For the
    same reason its progress is kept apart, in its pulse, where it cannot overwrite a decision.

    From its first question on, a task is kept in `lasting`, so that it outlasts a restart as its
    approval does.
    """

    def __init__(self, store: Store, seconds: float, lasting: Store | None = None) -> None:
        self.seconds, self.shared = seconds, store
        self._store, self._lasting = store, lasting or store
        self._stores = list(dict.fromkeys([self._store, self._lasting]))

    async def save(self, task: Task, caller: Caller) -> None:
        """Keep a task in the share of its owner, or else of `caller`.

        An open task is never dropped for another, so it may be refused: `Busy` or `TooLarge`.
        """
        holder = Caller(task.owner, authenticated=True) if task.owner else caller
        share = Share(_ENDED if task.is_over else _OPEN, holder, task.is_over)
        seconds = self.seconds + (max(task.deadline - time.time(), 0) if task.deadline else 0)
        store, key = self._store_of(task), _TASK + task.id
        if task.cancelable:
            await store.set(_ticket(task), b"1", seconds, share)
        try:
            await store.set(key, encode_json(task), seconds, share)
        except TooLarge as refusal:
            if not task.is_over:
                raise
            await store.set(key, encode_json(_without_outcome(task, refusal)), seconds, share)
        if store is not self._store:
            await self._store.pop(key)

    async def pulse(self, task: Task, caller: Caller) -> None:
        """Show that a working task's process is alive, and how far it is."""
        value = encode_json([task.updated, task.progress])
        share = Share("signs of life", caller, may_drop=True)
        await self._store_of(task).set(_PULSE + task.id, value, LEASE_SECONDS, share)

    async def load(self, task_id: str) -> Task | None:
        task = await self._read(task_id)
        if task is None or task.state != "working":
            return task
        is_lost = task.deadline is not None and task.deadline < time.time()
        if task.pulses and not is_lost:
            if pulse := await self._store_of(task).get(_PULSE + task_id):
                updated, progress = from_json(pulse)
                if progress and updated >= task.updated:
                    return replace(task, updated=updated, progress=Progress(**progress))
                return task
            # A task's start is its first pulse, so that a quick one needs no other.
            is_lost = datetime.fromisoformat(task.updated).timestamp() + LEASE_SECONDS < time.time()
        return replace(task.fail(TimedOut(_LOST)), updated=task.updated) if is_lost else task

    async def owned_by(self, owner: str) -> list[Task]:
        """Return a key holder's latest tasks."""
        holder = Caller(owner, authenticated=True)
        shares = product((_OPEN, _ENDED), self._stores)
        keys = [key for kind, store in shares for key in await store.keys(kind, holder)]
        ids = [key.removeprefix(_TASK) for key in dict.fromkeys(keys) if key.startswith(_TASK)]
        del ids[_MOST_LISTED:]
        tasks: list[Task | None] = []
        for start in range(0, len(ids), _READ_AT_ONCE):
            tasks += await asyncio.gather(*map(self.load, ids[start : start + _READ_AT_ONCE]))
        return [task for task in tasks if task and task.owner == owner]

    async def note(self, key: str) -> bytes | None:
        return await self._store.get(key)

    async def keep_note(self, key: str, note: bytes, caller: Caller, seconds: float) -> None:
        """Keep what a caller's next request may need. It shares the room of ended tasks."""
        await self._store.set(key, note, seconds, Share(_ENDED, caller, may_drop=True))

    async def claim(self, task: Task) -> bool:
        return await self._store_of(task).pop(_ticket(task)) is not None

    async def _read(self, task_id: str) -> Task | None:
        for store in self._stores:
            if stored := await store.get(_TASK + task_id):
                return _TASKS.decode(stored)
        return None

    def _store_of(self, task: Task) -> Store:
        return self._lasting if task.questions else self._store


def _without_outcome(task: Task, refusal: TooLarge) -> Task:
    """Return the task without its large result. It keeps its state, so no write is repeated."""
    lost = TooLarge(
        f"The call has ended, but its outcome was too large to keep. {refusal.message} "
        "Only a request that waits for its call gets an outcome of this size."
    )
    return replace(task, result=None, notice=Message([lost.message, lost.to_json()]))


def _ticket(task: Task) -> str:
    # A late answer to one question must not claim the next.
    turn = f":{task.questions}" if task.questions > 1 else ""
    return f"{_PREFIX}:ticket:{task.id}:{task.state}{turn}"
