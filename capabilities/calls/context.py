"""Who is calling, and through what."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from .callers import Caller
from .events import CallState, Listener
from .progress import Progress

PROGRAM = "program"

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
        return replace(self, current=call, loop=asyncio.get_running_loop(), call_path=call_path)

    def for_program(self, *listeners: Listener, consent: Consent | None = None) -> "Context":
        """Return the context of a call from inside a program: the same caller, and no token."""
        return replace(
            self, surface=PROGRAM, approval_token=None, listeners=listeners, consent=consent
        )

    async def call(self, name: str, input: Mapping[str, Any] | None = None) -> Any:
        """Call another capability as this caller. It returns JSON data, or raises a `Failure`."""
        if self.call_path is None or (self.loop and not _is_running(self.loop)):
            raise RuntimeError("Await context.call in an async handler, a hook or a route.")
        # Only the program itself is kept to the capabilities that are marked for the sandbox.
        surface = "python" if self.surface == PROGRAM else self.surface
        inner = replace(self, surface=surface, consent=None)
        return await self.call_path(name, dict(input or {}), inner)

    def progress(
        self, done: float, total: float | None = None, message: str | None = None
    ) -> Awaitable[None]:
        """Tell the caller how far the handler is. Only an async handler awaits this."""
        progress = Progress.of(done, total, message)
        if self.loop is None or _is_running(self.loop):
            self._tell(progress)
        else:
            with suppress(RuntimeError):  # A thread can outlive the gateway.
                self.loop.call_soon_threadsafe(self._tell, progress)
        return _Yield()

    def _tell(self, progress: Progress) -> None:
        if self.current:
            for listener in self.current.listeners:
                listener.on_progress(self.current, progress)


CallPath: TypeAlias = Callable[[str, object, Context], Awaitable[Any]]


class _Yield:
    """Lets the report be sent. Unlike a coroutine, it need not be awaited."""

    def __await__(self) -> Generator[object, None, None]:
        return asyncio.sleep(0).__await__()


def _is_running(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
