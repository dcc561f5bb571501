"""What one request's MCP client has declared, and the way to reach it before the reply."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import CallState, Listener, Tracker
from fanlight.capabilities.calls.peers import LOG_LEVELS, Json, Peer

from .. import jsonrpc
from ..outbox import Outbox
from .sessions import APPS, Session

_ANSWERS = ("elicitation", "sampling", "roots")


@dataclass(slots=True)
class McpPeer(Peer):
    """The client of one MCP request."""

    session: Session | None = None
    outbox: Outbox | None = None
    calls: Tracker = field(default_factory=Tracker)
    """What the request's calls have come to."""
    dispatcher: Dispatcher | None = None
    """It holds the calls that wait for this client's answer."""

    def declare(self, capabilities: object, *, is_reachable: bool) -> None:
        """Take note of its capabilities. An older client is asked on its request's own stream."""
        declared: Mapping[str, Any] = capabilities if isinstance(capabilities, dict) else {}
        names = _ANSWERS if is_reachable and declared else ()
        self.capabilities = {n: declared[n] for n in names if isinstance(declared.get(n), dict)}
        self.shows_apps = isinstance(others := declared.get("extensions"), dict) and APPS in others


def peer_of(context: Context) -> McpPeer:
    return context.peer if isinstance(context.peer, McpPeer) else McpPeer()


class Logs(Listener):
    """Sends a client the log messages that are severe enough for it."""

    def __init__(self, level: str, outbox: Outbox) -> None:
        self._wanted, self._outbox = LOG_LEVELS[LOG_LEVELS.index(level) :], outbox

    def on_log(self, call: CallState, message: Json) -> None:
        if message["level"] in self._wanted:
            self._outbox.put(jsonrpc.notification("notifications/message", message))


def send_logs(level: object, context: Context) -> None:
    peer = peer_of(context)
    if isinstance(level, str) and level in LOG_LEVELS and peer.outbox:
        peer.log_level = level
        context.listeners += (Logs(level, peer.outbox),)
