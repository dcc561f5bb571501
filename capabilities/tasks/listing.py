"""Choose and page a caller's tasks."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ..definition.standard_failures import InvalidInput
from .task import Task

_CURSOR = re.compile(r"\d{17}\w{32}")


class TaskPage(NamedTuple):
    tasks: list[Task]
    cursor: str
    """Of the next page, or empty."""
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskQuery:
    """Which tasks to list. What is empty matches all."""

    context_id: str
    state: str
    since: datetime | None
    size: int
    cursor: str

    def page_of(self, tasks: list[Task]) -> TaskPage:
        """Return one page of the tasks that match, with the latest to change first."""
        if self.cursor and not _CURSOR.fullmatch(self.cursor):
            raise InvalidInput.of([("pageToken", "Send the last reply's nextPageToken, or none")])
        found = sorted(filter(self._matches, tasks), key=_place, reverse=True)
        rest = [task for task in found if not self.cursor or _place(task) < self.cursor]
        cursor = _place(rest[self.size - 1]) if len(rest) > self.size else ""
        return TaskPage(rest[: self.size], cursor, len(found))

    def _matches(self, task: Task) -> bool:
        return (
            self.context_id in ("", task.context_id)
            and self.state in ("", task.state)
            and (self.since is None or datetime.fromisoformat(task.updated) >= self.since)
        )


def _place(task: Task) -> str:
    return re.sub(r"\D", "", task.updated) + task.id
