"""Who is calling, and through what."""

import asyncio
import os
from collections.abc import Awaitable, Generator, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from .callers import Caller
from .events import Call, Listener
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
    call: Call | None = field(default=None, repr=False)
    """The call whose handler holds this context, or whose program does."""
    consent: Consent | None = field(default=None, repr=False)
    """In a program that may pause: what its caller has said to this one call."""
    loop: asyncio.AbstractEventLoop | None = field(default=None, repr=False)
    """The one that runs `call`, for a handler that reports from another thread."""

    @property
    def audience(self) -> Hashable:
        """The key of every listing: the caller's audience, and whether a program is asking."""
        return self.caller.audience, self.surface == PROGRAM

    def for_handler(self, call: Call) -> "Context":
        """The context that a call's handler gets."""
        return Context(
            self.caller,
            self.surface,
            self.base_url,
            self.request_id,
            self.approval_token,
            self.listeners,
            call,
            self.consent,
            asyncio.get_running_loop(),
        )

    def for_program(self, *listeners: Listener, consent: Consent | None = None) -> "Context":
        """The context of a call from inside a program: the same caller, and no token."""
        return Context(
            self.caller,
            PROGRAM,
            self.base_url,
            self.request_id,
            None,
            listeners,
            self.call,
            consent,
        )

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
        return _Turn()

    def _tell(self, progress: Progress) -> None:
        if self.call:
            for listener in self.call.listeners:
                listener.on_progress(self.call, progress)


class _Turn:
    """Lets the report be sent. Unlike a coroutine, it need not be awaited."""

    def __await__(self) -> Generator[object, None, None]:
        return asyncio.sleep(0).__await__()


def _is_running(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
