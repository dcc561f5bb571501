"""The connection to an A2A agent: send a message, and follow its task until it ends or asks."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any

import httpx2

from fanlight.capabilities.calls.progress import Progress, ProgressCallback
from fanlight.capabilities.calls.tokens import Tokens

from ..config.entries import Entry
from ..connection import Listing, ToolResult, UpstreamCall, as_data
from ..failures import PASSING_STATUSES, Oversized, Rejected, Unreachable, UpstreamFault
from ..http.connection import HttpConnection
from ..http.transport import read_reply
from .cards import read_card
from .ids import SignedIds
from .wires import Agent, Verb

_GOING = ("", "submitted", "working")
_ASKING = ("input-required", "auth-required")
_WRAPPERS = ("result", "task", "statusUpdate", "artifactUpdate", "message")
_FIRST_PAUSE, _LONGEST_PAUSE, _CANCEL_SECONDS = 0.1, 2.0, 2
# A stream repeats its envelope, and may send a result a word at a time.
_STREAMED = 4
_INVALID = "its answer is not valid A2A"


class A2aConnection:
    """Offers an agent as one tool. Each caller's task and context ids work for it alone."""

    def __init__(self, entry: Entry, http: HttpConnection, tokens: Tokens | None) -> None:
        self._entry, self._http, self._tokens = entry, http, tokens

    async def read(self, card: Any, address: str) -> Listing:
        template = self._entry.template
        if template.call_template_type != "a2a":
            template.check_protocol("http")
        return read_card(card, template, address)

    async def call(self, call: UpstreamCall) -> ToolResult:
        assert self._tokens, "`fanlight check` makes no calls"
        ids = await SignedIds.of(self._tokens, self._entry.name, call.caller)
        limit = self._entry.policy.max_bytes
        exchange = _Exchange(call.tool.target, self._http, limit, call.on_progress)
        result = await exchange.run(ids.verify(call.arguments))
        return ToolResult(ids.sign(result.data))


class _Exchange:
    """Gathers the task from whatever the agent says of it, in either version's words."""

    def __init__(
        self, agent: Agent, http: HttpConnection, limit: int, on_progress: ProgressCallback
    ) -> None:
        self._agent, self._http, self._limit, self._on_progress = agent, http, limit, on_progress
        self._task_id: str | None = None
        self._context_id: str | None = None
        self._state, self._reports, self._has_heard = "", 0, False
        self._said: list[Any] = []
        self._artifacts: dict[object, list[Any]] = {}

    async def run(self, arguments: Mapping[str, Any]) -> ToolResult:
        self._task_id = arguments.get("taskId") or None
        try:
            await self._start(arguments)
            await self._poll()
            return self._result()
        except asyncio.CancelledError:
            await self._cancel()
            raise
        except (AttributeError, LookupError, TypeError):
            raise Rejected(_INVALID) from None

    async def _start(self, arguments: Mapping[str, Any]) -> None:
        if self._task_id and not arguments.get("message") and "data" not in arguments:
            await self._ask("get", {"id": self._task_id})
            return
        verb: Verb = "stream" if self._agent.streams else "send"
        try:
            await self._ask(verb, self._agent.message(arguments))
        except Unreachable:
            if not (self._has_heard and self._task_id):
                raise  # The message may never have arrived.
            self._state = ""  # The stream was cut, and the task goes on without it.

    async def _poll(self) -> None:
        """Ask after the task until it ends or asks. The call's timeout bounds any outage."""
        pause = _FIRST_PAUSE
        while self._state in _GOING and self._task_id:
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, _LONGEST_PAUSE)
            try:
                with suppress(Unreachable):
                    await self._ask("get", {"id": self._task_id})
            except Rejected as error:
                if error.status not in PASSING_STATUSES:
                    raise
                pause = max(pause, error.wait or 0)

    async def _ask(self, verb: Verb, params: dict[str, Any]) -> None:
        async with self._http.open(*self._agent.request(verb, params)) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                self._hear(_unwrapped((await read_reply(response, 2 * self._limit)).text))
                if not self._state:
                    raise Rejected(_INVALID)
                if verb == "get" and self._agent.streams:  # Each chunk is stored as a part.
                    self._artifacts = {key: _joined(each) for key, each in self._artifacts.items()}
                return
            room = _STREAMED * self._limit
            async for event in httpx2.EventSource(response, max_event_size=room):
                if (room := room - len(event.data)) < 0:
                    raise Oversized
                if event.data:
                    news = _unwrapped(event.data)
                    # A stream that answers a question may open with the task as it was.
                    may_be_old = self._task_id and not self._has_heard and "id" in news
                    self._hear(news)
                    if self._state in _ASKING and may_be_old:
                        self._state = ""
                    if self._state not in _GOING:
                        return

    def _hear(self, event: Any) -> None:
        self._has_heard = True
        self._task_id = event.get("taskId") or event.get("id") or self._task_id
        self._context_id = event.get("contextId") or self._context_id
        if "parts" in event:
            self._state, self._said = "completed", event["parts"]
        if "artifacts" in event:
            self._artifacts = {each["artifactId"]: each["parts"] for each in event["artifacts"]}
        if artifact := event.get("artifact"):
            if not event.get("append"):
                self._artifacts.pop(artifact["artifactId"], None)
            _append(self._artifacts.setdefault(artifact["artifactId"], []), artifact["parts"])
        if status := event.get("status"):
            self._state = status["state"].lower().removeprefix("task_state_").replace("_", "-")
            earlier, self._said = self._said, (status.get("message") or {}).get("parts", [])
            if self._state in _GOING and self._said != earlier and (text := _text(self._said)):
                self._reports += 1
                self._on_progress(Progress(self._reports, None, text))

    def _result(self) -> ToolResult:
        if self._state in _GOING:
            raise Unreachable("it ended its answer before naming a task")
        if self._state not in ("completed", *_ASKING):
            raise Rejected(f"its task is {self._state}. {_text(self._said)}")
        parts = [*(part for parts in self._artifacts.values() for part in parts), *self._said]
        return ToolResult(
            {
                "state": self._state,
                "text": _text(parts),
                "data": [part["data"] for part in parts if "data" in part],
                "files": [_file(part) for part in parts if part.keys() & {"file", "url", "raw"}],
                "contextId": self._context_id,
                "taskId": self._task_id,
            }
        )

    async def _cancel(self) -> None:
        with suppress(UpstreamFault, TimeoutError):
            if self._task_id and self._state in _GOING:
                request = self._agent.request("cancel", {"id": self._task_id})
                await asyncio.wait_for(self._http.fetch(*request, self._limit), _CANCEL_SECONDS)


def _unwrapped(text: str) -> Any:
    """Return the task, update or message in a reply, or raise the error that is in its place."""
    event = as_data(text)
    if error := event.get("error"):
        raise Rejected(str(error.get("message") or error))
    for wrapper in _WRAPPERS:
        event = event.get(wrapper, event)
    return event


def _joined(chunks: list[Any]) -> list[Any]:
    parts: list[Any] = []
    for is_text, group in groupby(chunks, lambda part: "text" in part):
        run = list(group)
        parts += [{"text": "".join(part["text"] for part in run)}] if is_text else run
    return parts


def _append(parts: list[Any], more: list[Any]) -> None:
    """Add parts to an artifact, joining a chunk of text to the one before it."""
    if parts and more and "text" in parts[-1] and "text" in more[0]:
        parts[-1]["text"] += more.pop(0)["text"]
    parts += more


def _text(parts: list[Any]) -> str:
    return "\n\n".join(part["text"] for part in parts if part.get("text"))


def _file(part: dict[str, Any]) -> dict[str, Any]:
    legacy = part.get("file") or {}
    file = {
        "filename": part.get("filename") or legacy.get("name"),
        "mimeType": part.get("mediaType") or legacy.get("mimeType"),
        "url": part.get("url") or legacy.get("uri"),
        "data": part.get("raw") or legacy.get("bytes"),
    }
    return {key: value for key, value in file.items() if value}
