"""Keep one upstream connected: list its tools, notice its loss, and try again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from contextvars import Context

from fanlight.capabilities import Caller
from fanlight.content.formats.markdown.plain import counted

from .config.entries import Entry
from .config.templates import CliTemplate
from .connection import Connection, Listing, Tool, ToolResult, UpstreamCall
from .failures import NotDelivered, Rejected, Unreachable, reason_of
from .senders import Sender, TokenSource
from .slots import COMMAND_GAP_SECONDS, MOST_COMMANDS, MOST_REQUESTS, Slots

logger = logging.getLogger("fanlight.upstreams")

# A call cuts the longer pauses short, but never the first: callers cannot force a restart loop.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_LONGEST_RETRY_AFTER = 300
_CLOSING_SECONDS = 3

Connect = Callable[[], AbstractAsyncContextManager[Connection]]


class RunningCalls:
    """Counts the calls on a connection, so that closing it need not cut them short."""

    def __init__(self) -> None:
        self.count = 0
        self._finished = asyncio.Event()

    def __enter__(self) -> None:
        self.count += 1

    def __exit__(self, *details: object) -> None:
        self.count -= 1
        self._finished.set()

    async def wait_for_all(self) -> None:
        while self.count:
            self._finished.clear()
            await self._finished.wait()


class Supervisor:
    """Keeps one upstream connected, and passes all callers' calls to that connection."""

    def __init__(
        self, entry: Entry, connect: Connect, on_tools: Callable[["Supervisor"], Awaitable[None]]
    ) -> None:
        self.entry = entry
        self.listing = Listing()
        """The last one. It outlasts an outage, so that callers learn why a call fails."""
        self.has_listed = False
        self._connect, self._on_tools = connect, on_tools
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_stopping = False
        self.problem = ""
        self._wanted, self._attempt_over = asyncio.Event(), asyncio.Event()
        self._running = RunningCalls()
        self.calls = RunningCalls()
        """Those that have begun, even if they still wait for a token, a session or a slot."""
        self.token_source: TokenSource | None = None
        self._commands = Slots(entry.name, MOST_COMMANDS, COMMAND_GAP_SECONDS)
        self._requests = Slots(entry.name, MOST_REQUESTS)

    @property
    def is_up(self) -> bool:
        return self._connection is not None and self._connection.is_open

    @property
    def has_caller_sessions(self) -> bool:
        """Return whether each caller has a session of its own, which this process holds."""
        return False

    @property
    def session_count(self) -> int:
        return 0

    async def sender_for(self, caller: Caller, base_url: str) -> Sender:
        """Return the caller as this upstream is to see it, with any token of its own."""
        if self._is_stopping:
            raise Unreachable("it has just been changed or removed, and this call did not run")
        sender = Sender.of(caller, self.entry.policy.headers, base_url)
        if self.token_source:
            address = self.entry.address or self.entry.policy.oauth.resource or ""
            await sender.sign_in(self.token_source, address)
        return sender

    def slots_for(self, tool: Tool) -> Slots:
        """Return the slots that a call of this tool needs one of."""
        return self._commands if isinstance(tool.target, CliTemplate) else self._requests

    async def prepare(self, sender: Sender) -> None:
        """Open what this caller's call needs, before the call's own time starts to run."""

    async def connection_for(self, sender: Sender) -> Connection:
        return await self._connected()

    async def call(self, call: UpstreamCall) -> ToolResult:
        with suppress(NotDelivered):
            return await self._send(call)
        return await self._send(call)

    async def start(self, *, is_patient: bool) -> None:
        """Wait for the first attempt. Unless patient, leave a slow one to the background."""
        first_attempt = self._attempt_over
        self._task = asyncio.create_task(self._keep(), context=Context())
        await wait_for(first_attempt, None if is_patient else self.entry.policy.start_timeout)
        if not first_attempt.is_set():
            logger.warning("%s has not answered yet. Its tools will follow.", self.entry.name)

    async def stop(self) -> None:
        self._is_stopping = True
        if self._task:
            await stop_task(self._task)

    async def _send(self, call: UpstreamCall) -> ToolResult:
        connection = await self._connected()
        with self._running:
            return await connection.call(call)

    async def _keep(self) -> None:
        """Reconnect for ever. One task owns each connection, as the MCP client requires."""
        clock, pause = asyncio.get_running_loop().time, _FIRST_PAUSE
        while True:
            began = clock()
            try:
                await self._hold()
            except Exception as error:
                if self._is_stopping:
                    return  # A transport failed while it was closing.
                self._report(error)
                if self._connection is None:
                    self._end_attempt()
            self._connection = None
            is_flapping = clock() - began < _LONGEST_PAUSE
            pause = min(2 * pause, _LONGEST_PAUSE) if is_flapping else _FIRST_PAUSE
            await asyncio.sleep(_FIRST_PAUSE)
            await wait_for(self._wanted, pause - _FIRST_PAUSE)

    async def _hold(self) -> None:
        async with (
            asyncio.timeout(self.entry.policy.connect_timeout) as deadline,
            self._connect() as connection,
        ):
            listing = await connection.list_tools()
            deadline.reschedule(None)
            await self._adopt(connection, listing)
            try:
                while True:
                    await connection.wait_for_change()
                    await self._adopt(connection, await self._list_again(connection))
            except Exception as error:
                self._connection = None
                self._report(error)
            await self._running.wait_for_all()

    async def _list_again(self, connection: Connection) -> Listing:
        """Ask until a listing comes. Calls go on meanwhile, with the tools of the last one."""
        pause, failures = _FIRST_PAUSE, 0
        while True:
            try:
                async with asyncio.timeout(self.entry.policy.timeout):
                    return await connection.list_tools()
            except Exception as error:
                failures += 1
                is_passing = isinstance(error, Rejected) and error.is_passing
                if not connection.is_open or (failures > 1 and not is_passing):
                    raise
                if failures > 2:
                    self._report(error)
                asked = (error.wait or 0) if isinstance(error, Rejected) else 0
            await wait_for(self._wanted, max(pause, min(asked, _LONGEST_RETRY_AFTER)))
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def _connected(self) -> Connection:
        if not self.is_up:
            self._wanted.set()
            await self._attempt_over.wait()
        if self._connection is None:
            raise Unreachable(self.problem)
        return self._connection

    async def _adopt(self, connection: Connection, listing: Listing) -> None:
        if is_new := connection is not self._connection:
            logger.info("%s is up, with %s.", self.entry.name, counted(len(listing.tools), "tool"))
        if listing != self.listing or not self.has_listed:
            self.listing, self.has_listed = listing, True
            await self._on_tools(self)
        self._connection, self.problem = connection, ""
        if is_new or connection.is_open:
            self._end_attempt()

    def _end_attempt(self) -> None:
        self._attempt_over.set()
        self._attempt_over = asyncio.Event()
        self._wanted.clear()

    def _report(self, error: Exception) -> None:
        problem = self._scrubbed(reason_of(error))
        if problem != self.problem:
            logger.warning("%s is down, and will be tried again: %s", self.entry.name, problem)
        self.problem = problem

    def _scrubbed(self, reason: str) -> str:
        """Return the reason as one short line, without secrets."""
        return " ".join(self.entry.scope.secrets.scrub_text(reason).split())[:500]


async def stop_task(task: asyncio.Task[None]) -> None:
    """Cancel a task that holds a connection, and again if its polite closing takes too long."""
    while task.cancel():
        await asyncio.wait([task], timeout=_CLOSING_SECONDS)


async def wait_for(event: asyncio.Event, seconds: float | None) -> None:
    """Wait for an event, but no longer than this."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
