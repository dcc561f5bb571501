"""A run that can stop at a call that needs confirming, and go on later in any process.

Nothing of the engine is kept. The worker is given one event each time that it waits, each with
its time, so that the program depends on nothing but the journal. To go on, the program is run again
from its start and fed the same events. Only once it has made the same calls is anything called.
"""

import asyncio
import hashlib
import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from fanlight.capabilities import ApprovalPending, Context, InputRequired, InvalidInput
from fanlight.capabilities.calls.context import Consent
from fanlight.capabilities.calls.shown import Shown, with_defaults
from fanlight.capabilities.schemas import decode_json, encode_json

from .. import wire
from .data import input_of
from .inner_calls import InnerCall, Question
from .journal import MOST_BYTES, MOST_EVENTS, Event, Journal
from .process import Worker
from .run import Run, RunSetup

_DIFFERS = (
    "The program could not go on, because it did not repeat itself when it was replayed; its tools "
    "may have changed. Nothing was called after its pause."
)
_TOO_LONG = (
    f"The program cannot pause: it has had over {MOST_BYTES >> 20} MiB of results or "
    f"{MOST_EVENTS:,} timers. The call that needs approval did not run. Make it in a shorter one."
)

Answer: TypeAlias = bool | dict[str, Any]
"""Whether a call is approved, or else the responses to what it has asked."""


@dataclass(frozen=True, slots=True)
class Pause:
    """What to ask the caller, and what to keep until there is an answer."""

    shown: Shown
    state: bytes
    pending: ApprovalPending | None
    """Set if the answer must come from someone else."""
    question: InputRequired | None
    """Set if the call wants input, and not a yes."""


class PausingRun(Run):
    """Runs a program that may stop to ask. `answer` is to the journal's first question."""

    def __init__(self, worker: Worker, setup: RunSetup, journal: Journal, answer: Answer) -> None:
        super().__init__(worker, setup)
        self.pause: Pause | None = None
        self._journal = journal
        self._output["toolCalls"], self._failures = journal.calls, journal.failures
        self._consents: dict[int, Consent] = {}
        if journal.prompts:
            self._consents[min(journal.prompts)] = "yes" if answer else "no"
        self._responses = answer if isinstance(answer, dict) else None
        # Each is made again, and the queue alone says how it stands.
        self._consents |= dict.fromkeys(journal.queued, "unasked")
        self._pending: dict[int, ApprovalPending] = {}
        self._replay = deque(journal.delivered) if journal.prompts else None
        self._replayed_calls = 0
        self._unanswered: dict[int, bytes] = {}
        """The input of each call that has had no reply."""
        self._answered = {
            e.number for e in journal.delivered + journal.held if e.kind != wire.TIMER
        }
        self._bytes = sum(len(event.payload) for event in journal.delivered + journal.held)
        self._origin = self._loop.time()
        self._timer_due: float | None = None
        """Infinite if the program has no timer, and None unless it is waiting."""
        self._wake: asyncio.TimerHandle | None = None

    def heard(self, kind: bytes, number: int, payload: bytes) -> None:
        if kind == wire.IDLE and self._taken:
            self._timer_due = float(payload)
            if self._replay is None:
                self._advance()
            else:
                self._replay_next(self._replay)
        elif kind == wire.DONE and self.pause:
            super().heard(kind, number, b"")
        else:
            if kind == wire.DONE and self._replay is not None:
                self._record_fault("PauseFailure", _DIFFERS)
            super().heard(kind, number, payload)

    @property
    def _now(self) -> float:
        return self._loop.time() - self._origin

    @property
    def _is_too_long(self) -> bool:
        return self._bytes > MOST_BYTES or len(self._journal.delivered) > MOST_EVENTS

    def _allowance(self) -> float:
        return (
            self._journal.seconds_left
            if self._replay is None
            else self._journal.replay_seconds_left
        )

    def _expire(self) -> None:
        if self._replay is not None:
            self._record_fault("PauseFailure", "The program has paused too often. Split it.")
        super()._expire()

    def _end(self) -> None:
        if self._wake:
            self._wake.cancel()
        super()._end()

    def _accept_call(self, number: int, payload: bytes) -> None:
        digest, digests = hashlib.blake2b(payload, digest_size=16).digest(), self._journal.digests
        if self._replay is None:
            digests.append(digest)
            super()._accept_call(number, payload)
        elif number == self._replayed_calls and digests[number : number + 1] == [digest]:
            self._count_data(payload.partition(b"\n")[2])
            self._replayed_calls += 1
        else:
            self._differ()
        if number not in self._answered:
            self._unanswered[number] = payload.partition(b"\n")[2]

    def _replay_next(self, events: deque[Event]) -> None:
        if self._replayed_calls != (events[0].calls if events else len(self._journal.digests)):
            self._differ()
        elif events:
            self._send(events.popleft())
        else:
            self._go_on()

    def _differ(self) -> None:
        self._record_fault("PauseFailure", _DIFFERS)
        self._end()

    def _go_on(self) -> None:
        journal, self._replay = self._journal, None
        journal.replay_seconds_left = self._deadline.swap(journal.seconds_left)
        self._origin = self._loop.time() - journal.paused_at
        journal.queued.clear()
        for number in sorted(self._consents):
            del journal.prompts[number]
            self._launch(number, self._unanswered[number])
        self._queued += (
            (number, arguments)
            for number, arguments in self._unanswered.items()
            if number not in journal.prompts and number not in self._consents
        )
        self._start_calls()
        self._advance()

    def _start_calls(self) -> None:
        if not self._journal.prompts:
            super()._start_calls()

    def _context_of(self, number: int, call: InnerCall) -> Context:
        # An answer to a question is no yes to an approval that the same call may then need.
        asked = self._journal.inputs.pop(number, None)
        consent = "unasked" if asked else self._consents.get(number, "unasked")
        context = self._context.for_program(call, self._progress, consent=consent)
        if asked:
            context.input_token = _question(asked).input_token
            context.input_responses = self._responses
        return context

    def _settle(self, number: int, kind: bytes, payload: bytes) -> None:
        self._bytes += len(payload)
        del self._unanswered[number]
        self._journal.held.append(Event(kind, number, payload, self._now))
        self._journal.held.sort(key=lambda event: event.at)
        self._advance()

    def _hold(self, number: int, question: Question) -> bool:
        if not self._journal.prompts:
            self._journal.paused_at = self._now
        self._journal.prompts[number] = question.prompt
        if isinstance(question, ApprovalPending):
            self._journal.queued.add(number)
            self._pending[number] = question
        elif isinstance(question, InputRequired):
            self._journal.inputs[number] = encode_json(question.to_json()).decode()
        self._advance()
        return True

    def _advance(self) -> None:
        """Give a waiting program its next event, unless a call waits to be confirmed."""
        journal, timer_due = self._journal, self._timer_due
        if self._wake:
            self._wake.cancel()
        if timer_due is None or self._over.done():
            return
        if journal.prompts:
            if not self._running:
                self._stop()
            return
        is_reply = bool(journal.held) and journal.held[0].at <= timer_due
        due = journal.held[0].at if is_reply else timer_due
        if is_reply and not self._running:
            # It came during a pause, and nothing is left that could have come before it.
            self._origin -= max(due - self._now, 0)
        elif due > self._now:
            if math.isfinite(due):
                self._wake = self._loop.call_later(due - self._now, self._advance)
            return
        event = journal.held.pop(0) if is_reply else Event(wire.TIMER, 0, b"", due)
        event.at, event.date, event.calls = self._now, time.time(), len(journal.digests)
        if not self._is_too_long:
            journal.delivered.append(event)
        self._send(event)

    def _send(self, event: Event) -> None:
        self._timer_due = None
        self._worker.send(
            event.kind, event.number, wire.TIMES.pack(event.at, event.date) + event.payload
        )

    def _stop(self) -> None:
        journal, self._timer_due = self._journal, None
        if self._is_too_long:
            self._record_fault("PauseFailure", _TOO_LONG)
        else:
            journal.seconds_left = self._deadline.left
            name = journal.calls[number := min(journal.prompts)]["name"]
            signature = self._toolbox.signature_of(name)
            data = input_of(self._unanswered[number], signature)
            if signature:
                with suppress(InvalidInput):  # The tool may have changed since an earlier pause.
                    data = with_defaults(signature.contract.input, data)
            shown = Shown(name, data, journal.prompts[number], True)
            question = _question(journal.inputs[number]) if number in journal.inputs else None
            self.pause = Pause(shown, journal.dump(), self._pending.get(number), question)
        self._worker.send(wire.STOP, 0, b"")


def _question(text: str) -> InputRequired:
    return InputRequired.from_json(decode_json(text))
