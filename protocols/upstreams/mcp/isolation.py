"""Give each caller its own session of an MCP server, which on stdio is its own process."""

import asyncio
import hashlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import Context
from typing import TypeAlias

from cachetools import TTLCache

from fanlight.capabilities import Busy, Caller
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.tasks.store import TaskStore

from ..config.entries import Entry
from ..connection import ToolResult, UpstreamCall
from ..failures import NotDelivered, SessionLost, Unreachable, UpstreamFault, reason_of
from ..supervisor import RunningCalls, Supervisor, stop_task
from .connection import ServerConnector, Session

logger = logging.getLogger("fanlight.upstreams")

_MOST_PROCESSES, _MOST_REMOTE_SESSIONS = 32, 256
_MOST_LOSSES, _LOSS_SECONDS = 10_000, 24 * 3600
_RESTART_PAUSE = 0.25
_HOLDERS = "upstream-session:v1"
_MOVED = "another replica of the gateway held it, or the gateway was restarted"

_CallerKey: TypeAlias = tuple[bool, str]


class CallerSession:
    """One caller's session. A task owns it from start to end, as the MCP client requires."""

    def __init__(
        self,
        entry: Entry,
        connect: Callable[[], AbstractAsyncContextManager[Session]],
        idle_seconds: float | None,
    ) -> None:
        self.has_state = False
        """Whether a call may have left something in it, of whose loss the caller has not heard."""
        self._entry, self._idle_seconds = entry, idle_seconds
        self._session: Session | None = None
        self._fault: UpstreamFault | None = None
        self._attempted, self._running = asyncio.Event(), RunningCalls()
        self._idle_timer: asyncio.TimerHandle | None = None
        # It outlasts the request that opens it, so it must not keep that request's trace.
        self.task = asyncio.create_task(self._hold(connect), context=Context())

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
            raise Unreachable(str(self._fault))

    def end(self, reason: str) -> None:
        """Close it once the calls that are running have finished."""
        assert self._session
        self._session.end(Unreachable(reason))

    async def call(self, call: UpstreamCall) -> ToolResult:
        assert self._session
        had_state, self.has_state = self.has_state, True
        try:
            with self._running:
                if self.ending:
                    raise NotDelivered(str(self.ending))
                return await self._session.call(call)
        except Unreachable as fault:
            if not self.ending:
                raise
            self.has_state = False
            if not isinstance(fault, NotDelivered):
                raise _with_loss(fault) from None
            raise (SessionLost(str(self.ending)) if had_state else fault) from None
        finally:
            self._restart_idle_timer()

    async def _hold(self, connect: Callable[[], AbstractAsyncContextManager[Session]]) -> None:
        try:
            async with (
                asyncio.timeout(self._entry.policy.connect_timeout) as deadline,
                connect() as self._session,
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
        if not self._running.count:
            self.end(f"it was idle for {self._idle_seconds:g} s")


class IsolatingSupervisor(Supervisor):
    """Lists a server's tools in a session of its own, and makes each call in its caller's."""

    def __init__(
        self,
        entry: Entry,
        connector: ServerConnector,
        on_tools: Callable[[Supervisor], Awaitable[None]],
        store: TaskStore,
    ) -> None:
        super().__init__(entry, connector.connect, on_tools)
        self._connector, self._store = connector, store
        usual = _MOST_PROCESSES if connector.server.command else _MOST_REMOTE_SESSIONS
        self._most_sessions = entry.policy.max_sessions or usual
        self._sessions: dict[_CallerKey, CallerSession] = {}
        self._losses: TTLCache[_CallerKey, str] = TTLCache(_MOST_LOSSES, _LOSS_SECONDS)
        """Why each caller's last session ended, until that caller has been told."""
        self._holder_id = secrets.token_bytes(16)

    @property
    def has_caller_sessions(self) -> bool:
        return bool(self._connector.server.command) or self.listing.has_session

    async def prepare(self, caller: Caller) -> None:
        session = self._sessions.get(_key(caller))
        if not self.has_caller_sessions or (session and session.is_open):
            return
        with self._noticing_outage(caller):
            try:
                async with asyncio.timeout(self.entry.policy.connect_timeout):
                    await self._session_for(caller)
            except TimeoutError:
                raise Unreachable("it did not open a session in time") from None

    async def stop(self) -> None:
        tasks = [session.task for session in self._sessions.values()]
        await asyncio.gather(super().stop(), *map(stop_task, tasks))

    async def _send(self, call: UpstreamCall) -> ToolResult:
        with self._noticing_outage(call.caller):
            if session := await self._session_for(call.caller):
                await self._check_for_loss(session, call.caller)
                return await session.call(call)
        return await super()._send(call)

    @contextmanager
    def _noticing_outage(self, caller: Caller) -> Iterator[None]:
        """Have an unreachable server checked, and tell the caller of any session that it cost."""
        try:
            yield
        except Unreachable as fault:
            if isinstance(self._connection, Session):
                self._connection.doubt()
            raise (_with_loss(fault) if self._losses.pop(_key(caller), None) else fault) from None

    async def _session_for(self, caller: Caller) -> CallerSession | None:
        """Return the caller's open session, or None if the server issues no sessions."""
        key = _key(caller)
        if (session := self._sessions.get(key)) and session.ending:
            await asyncio.wait([session.task])
        if key not in self._sessions:
            await self._connected()
            if not self.has_caller_sessions:
                return None
        # Another of the caller's calls may have opened one meanwhile.
        session = self._sessions.get(key) or self._open(key, caller)
        await session.wait_until_open()
        return session

    def _open(self, key: _CallerKey, caller: Caller) -> CallerSession:
        anonymous = sum(not authenticated for authenticated, _ in self._sessions)
        has_share = caller.authenticated or anonymous < self._most_sessions // 2
        if len(self._sessions) >= self._most_sessions or not has_share:
            message = f"The call did not run: {self.entry.name} has no room for another session."
            raise Busy(f"{message} Try again in 30 s.", retry_after=30)
        # There is only one operator, who may be a desktop client that pauses for hours.
        idle_seconds = None if caller is OPERATOR else self.entry.policy.idle_timeout
        self._sessions[key] = CallerSession(self.entry, self._connector.connect, idle_seconds)
        self._sessions[key].task.add_done_callback(lambda _: self._forget(key))
        return self._sessions[key]

    def _forget(self, key: _CallerKey) -> None:
        session = self._sessions.pop(key)
        reason = self._scrubbed(str(session.ending))
        if not self._is_stopping:
            logger.info("A caller's session of %s is down: %s", self.entry.name, reason)
        if session.has_state:
            self._losses[key] = reason

    async def _check_for_loss(self, session: CallerSession, caller: Caller) -> None:
        """Raise `SessionLost` if the caller's last call went to another session than this."""
        has_moved = caller is not OPERATOR and await self._take_over(caller)
        if has_moved and session.has_state:
            session.has_state = False
            session.end(_MOVED)  # It lacks whatever the caller has done elsewhere since.
        reason = self._losses.pop(_key(caller), None)
        if has_moved or reason:
            raise SessionLost(reason or _MOVED)

    async def _take_over(self, caller: Caller) -> bool:
        """Record that this process holds the caller's session, and return whether another did."""
        digest = hashlib.sha256(ascii([self.entry.name, *_key(caller)]).encode()).hexdigest()
        note, holder = f"{_HOLDERS}:{digest}", None
        with suppress(Busy):  # A session works without Redis.
            holder = await self._store.note(note)
            if holder != self._holder_id:
                await self._store.keep_note(note, self._holder_id, caller, _LOSS_SECONDS)
        return holder not in (None, self._holder_id)


def _key(caller: Caller) -> _CallerKey:
    return caller.authenticated, caller.id


def _with_loss(fault: Unreachable) -> Unreachable:
    return Unreachable(f"{str(fault).rstrip('.')}. Your session with it is lost, with all it held")
