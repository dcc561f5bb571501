"""An MCP server that callers sign in to, and that may list its tools to nobody else."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import msgspec

from fanlight.capabilities import Busy
from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.store import TaskStore

from ..config.entries import Entry
from ..connection import Connection, Listing, ToolResult, UpstreamCall
from ..failures import NotDelivered, Rejected, UpstreamFault
from ..oauth.vault import place_of
from ..senders import Sender
from ..supervisor import Supervisor, wait_for
from .connection import ServerConnector, Session
from .isolation import IsolatingSupervisor
from .translation import wire_form

_POLL_SECONDS, _PROBE_SECONDS, _RELIST_SECONDS = 1, 60, 300
_DAY = 24 * 3600
_KEPT_DAYS = 30


class _Seen(msgspec.Struct):
    """The tools that each caller has been shown. It is a cache, which their calls fill again."""

    callers: dict[str, tuple[int, str]] = {}
    """The day of each one's last listing, and its digest."""
    listings: dict[str, list[str]] = {}
    definitions: dict[str, dict[str, Any]] = {}
    """By digest too, since most people are shown the same."""
    has_session: bool = False

    def with_listing(self, caller: str, tools: list[dict[str, Any]], has_session: bool) -> "_Seen":
        today, own = int(time.time() // _DAY), {_digest(tool): tool for tool in tools}
        callers = {id: kept for id, kept in self.callers.items() if kept[0] > today - _KEPT_DAYS}
        callers[caller] = today, _digest([*own])
        known, defined = self.listings | {callers[caller][1]: [*own]}, self.definitions | own
        listings = {digest: known[digest] for _, digest in callers.values()}
        used = {digest: defined[digest] for listing in listings.values() for digest in listing}
        return _Seen(callers, listings, used, has_session)


class SignedInSupervisor(IsolatingSupervisor):
    """Where the server refuses the gateway itself, lists the tools as each caller comes.

    Each sees only their own listing, which may name what only they may know. The store brings it
    to other replicas.
    """

    def __init__(
        self,
        entry: Entry,
        connector: ServerConnector,
        on_tools: Callable[[Supervisor], Awaitable[None]],
        store: TaskStore | None,
        lasting: LastingStore | None,
    ) -> None:
        super().__init__(entry, connector, on_tools, store)
        self._connect, self._lasting = self._open_or_recall, lasting
        self._place = place_of("listings:v1", entry.name, entry.address)
        self._is_closed_to_us = False

    @property
    def _is_personal(self) -> bool:
        return self._is_closed_to_us or self._has_sessions

    async def prepare(self, sender: Sender) -> None:
        await self._connected()
        await super().prepare(sender)
        session = await self._session_for(sender) if self._is_closed_to_us else None
        if session and (
            session.listed_at is None or time.monotonic() > session.listed_at + _RELIST_SECONDS
        ):
            session.listed_at = time.monotonic()
            try:
                async with asyncio.timeout(self.entry.policy.timeout):
                    await self._learn(session.connection, sender)
            except (UpstreamFault, TimeoutError, Busy):
                if sender.caller.id not in (self.listing.personal or ()):
                    session.listed_at = None
                    raise

    async def _learn(self, session: Session, sender: Sender) -> None:
        assert self._lasting, "`fanlight check` makes no calls"
        own = [sender.scrub(wire_form(tool)) for tool in await session.read_list("tools")]
        while True:
            earlier = _decoded(stored := await self._lasting.get(self._place))
            seen = encode_json(earlier.with_listing(sender.caller.id, own, session.has_session))
            if seen == stored or await self._lasting.swap(self._place, stored, seen):
                break
        if isinstance(connection := self._connection, _Recalled):
            await self._adopt(connection, await connection.list_tools())

    @asynccontextmanager
    async def _open_or_recall(self) -> AsyncIterator[Connection]:
        async with AsyncExitStack() as stack:
            session = await self._try_as_gateway(stack)
            self._is_closed_to_us = session is None
            yield session or _Recalled(self._connector, self._lasting, self._place, self._probe)

    async def _try_as_gateway(self, stack: AsyncExitStack) -> Session | None:
        try:
            async with AsyncExitStack() as own:
                session = await own.enter_async_context(self._connector.connect())
                if (refusal := await _fault_of(session.read_list("tools"))) is None:
                    stack.push_async_exit(own.pop_all())
                    return session
        except Rejected as error:
            refusal = error
        if refusal.status not in (401, 403):
            raise refusal
        return None

    async def _probe(self) -> None:
        """Raise if the server does not even refuse."""
        async with asyncio.timeout(self.entry.policy.connect_timeout), AsyncExitStack() as stack:
            await self._try_as_gateway(stack)


class _Recalled:
    """Stands for the gateway's own connection, and lists what callers have been shown."""

    is_open = True

    def __init__(
        self,
        connector: ServerConnector,
        store: LastingStore | None,
        place: str,
        probe: Callable[[], Awaitable[None]],
    ) -> None:
        self._lister, self._store, self._place, self._probe = connector.lister, store, place, probe
        self._stored: bytes | None = None
        self._listing, self._in_doubt = Listing(personal={}), asyncio.Event()
        self._probed_at = time.monotonic()

    async def list_tools(self) -> Listing:
        stored = self._stored
        with suppress(Busy):
            stored = await self._store.get(self._place) if self._store else None
        if stored and stored != self._stored:
            seen = _decoded(stored)
            listing, tools = Listing(has_session=seen.has_session), {}
            for digest, definition in seen.definitions.items():
                tools[digest] = self._lister.add(listing, definition)
            listing.tools = list({tool.name: tool for tool in listing.tools}.values())
            lists = {d: [*filter(None, map(tools.get, own))] for d, own in seen.listings.items()}
            listing.personal = {id: lists[digest] for id, (_, digest) in seen.callers.items()}
            self._stored, self._listing = stored, listing
        return self._listing

    async def call(self, call: UpstreamCall) -> ToolResult:
        raise NotDelivered("it has just begun to ask for a token")

    async def wait_for_change(self) -> None:
        await wait_for(self._in_doubt, _POLL_SECONDS)
        if self._in_doubt.is_set() or time.monotonic() > self._probed_at + _PROBE_SECONDS:
            self._in_doubt.clear()
            self._probed_at = time.monotonic()
            await self._probe()

    def doubt(self) -> None:
        self._in_doubt.set()


async def _fault_of(request: Awaitable[object]) -> Rejected | None:
    """Return a refusal in place of raising it, which the MCP client would wrap in a group."""
    try:
        await request
    except Rejected as error:
        return error
    return None


def _digest(data: object) -> str:
    return hashlib.sha256(encode_json(data)).hexdigest()[:32]


def _decoded(stored: bytes | None) -> _Seen:
    return msgspec.json.decode(stored, type=_Seen) if stored else _Seen()
