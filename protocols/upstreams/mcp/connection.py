"""The connection to one MCP server: its handshake, its listings and its calls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp import Client, types
from mcp.client import NotificationFilter, advertise
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from fanlight.capabilities import Caller, Failure

from ...mcp.revisions import is_modern
from ...mcp.sessions import APPS
from ..config.entries import Entry
from ..config.placeholders import LISTER, filled
from ..config.policy import DEFAULT_MAX_BYTES
from ..config.templates import Server
from ..connection import Listing, ToolResult, UpstreamCall
from ..failures import (
    NotDelivered,
    Oversized,
    Rejected,
    Unreachable,
    UpstreamFault,
    innermost,
    reason_of,
)
from ..senders import Sender
from ..supervisor import wait_for
from .callbacks import Callbacks
from .calls import Calls, get_extra
from .changes import Changes
from .declarations import SHOWS_APPS, declare
from .listing import Lister, read_pages
from .piped_calls import PipedCalls
from .remote import Delivery, HttpTransports, TooLong, watch_delivery
from .repairs import Repairs, flaw_in
from .stdio import OVERSIZED, stdio_transport
from .tasks import poll_tasks
from .translation import lack_in, rejection_of, result_of

# Some servers announce no changes, and a listing doubles as a sign of life.
_RELIST_SECONDS = 60
_CHANGES = (
    types.ToolListChangedNotification,
    types.ResourceListChangedNotification,
    types.PromptListChangedNotification,
)


class ServerConnector:
    """Opens sessions with one MCP server."""

    def __init__(self, entry: Entry, server: Server) -> None:
        self.server = server
        self._entry, self.lister = entry, Lister(entry, server)

    def server_for(self, caller: Caller) -> Server:
        """Return the server with this caller in its arguments and variables, or raise `Unfit`."""
        if not self._entry.has_own_processes:
            return self.server
        args = tuple(filled(text, caller) for text in self.server.args)
        env = {name: filled(text, caller) for name, text in self.server.env.items()}
        return self.server.model_copy(update={"args": args, "env": env})

    @asynccontextmanager
    async def connect(self, sender: Sender | None = None) -> AsyncIterator["Session"]:
        """Open a caller's session, or else the one in which the gateway lists the tools."""
        sender, faults = sender or Sender.of(LISTER, self._entry.policy.headers), []
        server = self.server_for(sender.caller)
        if server.command and self._entry.policy.isolation == "shared":
            sender.client = ()  # Its questions would name no caller.
        async with AsyncExitStack() as stack:
            stack.enter_context(sender.sending())
            for transport, mode in _ways(server, self._entry.policy.protocol):
                session = Session(self._entry, server, self.lister, transport)
                delivery = watch_delivery()
                try:
                    await session.open(stack, mode)
                except Exception as error:
                    faults.append(fault := session.fault_of(error, delivery))
                    if not isinstance(fault, Rejected) or sender.refusal:
                        break
                else:
                    yield session
                    return
        raise faults[0]


def _ways(server: Server, protocol: str | None) -> list[tuple[str, str]]:
    """Return the transports and handshakes to try, in order, until one is not refused."""
    mode = "legacy" if protocol and not is_modern(protocol) else "auto"
    if server.command and protocol:
        return [("stdio", mode)]
    if server.command:
        # Older servers can hang or crash on the probe with which `auto` opens.
        return [("stdio", "legacy"), ("stdio", "auto")]
    ways = [("streamable", mode), ("sse", "legacy")]
    if server.transport:
        return ways[1:] if server.transport == "sse" else ways[:1]
    return ways[::-1] if urlsplit(server.url or "").path.rstrip("/").endswith("/sse") else ways


class Session:
    """The `Connection` to an MCP server."""

    _client: Client
    _calls: Calls
    changes: Changes

    def __init__(self, entry: Entry, server: Server, lister: Lister, transport: str) -> None:
        self.ending: UpstreamFault | None = None
        """Why it ended. It is None while it is open."""
        self._entry, self._server, self._lister, self._transport = entry, server, lister, transport
        # A result may come twice over, as text and as structure. A listing needs room too.
        self._limit = 2 * max(entry.policy.max_bytes, DEFAULT_MAX_BYTES)
        self._transports = HttpTransports(entry, server, self._limit, self.end)
        self._session_refusal: types.ErrorData | None = None
        self._changed, self._is_in_doubt = asyncio.Event(), False
        self.has_ended = asyncio.Event()
        self._callbacks, self._repairs, self._sends_logs = Callbacks(), Repairs(), False

    @property
    def is_open(self) -> bool:
        return not self.ending

    @property
    def is_modern(self) -> bool:
        return is_modern(self._client.protocol_version)

    async def open(self, stack: AsyncExitStack, mode: str) -> None:
        piped = PipedCalls(self._callbacks.log)
        stdio = partial(stdio_transport, self._entry, self._server, self._limit, self.end, piped)
        transports: dict[str, Callable[[], Any]] = {
            "stdio": stdio,
            "streamable": self._transports.streamable,
            "sse": self._transports.sse,
        }
        callbacks = self._callbacks
        logs = NotificationFilter(callbacks.filter)
        client = Client(
            transports[self._transport](),
            mode=mode,
            message_handler=self._on_message,
            elicitation_callback=callbacks.elicit,
            sampling_callback=callbacks.sample,
            sampling_capabilities=types.SamplingCapability(tools=types.SamplingToolsCapability()),
            list_roots_callback=callbacks.list_roots,
            extensions=[advertise(APPS, SHOWS_APPS)],
            middleware=[self._repairs, declare, poll_tasks, self._lister.tasks, logs],
            validate_tool_results=False,
            cache=None,
        )
        self._client = await stack.enter_async_context(client)
        stack.callback(self.end, Unreachable("the connection was closed"))
        self.changes = stack.enter_context(closing(Changes(client, self._changed.set)))
        # Over HTTP, an older revision has a session and streams that only the SDK knows.
        posted = self._transports.send if self.is_modern else None
        self._calls = Calls(client, piped.send if self._transport == "stdio" else posted)

    async def list_tools(self) -> Listing:
        self._repairs.left_out.clear()
        listing = await self._lister.list_all(self._client.server_capabilities, self.read_list)
        listing.has_session, listing.instructions = (
            self.has_session,
            self._client.instructions or "",
        )
        for name, reason in sorted(self._repairs.left_out.items()):
            listing.leave_out(name, reason)
        return listing

    @property
    def has_session(self) -> bool:
        return self._transport == "stdio" or self._transports.has_session_id

    async def read_list(self, field: str) -> list[Any]:
        delivery = watch_delivery()
        try:
            return await read_pages(getattr(self._client, f"list_{field}"), field, 2 * self._limit)
        except Exception as error:
            if isinstance(error, MCPError) and self._has_no_list(field, error):
                return []
            raise self.fault_of(error, delivery) from None

    def _has_no_list(self, field: str, refusal: MCPError) -> bool:
        if field == "tools":
            return not self._client.server_capabilities.tools
        return refusal.code == types.METHOD_NOT_FOUND

    async def call(self, call: UpstreamCall) -> ToolResult:
        if call.downstream.peer.log_level and not self._sends_logs:
            await self._ask_for_logs()
        delivery = watch_delivery()
        try:
            with self._callbacks.during(call):
                if call.tool.target.kind or call.tool.target.uri:
                    return await get_extra(self._client, call)
                result = await self._calls.call(call)
        except asyncio.CancelledError:
            self.doubt()  # A listing will show whether it is hung or merely slow.
            raise
        except Exception as error:
            if isinstance(unanswered := innermost(error), Failure):
                raise unanswered from None
            if isinstance(error, MCPError) and (lack := lack_in(error, self._entry.name)):
                raise lack from None
            fault = await self._undelivered(error, delivery) or self.fault_of(error, delivery)
            if isinstance(fault, Unreachable):
                self._lose_contact(fault)
            elif self._is_about_session(fault):
                self.doubt()
            raise fault from None
        return result_of(result, call.tool.target)

    def doubt(self) -> None:
        """Have whoever holds the connection check that the server still answers."""
        self._is_in_doubt = True
        self._changed.set()

    def end(self, fault: UpstreamFault) -> None:
        """Have whoever holds the connection close it."""
        self.ending = self.ending or fault
        self.has_ended.set()
        self._changed.set()

    async def wait_for_end(self) -> None:
        """Watch a session that lists nothing, and end it if the server hangs."""
        while self.is_open:
            await self._changed.wait()
            self._changed.clear()
            if self._is_in_doubt and self.is_open:
                self._is_in_doubt = False
                await self._check_for_life()

    async def wait_for_change(self) -> None:
        if self.is_open:
            await self.changes.listen_to_lists()
            await wait_for(self._changed, _RELIST_SECONDS)
            self._changed.clear()
        if self.ending:
            raise Unreachable(str(self.ending))

    def fault_of(self, raised: Exception, delivery: Delivery) -> UpstreamFault:
        error, status, wait = innermost(raised), delivery.status, delivery.wait
        if isinstance(error, UpstreamFault):
            return error
        if _is_oversized(error):
            return Oversized()
        if isinstance(error, httpx2.HTTPStatusError):
            return Rejected(f"HTTP {error.response.status_code}", error.response.status_code)
        if isinstance(error, ConnectionClosedError | httpx2.TransportError):
            return self._interruption() or Unreachable(reason_of(error.__cause__ or error))
        if isinstance(error, MCPError):
            return rejection_of(error, status, wait)
        if isinstance(error, ValidationError):
            return self._interruption() or Rejected(f"in its answer, {flaw_in(error)}")
        return self._interruption() or Rejected(
            f"its answer is not valid MCP ({type(error).__name__})"
        )

    async def _ask_for_logs(self) -> None:
        """Have an older server send every level. Each caller's own is applied here."""
        self._sends_logs, client = True, self._client
        if client.server_capabilities.logging and not self.is_modern:
            watch_delivery()
            request = types.SetLevelRequest(params=types.SetLevelRequestParams(level="debug"))
            with suppress(MCPError, ValueError):
                await client.session.send_request(request, types.EmptyResult)

    async def _undelivered(self, error: Exception, delivery: Delivery) -> NotDelivered | None:
        """Return why a call failed, if it is certain that it did not run."""
        if delivery.was_accepted or not isinstance(error, MCPError):
            return None
        if isinstance(error.__cause__, httpx2.ConnectError):
            return NotDelivered(reason_of(error.__cause__))
        if delivery.may_lack_session and await self._refuses_session(error.error):
            self.end(fault := NotDelivered("it no longer knows the session"))
            return fault
        return None

    def _lose_contact(self, fault: Unreachable) -> None:
        """End the session, unless it is on Streamable HTTP and can outlive a failed request."""
        is_gone = isinstance(fault, NotDelivered) and not self._transports.has_session_id
        if is_gone or self._transport != "streamable":
            self.end(fault)
        else:
            self.doubt()

    def _is_about_session(self, fault: UpstreamFault) -> bool:
        """Return whether an HTTP error may mean that the server has dropped the session."""
        is_refusal = isinstance(fault, Rejected) and not fault.is_passing
        return is_refusal and self._transports.has_session_id

    async def _check_for_life(self) -> None:
        """End the session if a listing finds it hung or refused. The newest MCP has no ping."""
        delivery = watch_delivery()
        try:
            async with asyncio.timeout(self._entry.policy.timeout):
                await self._client.list_tools()
        except TimeoutError:
            self.end(Unreachable("it stopped answering"))
        except Exception as error:
            fault = self.fault_of(error, delivery)
            is_cut_off = isinstance(fault, Unreachable) and self._transport != "streamable"
            is_dropped = self._is_about_session(fault) and self._client.server_capabilities.tools
            if is_cut_off or is_dropped:
                self.end(fault)

    async def _refuses_session(self, refusal: types.ErrorData) -> bool:
        """Return whether a listing is refused in the same words, so the session is the cause."""
        delivery = watch_delivery()
        try:
            await self._client.list_tools()
        except Exception as error:
            if delivery.may_lack_session and isinstance(error, MCPError):
                # Kept for the other calls, whose listings fail once this one ends the session.
                self._session_refusal = error.error
        return refusal == self._session_refusal

    def _interruption(self) -> UpstreamFault | None:
        """Return why the connection ended, for a call that may have been delivered."""
        if isinstance(self.ending, Oversized):
            return Oversized()
        return self.ending and Unreachable(str(self.ending))

    async def _on_message(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._changed.set()
        elif isinstance(message, types.ResourceUpdatedNotification):
            self.changes.on_update(str(message.params.uri))


def _is_oversized(error: BaseException) -> bool:
    if isinstance(error.__cause__, TooLong):
        return True
    if isinstance(error, MCPError) and error.code == OVERSIZED:
        return True
    return isinstance(error, MCPError | httpx2.SSEError) and "event exceeded the" in str(error)
