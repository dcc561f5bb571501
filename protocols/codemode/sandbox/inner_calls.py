"""What a run hears of the calls that its program makes."""

from collections.abc import Callable
from typing import TypeAlias

from fanlight.capabilities import ApprovalPending, ApprovalRequired, Context, InputRequired
from fanlight.capabilities.calls.events import CallState, Listener, Tracker
from fanlight.capabilities.calls.progress import Progress

Question: TypeAlias = ApprovalRequired | ApprovalPending | InputRequired


class InnerCall(Tracker):
    """Tracks one call of a program. `on_waiting` gets True while the approver has it."""

    def __init__(self, on_waiting: Callable[[bool], None]) -> None:
        super().__init__()
        self.question: Question | None = None
        """Set if the call stopped to be confirmed or approved, or to ask for input."""
        self._on_waiting, self._is_waiting = on_waiting, False

    def on_wait(self, call: CallState) -> None:
        self._is_waiting = True
        self._on_waiting(True)

    def on_run(self, call: CallState, *, interruptible: bool) -> None:
        super().on_run(call, interruptible=interruptible)
        self._decided()

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        # A handler may raise this failure too, after it has done who knows what.
        is_held = isinstance(error, InputRequired)
        if isinstance(error, Question) and (is_held or call.approval == "asked"):
            self.question = error
        self._decided()

    def _decided(self) -> None:
        if self._is_waiting:
            self._is_waiting = False
            self._on_waiting(False)


class SummedProgress(Listener):
    """Reports the sum of the calls' progress as the program's own, so that it only ever grows."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._latest: dict[int, Progress] = {}

    def on_progress(self, call: CallState, progress: Progress) -> None:
        self._latest[call.number] = progress
        reports = self._latest.values()
        totals = [report.total for report in reports if report.total is not None]
        self._context.progress(
            sum(report.done for report in reports),
            sum(totals) if len(totals) == len(reports) else None,
            ": ".join(filter(None, [call.name, progress.message])),
        )
