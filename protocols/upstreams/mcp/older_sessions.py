"""Speak an older client's own revision to a remote server that has both.

Most handlers ask their client things in a way that works only in a session. Such a server keeps
no state that matters, since it also works without, so these sessions come and go in silence.
"""

import asyncio
from dataclasses import replace

from mcp import types

from fanlight.capabilities import Failure

from ...mcp.peers import McpPeer
from ..config.entries import Entry
from ..config.templates import Server
from ..connection import ToolResult, UpstreamCall
from ..failures import NotDelivered, Rejected, UpstreamFault
from ..senders import Sender
from ..supervisor import stop_task
from .caller_session import CallerSession
from .connection import ServerConnector

# The Python SDK's words for a handler that asks in rounds. Such a handler expects to run again.
_ASKS_IN_ROUNDS = types.INTERNAL_ERROR, "Handler returned an invalid result"
_RETRY_SECONDS = 600


class OlderSessions:
    """One server's sessions on 2025-11-25, for each caller whose client could be asked there."""

    def __init__(self, entry: Entry, server: Server, most: int) -> None:
        policy = entry.policy.model_copy(update={"protocol": "2025-11-25"})
        self._entry = replace(entry, policy=policy)
        self._connector, self._most = ServerConnector(self._entry, server), most
        self._sessions: dict[tuple[bool, str], CallerSession] = {}
        self._useless_until = 0.0
        self._asking_in_rounds: set[str] = set()

    async def call(self, call: UpstreamCall, sender: Sender) -> ToolResult | None:
        """Return None for a call that is to go the newer way."""
        peer = call.downstream.peer
        is_older = isinstance(peer, McpPeer) and peer.session and peer.capabilities
        may_need_it = call.tool.target.is_usual and call.tool.name not in self._asking_in_rounds
        if not (is_older and may_need_it and (session := await self._of(sender))):
            return None
        try:
            return await session.call(call, leaves_state=False)
        except NotDelivered:
            return None
        except Rejected as rejection:
            if (rejection.rpc_code, str(rejection)) != _ASKS_IN_ROUNDS:
                raise
            self._asking_in_rounds.add(call.tool.name)
            return None

    async def stop(self) -> None:
        await asyncio.gather(*(stop_task(session.task) for session in self._sessions.values()))

    async def _of(self, sender: Sender) -> CallerSession | None:
        key, clock = (
            (sender.caller.authenticated, sender.caller.id),
            asyncio.get_running_loop().time,
        )
        if clock() < self._useless_until:
            return None
        if is_new := key not in self._sessions:
            if len(self._sessions) >= (
                self._most if sender.caller.authenticated else self._most // 2
            ):
                return None
            idle = self._entry.policy.idle_timeout
            self._sessions[key] = CallerSession(self._entry, self._connector, sender, idle)
            self._sessions[key].task.add_done_callback(lambda _: self._sessions.pop(key))
        session = self._sessions[key]
        try:
            await session.wait_until_open()
            if is_new:
                await session.connection.read_list("tools")  # It shows whether there is a session.
                if not session.connection.has_session:
                    session.end("it issues no session")
        except (UpstreamFault, Failure):
            if session.is_open:
                session.end("it refused a listing")
        if session.is_open and session.sender.identity != sender.identity:
            session.end("its caller has signed in anew")
        elif session.is_open:
            session.sender.take_token_of(sender)
            return session
        elif is_new and not sender.refusal:
            self._useless_until = clock() + _RETRY_SECONDS
        return None
