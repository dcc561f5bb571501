"""Give each caller its own session of an MCP server, which on stdio is its own process."""

import asyncio
import hashlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, TypeAlias, runtime_checkable

from cachetools import TTLCache

from fanlight.capabilities import Busy, Caller
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.tasks.store import TaskStore

from ..config.entries import Entry
from ..connection import Connection, ToolResult, UpstreamCall
from ..failures import SessionLost, Unreachable
from ..senders import Sender, current_sender
from ..supervisor import Supervisor, stop_task
from .caller_session import CallerSession, with_loss
from .connection import ServerConnector, Session
from .older_sessions import OlderSessions

logger = logging.getLogger("fanlight.upstreams")

_MOST_PROCESSES, _MOST_REMOTE_SESSIONS = 32, 1000
_MOST_LOSSES, _LOSS_SECONDS = 10_000, 24 * 3600
_HOLDERS = "upstream-session:v1"
_MOVED = (
    "another replica of the gateway held it, or the gateway was restarted or its options changed"
)

_CallerKey: TypeAlias = tuple[bool, str]


@runtime_checkable
class Doubtable(Protocol):
    def doubt(self) -> None:
        """Have whoever holds the connection check that the server still answers."""


class IsolatingSupervisor(Supervisor):
    """Lists a server's tools in a session of its own, and makes each call in its caller's."""

    def __init__(
        self,
        entry: Entry,
        connector: ServerConnector,
        on_tools: Callable[[Supervisor], Awaitable[None]],
        store: TaskStore | None,
    ) -> None:
        super().__init__(entry, connector.connect, on_tools)
        self._connector, self._store = connector, store
        usual = _MOST_PROCESSES if connector.server.command else _MOST_REMOTE_SESSIONS
        self._most_sessions = entry.policy.max_sessions or usual
        self._sessions: dict[_CallerKey, CallerSession] = {}
        self._losses: TTLCache[_CallerKey, str] = TTLCache(_MOST_LOSSES, _LOSS_SECONDS)
        """Why each caller's last session ended, until that caller has been told."""
        self._older = OlderSessions(entry, connector.server, self._most_sessions)
        self._holder_id = secrets.token_bytes(16)

    @property
    def has_caller_sessions(self) -> bool:
        return self._has_sessions and self.entry.policy.isolation == "caller"

    @property
    def session_count(self) -> int:
        return len(self._sessions)

    @property
    def _has_sessions(self) -> bool:
        return bool(self._connector.server.command) or self.listing.has_session

    @property
    def _is_personal(self) -> bool:
        """Return whether each caller needs a connection of its own."""
        return self._has_sessions

    async def prepare(self, sender: Sender) -> None:
        if not self._is_personal:
            return
        if (session := self._sessions.get(_key(sender.caller))) and session.is_open:
            old, new = (
                (each.identity, self._connector.server_for(each.caller))
                for each in (session.sender, sender)
            )
            if old == new:
                session.sender.take_token_of(sender)
                return
            session.end("you have signed in anew")
        with self._noticing_outage(sender.caller):
            try:
                async with asyncio.timeout(self.entry.policy.connect_timeout):
                    await self._session_for(sender)
            except TimeoutError:
                raise Unreachable("it did not open a session in time") from None

    async def connection_for(self, sender: Sender) -> Connection:
        session = await self._session_for(sender)
        return session.connection if session else await self._connected()

    async def stop(self) -> None:
        tasks = [session.task for session in self._sessions.values()]
        await asyncio.gather(super().stop(), self._older.stop(), *map(stop_task, tasks))

    async def _send(self, call: UpstreamCall) -> ToolResult:
        sender = current_sender() or Sender(call.caller)
        with self._noticing_outage(call.caller):
            if session := await self._session_for(sender):
                await self._check_for_loss(session, call.caller)
                return await session.call(call, leaves_state=self.has_caller_sessions)
        is_newer = isinstance(self._connection, Session) and self._connection.is_modern
        may_go_older = is_newer and not self.entry.policy.protocol
        if may_go_older and (result := await self._older.call(call, sender)):
            return result
        return await super()._send(call)

    @contextmanager
    def _noticing_outage(self, caller: Caller) -> Iterator[None]:
        """Have an unreachable server checked, and tell the caller of any session that it cost."""
        try:
            yield
        except Unreachable as fault:
            if isinstance(self._connection, Doubtable):
                self._connection.doubt()
            raise (with_loss(fault) if self._losses.pop(_key(caller), None) else fault) from None

    async def _session_for(self, sender: Sender) -> CallerSession | None:
        """Return the caller's open session, or None if the server issues no sessions."""
        key = _key(sender.caller)
        if (session := self._sessions.get(key)) and session.ending:
            await asyncio.wait([session.task])
        if key not in self._sessions:
            await self._connected()
            if not self._is_personal:
                return None
        # Another of the caller's calls may have opened one meanwhile.
        session = self._sessions.get(key) or self._open(key, sender)
        await session.wait_until_open()
        return session

    def _open(self, key: _CallerKey, sender: Sender) -> CallerSession:
        caller = sender.caller
        self._connector.server_for(caller)  # So that an unfit caller gets its own reason.
        anonymous = sum(not authenticated for authenticated, _ in self._sessions)
        has_share = caller.authenticated or anonymous < self._most_sessions // 2
        if len(self._sessions) >= self._most_sessions or not has_share:
            message = f"The call did not run: {self.entry.name} has no room for another session."
            raise Busy(f"{message} Try again in 30 s.", retry_after=30)
        # There is only one operator, who may be a desktop client that pauses for hours.
        idle_seconds = None if caller is OPERATOR else self.entry.policy.idle_timeout
        self._sessions[key] = CallerSession(self.entry, self._connector, sender, idle_seconds)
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
        is_movable = caller is not OPERATOR and self.has_caller_sessions
        has_moved = is_movable and await self._take_over(caller)
        if has_moved and session.has_state:
            session.has_state = False
            session.end(_MOVED)  # It lacks whatever the caller has done elsewhere since.
        reason = self._losses.pop(_key(caller), None)
        if has_moved or reason:
            raise SessionLost(reason or _MOVED)

    async def _take_over(self, caller: Caller) -> bool:
        """Record that this process holds the caller's session, and return whether another did."""
        if self._store is None:
            return False
        digest = hashlib.sha256(ascii([self.entry.name, *_key(caller)]).encode()).hexdigest()
        note, holder = f"{_HOLDERS}:{digest}", None
        with suppress(Busy):  # A session works without Redis.
            holder = await self._store.note(note)
            if holder != self._holder_id:
                await self._store.keep_note(note, self._holder_id, caller, _LOSS_SECONDS)
        return holder not in (None, self._holder_id)


def _key(caller: Caller) -> _CallerKey:
    return caller.authenticated, caller.id
