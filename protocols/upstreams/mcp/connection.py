"""The connection to one MCP server: its handshake, its listings and its calls."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import filterfalse
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from fanlight.capabilities.calls.progress import Tell

from ...mcp.revisions import is_modern
from ..config.entries import DEFAULT_MAX_BYTES, Entry
from ..config.templates import Server
from ..failures import (
    NotDelivered,
    Oversized,
    Rejected,
    Unreachable,
    UpstreamFault,
    innermost,
    reason_of,
)
from ..supervisor import wait_for
from ..tools import Listing, Tool, ToolResult
from .calls import Calls
from .piped_calls import PipedCalls
from .remote import Delivery, HttpTransports, TooLong, watch_delivery
from .stdio import OVERSIZED, stdio_transport
from .tasks import TaskCaller
from .translation import (
    is_for_models,
    prompt_of,
    result_of,
    tool_of,
    tool_of_prompt,
    tool_of_resource,
    wire_form,
)

# Newer servers announce no changes unasked, and a listing doubles as a sign of life.
_RELIST_SECONDS = 60
_MOST_PAGES = 10_000
_CHANGES = (
    types.ToolListChangedNotification,
    types.ResourceListChangedNotification,
    types.PromptListChangedNotification,
)


@asynccontextmanager
async def open_server(entry: Entry, fatal: set[str]) -> AsyncIterator["Session"]:
    """`fatal` outlives the connection: it holds the listings that the server has died of."""
    server = entry.target
    assert isinstance(server, Server)
    faults = []
    async with AsyncExitStack() as stack:
        for transport, mode in _ways(server):
            session, delivery = Session(entry, server, fatal), watch_delivery()
            try:
                await session.open(stack, transport, mode)
            except Exception as error:
                faults.append(fault := session.fault_of(error, delivery))
                if not isinstance(fault, Rejected):
                    break
            else:
                yield session
                return
    raise faults[0]


def _ways(server: Server) -> list[tuple[str, str]]:
    """Transports and handshakes, in the order to try them when one is refused."""
    if server.command:
        # Older servers can hang or crash on the probe with which `auto` opens.
        return [("stdio", "legacy"), ("stdio", "auto")]
    ways = [("streamable", "auto"), ("sse", "legacy")]
    if server.transport:
        return ways[1:] if server.transport == "sse" else ways[:1]
    return ways[::-1] if urlsplit(server.url or "").path.rstrip("/").endswith("/sse") else ways


class Session:
    """The `Connection` to an MCP server."""

    _client: Client
    _calls: Calls

    def __init__(self, entry: Entry, server: Server, fatal: set[str]) -> None:
        self._entry, self._server, self._fatal = entry, server, fatal
        self._extras: dict[str, list[Tool]] = {}
        # A result may come twice over, as text and as structure. A listing needs room too.
        self._limit = 2 * max(entry.policy.max_bytes, DEFAULT_MAX_BYTES)
        self._transports = HttpTransports(entry, server, self._limit, self._end)
        self._tasks = TaskCaller()
        self._ended: UpstreamFault | None = None
        self._session_refusal: types.ErrorData | None = None
        self._stirred = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return not self._ended

    async def open(self, stack: AsyncExitStack, transport: str, mode: str) -> None:
        piped = PipedCalls()
        stdio = partial(stdio_transport, self._entry, self._server, self._limit, self._end, piped)
        transports: dict[str, Callable[[], Any]] = {
            "stdio": stdio,
            "streamable": self._transports.streamable,
            "sse": self._transports.sse,
        }
        client = Client(
            transports[transport](),
            mode=mode,
            message_handler=self._on_message,
            middleware=[self._tasks],
            validate_tool_results=False,
            cache=None,
        )
        self._client = await stack.enter_async_context(client)
        stack.callback(self._end, Unreachable("the connection was closed"))
        # Over HTTP, an older revision has a session and streams that only the SDK knows.
        posted = self._transports.send if is_modern(client.protocol_version) else None
        self._calls = Calls(client, piped.send if transport == "stdio" else posted)

    async def list_tools(self) -> Listing:
        delivery, offered, listed = watch_delivery(), self._client.server_capabilities, []
        try:
            listed = await _read_pages(self._client.list_tools, "tools")
        except Exception as error:
            if offered.tools or not isinstance(error, MCPError):
                raise self.fault_of(error, delivery) from None
        self._tasks.learn(listed)
        listing = Listing(
            await asyncio.to_thread(list, map(tool_of, filter(is_for_models, listed)))
        )
        for tool in filterfalse(is_for_models, listed):
            listing.leave_out(tool.name, "it is only for an app's own page")
        wanted = ["resources", "resource_templates"] if offered.resources else []
        wanted += ["prompts"] if offered.prompts else []
        if offered.resources and self._server.resources_as_tools:
            await self._list_extras(wanted.pop(0))
            listing.tools += self._extras["resources"]
        faults = await asyncio.gather(*map(self._try_extras, wanted))
        for field, fault in zip(wanted, faults, strict=True):
            if fault:
                listing.leave_out(f"its {field.replace('_', ' ')}", fault)
        listing.extras = [extra for field in sorted(self._extras) for extra in self._extras[field]]
        return listing

    async def _list_extras(self, field: str) -> None:
        delivery = watch_delivery()
        try:
            listed = await _read_pages(getattr(self._client, f"list_{field}"), field)
        except Exception as error:
            if not (isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND):
                raise self.fault_of(error, delivery) from None
            listed = []
        self._extras[field] = [
            *map(tool_of_prompt if field == "prompts" else tool_of_resource, listed)
        ]

    async def _try_extras(self, field: str) -> str | None:
        """Why this listing failed, if it did. That must not cost the server its tools."""
        if field not in self._fatal:
            try:
                await asyncio.wait_for(self._list_extras(field), self._entry.policy.timeout / 10)
                return None
            except (UpstreamFault, TimeoutError) as fault:
                if not (self._server.command and isinstance(fault, Unreachable)):
                    return reason_of(fault)
                self._fatal.add(field)
        return "asking for them ends its process"

    async def call(self, tool: Tool, arguments: dict[str, Any], tell: Tell) -> ToolResult:
        delivery = watch_delivery()
        try:
            if tool.target.uri:
                read = await self._client.read_resource(tool.target.uri)
                return ToolResult({"contents": [wire_form(part) for part in read.contents]})
            if tool.target.kind == "prompt":
                name = tool.target.definition["name"]
                return prompt_of(await self._client.get_prompt(name, arguments))
            result = await self._calls.call(tool, arguments, tell)
        except asyncio.CancelledError:
            self._stirred.set()  # A listing will show whether it is hung or merely slow.
            raise
        except Exception as error:
            fault = await self._undelivered(error, delivery) or self.fault_of(error, delivery)
            if isinstance(fault, Unreachable):
                self._end(fault)
            raise fault from None
        return result_of(result, tool.target)

    async def wait_for_change(self) -> None:
        if self.is_open:
            await wait_for(self._stirred, _RELIST_SECONDS)
            self._stirred.clear()
        if self._ended:
            raise Unreachable(str(self._ended))

    def fault_of(self, raised: Exception, delivery: Delivery) -> UpstreamFault:
        error, status, wait = innermost(raised), delivery.status, delivery.wait
        if isinstance(error, UpstreamFault):
            return error
        if _is_oversized(error):
            return Oversized()
        if isinstance(error, httpx2.HTTPStatusError):
            return Rejected(f"HTTP {error.response.status_code}", error.response.status_code)
        if isinstance(error, ConnectionClosedError | httpx2.TransportError):
            return self._ending() or Unreachable(reason_of(error.__cause__ or error))
        if isinstance(error, MCPError):
            return Rejected(f"HTTP {status}: {error}" if status else str(error), status, wait)
        # The library's own message would quote a part of the answer, cut where we cannot scrub it.
        return self._ending() or Rejected(f"its answer is not valid MCP ({type(error).__name__})")

    async def _undelivered(self, error: Exception, delivery: Delivery) -> NotDelivered | None:
        """Why a call failed, if it is certain that it did not run."""
        if delivery.was_accepted or not isinstance(error, MCPError):
            return None
        if isinstance(error.__cause__, httpx2.ConnectError):
            return NotDelivered(reason_of(error.__cause__))
        if delivery.may_lack_session and await self._refuses_session(error.error):
            return NotDelivered("it no longer knows the session")
        return None

    async def _refuses_session(self, refusal: types.ErrorData) -> bool:
        """A tool can answer 400 or 404 too, but then a listing is not refused in the same words."""
        delivery = watch_delivery()
        try:
            await self._client.list_tools()
        except Exception as error:
            if delivery.may_lack_session and isinstance(error, MCPError):
                # Kept for the other calls, whose listings fail once this one ends the session.
                self._session_refusal = error.error
        return refusal == self._session_refusal

    def _ending(self) -> UpstreamFault | None:
        """Why the connection ended, for a call that was under way and may have been delivered."""
        if isinstance(self._ended, Oversized):
            return Oversized()
        return self._ended and Unreachable(str(self._ended))

    def _end(self, fault: UpstreamFault) -> None:
        self._ended = self._ended or fault
        self._stirred.set()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._stirred.set()


async def _read_pages(list_page: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items: dict[str, Any] = {}
    cursors: set[str] = set()
    cursor = None
    while len(cursors) < _MOST_PAGES:
        try:
            page = await list_page(cursor=cursor)
        except MCPError:
            if cursor != "":
                raise
            return list(items.values())  # Some servers do mean the end by an empty cursor.
        for item in getattr(page, field):
            address = getattr(item, "uri", None) or getattr(item, "uri_template", None)
            items.setdefault(address or item.name, item)
        if (cursor := page.next_cursor) is None or cursor in cursors:
            return list(items.values())
        cursors.add(cursor)
    raise Rejected(f"its list of {field} does not end")


def _is_oversized(error: BaseException) -> bool:
    if isinstance(error.__cause__, TooLong):
        return True
    if isinstance(error, MCPError) and error.code == OVERSIZED:
        return True
    return isinstance(error, MCPError | httpx2.SSEError) and "event exceeded the" in str(error)
