"""Tasks and their messages, apart from how any protocol spells them. This is a stored format."""

import secrets
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeAlias

from ..definition.failure import Failure

Part: TypeAlias = str | dict[str, Any]
"""A text part or a data part."""

State: TypeAlias = Literal["working", "input-required", "completed", "failed", "canceled"]


class TaskNotFound(Failure, status=404):
    """No task of yours has that id. Tasks expire; send the message again for a new one."""


class TaskNotCancelable(Failure, status=400):
    """The task cannot be canceled."""


def new_id() -> str:
    # An anonymous caller's task is guarded by nothing but its id.
    return secrets.token_hex(16)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Message:
    """Something that the caller or the gateway said within a task."""

    parts: list[Part]
    role: Literal["user", "agent"] = "agent"
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, slots=True)
class TaskCall:
    """The call that a task makes."""

    capability: str
    input: Any
    is_question: bool = False
    approval_token: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One call's state at one moment."""

    id: str
    context_id: str
    owner: str | None
    """The key holder who started it, or None for an anonymous caller."""
    history: list[Message]
    state: State = "working"
    updated: str = field(default_factory=_now)
    notice: Message | None = None
    result: list[Part] | None = None
    pending: TaskCall | None = None
    """The call that is waiting for the caller's confirmation."""
    cancelable: bool = False
    deadline: float | None = None
    """When a task that is still working must have lost its process, in Unix time."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("working", "input-required")

    def become(
        self,
        state: State,
        *notice: Part,
        result: list[Part] | None = None,
        pending: TaskCall | None = None,
        cancelable: bool = False,
        deadline: float | None = None,
    ) -> Self:
        return replace(
            self,
            state=state,
            updated=_now(),
            notice=Message(list(notice)) if notice else None,
            result=result,
            pending=pending,
            cancelable=cancelable,
            deadline=deadline,
        )

    def fail(self, failure: Failure) -> Self:
        return self.become("failed", failure.message, failure.to_json())
