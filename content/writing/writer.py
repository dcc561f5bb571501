"""Have the model write one answer, and know whether it is fit to be asked."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from fanlight.capabilities import Context, inject
from fanlight.capabilities.calls.ports import Limiter

from ..endpoints import EndpointError
from ..settings import ModelSettings, needing_extra
from .budget import Budget, OverBudget
from .checking import Checked, check
from .evidence import Evidence

if TYPE_CHECKING:
    from .chat import Chat, Message

log = logging.getLogger("fanlight.content")

_REFUSAL = "NOT_COVERED"
_INSTRUCTIONS = Template(Path(__file__).with_name("instructions.txt").read_text())
_NO_MORE = "No look-ups are left. Answer from what you have."
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_TO_LAST_BREAK = re.compile(r".*(?:\n|[.!?:](?= )|[。！？])", re.DOTALL)
_CHECK_SHARE = 20
"""After checking a text, it waits this many times as long as that took."""
_SLOW_IN_A_ROW, _REST_SECONDS = 3, 30


class Tools(Protocol):
    """What the model may look things up with."""

    @property
    def definitions(self) -> list[dict[str, Any]]: ...

    async def run(self, name: str, arguments: str) -> str:
        """Return the result, or why there is none."""


class Assignment(NamedTuple):
    """One question for the model."""

    prompt: str
    """The passages and the question."""
    evidence: Evidence[Any]
    tools: Tools
    max_chars: int
    stream: Callable[[str], None]
    """Gets each new part of the text, once that is checked."""


class ModelWriter:
    """Writes answers with the configured model."""

    def __init__(self, settings: ModelSettings, chat: "Chat") -> None:
        self.problem: str | None = None
        """Why the last answer was not written, in words that anyone may read."""
        self.settings, self._chat = settings, chat
        self._slow_in_a_row, self._resting_until = 0, 0.0

    async def write(self, assignment: Assignment, context: Context) -> Checked | None:
        """Return the answer, with no text if the docs lack one. None means that quotes must do."""
        if time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(self.settings.model_seconds):
                text = await self._converse(assignment, context)
        except OverBudget as error:
            if error.is_shared:
                self._fail(EndpointError(str(error)))
            return None
        except TimeoutError:
            # Otherwise every caller would wait out a model that has hung.
            self._slow_in_a_row += 1
            rest = _REST_SECONDS * (self._slow_in_a_row >= _SLOW_IN_A_ROW)
            self._fail(EndpointError("The model took too long.", pause=rest))
            return None
        except EndpointError as error:
            self._fail(error)
            return None
        self.problem, self._slow_in_a_row = None, 0
        if _REFUSAL in _THOUGHTS.sub("", text):
            return Checked("", [], has_invented=False)
        if not (checked := _checked(text, assignment, is_whole=True)).cited:
            log.info("An answer is quoted, since the model's own cites no passage.")
        return checked if checked.cited else None

    async def _converse(self, assignment: Assignment, context: Context) -> str:
        instructions = _INSTRUCTIONS.substitute(tag=assignment.evidence.tag, refusal=_REFUSAL)
        messages: list[Message] = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": assignment.prompt},
        ]
        left, stream = self.settings.model_lookups, _Stream(assignment)
        offered = assignment.tools.definitions if left else []
        while True:
            tools = {"tools": offered, "tool_choice": "auto" if left else "none"} if offered else {}
            reply = await self._chat.reply(messages, tools, context.caller, stream.update)
            if not (reply.calls and offered and left):
                return reply.text + " …" * (reply.finish_reason == "length")
            messages.append(reply.as_message())
            for call in reply.calls.values():
                result = await assignment.tools.run(call.name, call.arguments) if left else _NO_MORE
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
                left = max(left - 1, 0)

    def _fail(self, error: EndpointError) -> None:
        self._resting_until = max(self._resting_until, time.monotonic() + error.pause)
        if self.problem != (problem := f"{error.summary} Answers are quoted."):
            log.warning("Answers are quoted: %s", error)
        self.problem = problem


class _Stream:
    """Passes on a growing text by whole sentences, from when it first cites a passage."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._sent, self._next_check = assignment, "", 0.0

    def update(self, text: str) -> None:
        if time.monotonic() < self._next_check:
            return
        started = time.monotonic()
        checked = _checked(text, self._assignment, is_whole=False)
        # What follows can change how earlier text reads. The finished answer then replaces it.
        if checked.cited and checked.text.startswith(self._sent) and checked.text != self._sent:
            self._assignment.stream(checked.text[len(self._sent) :])
            self._sent = checked.text
        self._next_check = started + _CHECK_SHARE * (time.monotonic() - started)


def _checked(text: str, assignment: Assignment, *, is_whole: bool) -> Checked:
    text = _THOUGHTS.sub("", text)
    if not is_whole:
        text = found[0] if (found := _TO_LAST_BREAK.match(text)) else ""
    evidence, room = assignment.evidence, assignment.max_chars
    text = text[:room]
    # Escaping makes a text longer.
    while len((checked := check(text, len(evidence.sources), evidence.addresses)).text) > room:
        text = text[: len(text) * room // len(checked.text)]
    return checked


async def open_writer(
    settings: ModelSettings = inject(), limiter: Limiter = inject()
) -> AsyncIterator[ModelWriter | None]:
    if not settings.model:
        yield None
        return
    with needing_extra("model", "--model"):
        from .chat import Chat
    async with aclosing(Chat(settings, Budget(limiter, settings.model_tokens_per_day))) as chat:
        yield ModelWriter(settings, chat)
