"""Tasks and their messages, apart from how any protocol spells them.

This is a stored format. A new field needs a default, so that either release reads the other's.
"""

import secrets
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeAlias

from msgspec import Raw

from ..calls.progress import Progress
from ..calls.shown import question_text
from ..definition.failure import Failure
from ..definition.standard_failures import ApprovalRequired, InputRequired
from ..schemas import decoded

Part: TypeAlias = str | dict[str, Any]
"""A text part or a data part."""

State: TypeAlias = Literal["working", "input-required", "completed", "failed", "canceled"]


class TaskNotFound(Failure, status=404):
    """No task of yours has that id. Tasks expire; make the call again for a new one."""


class TaskNotCancelable(Failure, status=400):
    """The task cannot be canceled."""


def new_id() -> str:
    # An anonymous caller's task is guarded by nothing but its id.
    return secrets.token_hex(16)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Message:
    """Something that the caller or the gateway said within a task."""

    parts: list[Part]
    role: Literal["user", "agent"] = "agent"
    id: str = field(default_factory=new_id)
    extras: dict[str, Any] = field(default_factory=dict)
    """What else its sender put in it, which is only given back."""
    part_extras: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class TaskCall:
    """The call that a task makes."""

    capability: str
    input: Any
    is_question: bool = False
    approval_token: str | None = field(default=None, repr=False)
    input_token: str | None = field(default=None, repr=False)
    can_ask: bool = True
    """Whether its caller can answer a question within the task. If not, a question fails it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One call's state at one moment."""

    id: str = field(default_factory=new_id)
    context_id: str = field(default_factory=new_id)
    owner: str | None
    """The key holder who started it, or None for an anonymous caller."""
    scopes: list[str] = field(default_factory=list)
    """Those that its owner held when it began."""
    history: list[Message] = field(default_factory=list)
    capability: str = ""
    accepts: list[str] = field(default_factory=list)
    """The media types in which its caller wants the result, if it named any."""
    state: State = "working"
    created: str | None = None
    updated: str = field(default_factory=now)
    notice: Message | None = None
    progress: Progress | None = None
    result: list[str | dict[str, Raw]] | None = None
    """When it is read from the store, its data's fields stay undecoded. `output` decodes them."""
    is_wrapped: bool = False
    """Whether the output is not an object, and so stands in the result's `result`."""
    pending: TaskCall | None = None
    """The call that is waiting for the caller's answer."""
    questions: int = 0
    """How many it has asked."""
    cancelable: bool = False
    deadline: float | None = None
    """When a task that is still working must have lost its process, in Unix time."""
    pulses: bool = False
    """Whether its process keeps showing that it is alive."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("working", "input-required")

    @property
    def output(self) -> Any:
        data: Any = decoded(self.result and self.result[-1])
        return data["result"] if data and self.is_wrapped else data

    @property
    def failure(self) -> dict[str, Any] | None:
        """Return why it failed, is waiting, or has no result, as JSON."""
        data = self.notice and self.notice.parts[-1]
        return data if isinstance(data, dict) else None

    def become(self, state: State, *notice: Part, **fields: Any) -> Self:
        cleared: dict[str, Any] = dict.fromkeys(("progress", "result", "pending", "deadline"))
        cleared |= {"cancelable": False, "pulses": False}
        message = Message(list(notice)) if notice else None
        return replace(self, state=state, updated=now(), notice=message, **cleared | fields)

    def complete(self, call: TaskCall, output: Any) -> Self:
        # A2A 0.3 takes only objects as data, and 1.0 clients read a null as no content.
        data = output if isinstance(output, dict) else {"result": output}
        # The built-in `ask` cites its sources in its answer. A user's own may have any output.
        answer = output.get("answer") if data is output else output
        text = [answer] if call.is_question and answer and isinstance(answer, str) else []
        return self.become("completed", result=[*text, data], is_wrapped=data is not output)

    def ask(self, call: TaskCall, required: ApprovalRequired) -> Self:
        """Return the task waiting for a yes. It keeps the token, which confirms only this call."""
        how = 'Reply "yes" on this task to confirm. Any other reply declines.'
        text = question_text(f"{required.prompt} {how}", required.input)
        data = required.to_json() | {"message": text}
        del data["approvalToken"]
        pending = replace(call, approval_token=required.approval_token, input_token=None)
        return self._waiting(text, data, pending)

    def ask_for_input(self, call: TaskCall, required: InputRequired) -> Self:
        """Return the task waiting for an answer. Its call is held meanwhile."""
        fields = ", ".join((required.form or {}).get("properties", ()))
        how = f"a data part that has {fields}" if fields else '"yes"'
        asked = " ".join(filter(None, [required.prompt, required.url]))
        text = f'{asked} Reply on this task with {how}, or with "decline".'
        data = required.to_json() | {"message": text}
        del data["inputToken"]
        pending = replace(call, approval_token=None, input_token=required.input_token)
        return self._waiting(text, data, pending)

    def _waiting(self, text: str, data: dict[str, Any], call: TaskCall) -> Self:
        fields = {"pending": call, "questions": self.questions + 1, "cancelable": True}
        return self.become("input-required", text, data, **fields)

    def fail(self, failure: Failure) -> Self:
        return self.become("failed", failure.message, failure.to_json())
