"""Who is calling, and through what."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic_core import to_jsonable_python

from ..definition.standard_failures import CannotAsk
from .callers import Caller
from .dialogues import Check
from .events import CallState, Listener
from .forms import Form
from .peers import LOG_LEVELS, TAKES_FORMS, Json, LogLevel, Peer
from .progress import Progress

PROGRAM = "program"

_CANNOT_PAUSE = Peer(advice="A program can ask only if `execute` is sent with `pause: true`.")
T = TypeVar("T")

Consent: TypeAlias = Literal["unasked", "yes", "no"]


@dataclass(slots=True)
class Context:
    """The facts of one request. A handler gets it with `context: Context = inject()`."""

    caller: Caller
    surface: str
    """A protocol's, such as "rest" or "mcp"; or "cli", "python", "program" or "site"."""
    base_url: str = ""
    """The gateway's address with any prefix and no trailing slash; empty without a server."""
    request_id: str = field(default_factory=lambda: os.urandom(8).hex())
    approval_token: str | None = field(default=None, repr=False)
    input_token: str | None = field(default=None, repr=False)
    """Set if this request answers a question of a call that is being held."""
    input_responses: Mapping[str, Json] | None = field(default=None, repr=False)
    """The answers, where they come as MCP's responses and not as the input."""
    cancel_key: str | None = field(default=None, repr=False)
    """Where in the mailbox its caller may cancel a program, and still get the outcome."""
    peer: Peer = field(default_factory=lambda: TAKES_FORMS, repr=False)
    listeners: tuple[Listener, ...] = field(default=(), repr=False)
    """These hear this request's calls, after those that hear every call."""
    current: CallState | None = field(default=None, repr=False)
    """The call whose handler holds this context, or whose program does."""
    consent: Consent | None = field(default=None, repr=False)
    """In a program that may pause: what its caller has said to this one call."""
    loop: asyncio.AbstractEventLoop | None = field(default=None, repr=False)
    """The gateway's event loop, for a handler that reports from another thread."""
    call_path: "CallPath | None" = field(default=None, repr=False)

    def for_handler(self, call: CallState, call_path: "CallPath") -> "Context":
        """Return the context that a call's hooks and handler get."""
        inner = self._copy()
        inner.current, inner.loop, inner.call_path = call, asyncio.get_running_loop(), call_path
        return inner

    def for_program(self, *listeners: Listener, consent: Consent | None = None) -> "Context":
        """Return the context of a call from inside a program: the same caller, and no token."""
        inner = self._copy()
        inner.surface, inner.listeners, inner.consent = PROGRAM, listeners, consent
        inner.approval_token = inner.input_responses = None
        inner.peer = self.peer if consent else _CANNOT_PAUSE
        return inner

    async def call(self, name: str, input: Mapping[str, Any] | None = None) -> Any:
        """Call another capability as this caller. It returns JSON data, or raises a `Failure`."""
        if self.call_path is None or (self.loop and not _is_running(self.loop)):
            raise RuntimeError("Await context.call in an async handler, a hook or a route.")
        # Only the program itself is kept to the capabilities that are marked for the sandbox.
        surface = "python" if self.surface == PROGRAM else self.surface
        inner = self._copy()
        inner.surface, inner.consent = surface, None
        return await self.call_path(name, dict(input or {}), inner)

    @property
    def client_capabilities(self) -> Mapping[str, Any]:
        """Return which of `elicitation`, `sampling` and `roots` the caller's client can answer."""
        return self.peer.capabilities

    async def elicit(self, message: str, model: type[T]) -> T | None:
        """Ask the caller to fill in a form, and return it, or None if they decline."""
        form = Form(message, model)
        responses = await self.request({form.key: form.request}, lambda _, got: form.parse(got))
        response = responses[form.key]
        is_accepted = response.get("action") == "accept"
        return form.parse(response.get("content") or {}) if is_accepted else None

    async def request(self, requests: Mapping[str, Json], check: Check | None = None) -> Json:
        """Send the client MCP's requests for input, sampling or roots, and return its responses."""
        if self.loop and not _is_running(self.loop):
            raise RuntimeError("Ask the caller from an async handler or a hook.")
        self.peer.require(requests.values())
        if not (self.current and self.current.dialogue):
            raise CannotAsk("Nobody can be asked: no caller waits for this call.", required={})
        return await self.current.dialogue.ask(requests, check)

    def log(self, level: LogLevel, data: object, logger: str | None = None) -> Awaitable[None]:
        """Send a log message to an MCP client that wants it. Only an async handler awaits this."""
        if level not in LOG_LEVELS:
            raise ValueError(f"The levels are {', '.join(LOG_LEVELS)}.")
        message = {"level": level, "data": to_jsonable_python(data, fallback=str)}
        message |= {"logger": logger} if logger else {}
        return self._tell(lambda listener, call: listener.on_log(call, message))

    def progress(
        self, done: float, total: float | None = None, message: str | None = None
    ) -> Awaitable[None]:
        """Tell the caller how far the handler is. Only an async handler awaits this."""
        progress = Progress.of(done, total, message)
        return self._tell(lambda listener, call: listener.on_progress(call, progress))

    def _copy(self) -> "Context":
        return Context(*_values_of(self))  # `replace` takes five times as long.

    def _tell(self, tell: Callable[[Listener, CallState], None]) -> Awaitable[None]:
        def tell_all() -> None:
            if call := self.current:
                for listener in call.listeners:
                    tell(listener, call)

        if self.loop is None or _is_running(self.loop):
            tell_all()
        else:
            with suppress(RuntimeError):  # A thread can outlive the gateway.
                self.loop.call_soon_threadsafe(tell_all)
        return _Yield()


CallPath: TypeAlias = Callable[[str, object, Context], Awaitable[Any]]
_values_of = attrgetter(*(each.name for each in fields(Context)))


class _Yield:
    """Lets the report be sent. Unlike a coroutine, it need not be awaited."""

    def __await__(self) -> Generator[object, None, None]:
        return asyncio.sleep(0).__await__()


def _is_running(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
