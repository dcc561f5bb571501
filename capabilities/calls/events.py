"""What the call path tells its listeners: metrics, traces, tasks and the transport."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..definition.failure import Failure
from ..definition.rates import Quota
from ..definition.standard_failures import Forbidden, RateLimited, Unauthorized
from .callers import Caller
from .dialogues import Dialogue
from .peers import Json
from .progress import Progress, ProgressCallback

_NOTHING = nullcontext()


class Resumed(NamedTuple):
    """The pause that a call goes on from, and how it was answered."""

    token: str
    is_yes: bool
    by_page: bool
    state: bytes


@dataclass(slots=True, eq=False)
class CallState:
    """One call, as its listeners see it."""

    name: str
    """The capability's, or "(unknown)": callers choose names freely, and metrics must not."""
    arguments: object
    caller: Caller
    surface: str
    request_id: str
    listeners: "Sequence[Listener]"
    parent: "CallState | None" = None
    """The call that made this one, as `execute` does."""
    began: float = field(default_factory=time.perf_counter)
    number: int = field(default_factory=itertools.count(1).__next__)
    approval: Literal["asked", "denied", "confirmed", "approved"] | None = None
    """Where it needs any: confirmed by its caller, or approved by an approver."""
    approver: str | None = None
    """The id of the person who answered, where someone else had to."""
    restore_approval: Callable[[], Awaitable[None]] | None = field(default=None, repr=False)
    """Puts that person's yes back, for a call that then did not run."""
    answered: object = None
    """The other call that this one has approved or declined."""
    dialogue: Dialogue | None = field(default=None, repr=False)
    """Through this its handler asks the caller, if it can."""
    upstream: str | None = None
    resumed: Resumed | None = field(default=None, repr=False)
    is_inner: bool = False
    """Whether `context.call` made it. One that a route makes has no parent."""
    has_written: bool = False
    """Whether a call that it made may have changed something."""
    inner_failures: list[Failure] = field(default_factory=list, repr=False)
    """What `context.call` has raised in it. Its handler need not declare these."""

    def outer_calls(self) -> "Iterator[CallState]":
        """Yield the call that made this one, then the call that made that, and so on."""
        call = self
        while call.parent:
            call = call.parent
            yield call

    def excusing_questions(self, deadline: asyncio.Timeout) -> AbstractContextManager[None]:
        """Stop a deadline's clock for as long as a question to the caller is open."""
        return self.dialogue.excusing(deadline) if self.dialogue else _NOTHING

    @property
    def id(self) -> str:
        return f"{self.request_id}.{self.number}"


class Listener:
    """Hears a call's events, in this order. Each runs in the call's own task, and must be quick."""

    def on_start(self, call: CallState) -> None:
        """The call has entered the call path."""

    def on_limit(
        self, call: CallState, quotas: Sequence[Quota], refusal: RateLimited | None
    ) -> None:
        """The capability's own limits, if it has any, have decided."""

    def on_wait(self, call: CallState) -> None:
        """The call is waiting for approval."""

    def on_write(self, call: CallState) -> None:
        """The call may change something, and its handler is about to begin."""

    def on_run(self, call: CallState, *, interruptible: bool) -> None:
        """The handler has begun."""

    def on_progress(self, call: CallState, progress: Progress) -> None:
        """The handler has said how far it is."""

    def on_log(self, call: CallState, message: Json) -> None:
        """The handler has a log message for its caller, with MCP's `level`, `data` and `logger`."""

    def on_text(self, call: CallState, text: str) -> None:
        """The handler has written more of its answer. Its result stands in place of all this."""

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        """The call has returned, raised a `Failure`, or been cancelled."""


class Tracker(Listener):
    """Remembers what a transport must know of its calls."""

    def __init__(self) -> None:
        self.quotas: list[Quota] = []
        self.refusals: list[RateLimited] = []
        """By the gateway's own limits, and not those that a handler raised."""
        self.must_finish = False
        """A handler has begun that a cancellation would leave half done."""
        self.ended: list[tuple[str, str]] = []
        """Each call's capability and outcome."""
        self.denial: Failure | None = None
        """The last refusal for want of a key or a scope."""

    def on_limit(
        self, call: CallState, quotas: Sequence[Quota], refusal: RateLimited | None
    ) -> None:
        self.quotas += quotas
        # The handler that made an inner call may catch its refusal, or may have written already.
        if refusal and not call.is_inner:
            self.refusals.append(refusal)

    def on_run(self, call: CallState, *, interruptible: bool) -> None:
        self.must_finish |= not interruptible

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        self.ended.append((call.name, outcome_of(error)))
        if error and isinstance(error, Unauthorized | Forbidden):
            self.denial = error


class OnProgress(Listener):
    """Hands each report to a function."""

    def __init__(self, on_progress: ProgressCallback) -> None:
        self._on_progress = on_progress

    def on_progress(self, call: CallState, progress: Progress) -> None:
        self._on_progress(progress)


def outcome_of(error: BaseException | None) -> str:
    """Return how a call ended, in one word. A message can quote arguments, so it is left out."""
    if error is None:
        return "ok"
    return type(error).__name__ if isinstance(error, Failure) else "cancelled"
