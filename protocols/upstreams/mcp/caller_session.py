"""One caller's session of an MCP server, from its opening until it is lost or idle."""

import asyncio
from contextvars import Context

from ..config.entries import Entry
from ..connection import ToolResult, UpstreamCall
from ..failures import NotDelivered, SessionLost, Unreachable, UpstreamFault, reason_of
from ..senders import Sender
from ..supervisor import RunningCalls
from .connection import ServerConnector, Session

_RESTART_PAUSE = 0.25


class CallerSession:
    """One caller's session. A task owns it from start to end, as the MCP client requires."""

    def __init__(
        self,
        entry: Entry,
        connector: ServerConnector,
        sender: Sender,
        idle_seconds: float | None,
    ) -> None:
        self.sender = sender
        """It also sends what no call asks for, such as the request that ends the session."""
        self.listed_at: float | None = None
        self.has_state = False
        """Whether a call may have left something in it, of whose loss the caller has not heard."""
        self._entry, self._idle_seconds = entry, idle_seconds
        self._session: Session | None = None
        self._fault: UpstreamFault | None = None
        self._attempted, self._running = asyncio.Event(), RunningCalls()
        self._idle_timer: asyncio.TimerHandle | None = None
        # It outlasts the request that opens it, so it must not keep that request's trace.
        self.task = asyncio.create_task(self._hold(connector), context=Context())

    @property
    def ending(self) -> UpstreamFault | None:
        """Return why it ended or could not be opened. It is None until then."""
        return (self._session and self._session.ending) or self._fault

    @property
    def is_open(self) -> bool:
        return self._attempted.is_set() and not self.ending

    async def wait_until_open(self) -> None:
        await self._attempted.wait()
        if self._session is None:
            raise self.sender.refusal or Unreachable(str(self._fault))

    @property
    def connection(self) -> Session:
        assert self._session
        return self._session

    def end(self, reason: str) -> None:
        """Close it once the calls that are running have finished."""
        self.connection.end(Unreachable(reason))

    async def call(self, call: UpstreamCall, *, leaves_state: bool) -> ToolResult:
        had_state, self.has_state = self.has_state, leaves_state
        try:
            with self._running:
                if self.ending:
                    raise NotDelivered(str(self.ending))
                return await self.connection.call(call)
        except Unreachable as fault:
            if not self.ending:
                raise
            self.has_state = False
            if not isinstance(fault, NotDelivered):
                raise with_loss(fault) from None
            raise (SessionLost(str(self.ending)) if had_state else fault) from None
        finally:
            self._restart_idle_timer()

    async def _hold(self, connector: ServerConnector) -> None:
        try:
            async with (
                asyncio.timeout(self._entry.policy.connect_timeout) as deadline,
                connector.connect(self.sender) as self._session,
            ):
                deadline.reschedule(None)
                self._attempted.set()
                self._restart_idle_timer()
                await self._session.wait_for_end()
                await self._running.wait_for_all()
        except Exception as error:
            self._fault = Unreachable(reason_of(error))
        finally:
            self._fault = self._fault or Unreachable("the session was closed")
            self._attempted.set()
            if self._idle_timer:
                self._idle_timer.cancel()
        await asyncio.sleep(_RESTART_PAUSE)  # So that a caller cannot force a restart loop.

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._idle_seconds and not self.ending:
            loop = asyncio.get_running_loop()
            self._idle_timer = loop.call_later(self._idle_seconds, self._end_if_idle)

    def _end_if_idle(self) -> None:
        if self.connection.changes.is_watched:
            self._restart_idle_timer()
        elif not self._running.count:
            self.end(f"it was idle for {self._idle_seconds:g} s")


def with_loss(fault: Unreachable) -> Unreachable:
    return Unreachable(f"{str(fault).rstrip('.')}. Your session with it is lost, with all it held")
