"""Tasks in the gateway's store, where every replica finds them until they expire."""

import time

from pydantic import TypeAdapter

from fanlight.capabilities import TimedOut
from fanlight.capabilities.ports import Store
from fanlight.capabilities.shapes import encode_json

from .tasks import Task

# A change to the fields of `Task` needs a new version here.
_PREFIX = "a2a:v1"


class TaskStore:
    """Each method raises `Busy` while the store is unreachable.

    A cancelable task can be moved on by several parties at once, on different replicas. It is
    saved with one ticket for leaving its state, and whoever claims that ticket decides.
    """

    def __init__(self, store: Store, seconds: float) -> None:
        self._store = store
        self._seconds = seconds
        self._format = TypeAdapter(Task)

    async def save(self, task: Task) -> None:
        seconds = self._seconds + (max(task.deadline - time.time(), 0) if task.deadline else 0)
        if task.cancelable:
            await self._store.set(_ticket(task), b"1", seconds)
        await self._store.set(f"{_PREFIX}:task:{task.id}", encode_json(task), seconds)

    async def load(self, task_id: str) -> Task | None:
        stored = await self._store.get(f"{_PREFIX}:task:{task_id}")
        if stored is None:
            return None
        task = self._format.validate_json(stored)
        if task.deadline and task.deadline < time.time():
            lost = "The process that ran this task stopped. It may or may not have taken effect."
            return task.fail(TimedOut(lost))
        return task

    async def claim(self, task: Task) -> bool:
        return await self._store.pop(_ticket(task)) is not None


def _ticket(task: Task) -> str:
    return f"{_PREFIX}:ticket:{task.id}:{task.state}"
