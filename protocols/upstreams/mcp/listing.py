"""Read an MCP server's lists of tools, resources and prompts, within bounds."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeAlias

from mcp import types
from mcp.shared.exceptions import MCPError

from ..config.entries import Entry
from ..config.templates import Server
from ..connection import Listing, Tool
from ..failures import Rejected, Unreachable, UpstreamFault, reason_of
from .tasks import TaskCaller
from .translation import tool_of, tool_of_prompt, tool_of_resource, wire_form

_MOST_PAGES = 10_000

ReadList: TypeAlias = Callable[[str], Awaitable[list[Any]]]
"""Reads the list of this name to its end, or raises `UpstreamFault`."""


class Lister:
    """Builds one server's listings, and remembers across connections what it learns from them."""

    def __init__(self, entry: Entry, server: Server) -> None:
        self.tasks = TaskCaller()
        self._entry, self._server = entry, server
        self._extras: dict[str, list[Tool]] = {}
        self._fatal: set[str] = set()
        """The lists that its process has died of."""

    def add(self, listing: Listing, definition: dict[str, Any]) -> Tool | None:
        """Put a tool in a listing, or else the reason why it is left out."""
        listed = types.Tool.model_validate(definition)
        self.tasks.learn(listed)
        with listing.skipping_malformed(listed.name):
            listing.tools.append(tool_of(listed))
            return listing.tools[-1]
        return None

    async def list_all(self, offered: types.ServerCapabilities, read: ReadList) -> Listing:
        listing, tools = Listing(), map(wire_form, await read("tools"))
        await asyncio.to_thread(list, map(partial(self.add, listing), tools))
        fields = ["prompts"] if offered.prompts else []
        fields += ["resource_templates", "resources"] if offered.resources else []
        optional = fields
        if offered.resources and self._server.resources_as_tools:
            await self._list_extras("resources", read)
            listing.tools += self._extras["resources"]
            optional = fields[:-1]
        faults = await asyncio.gather(*(self._try_extras(field, read) for field in optional))
        for field, fault in zip(optional, faults, strict=True):
            if fault:
                listing.leave_out(f"its {field.replace('_', ' ')}", fault)
        listing.extras = [extra for field in fields for extra in self._extras.get(field, ())]
        return listing

    async def _list_extras(self, field: str, read: ReadList) -> None:
        translate = tool_of_prompt if field == "prompts" else tool_of_resource
        self._extras[field] = [translate(item) for item in await read(field)]

    async def _try_extras(self, field: str, read: ReadList) -> str | None:
        """Return why this list failed, if it did. That must not cost the server its tools."""
        if field not in self._fatal:
            try:
                async with asyncio.timeout(self._entry.policy.timeout / 10):
                    await self._list_extras(field, read)
                return None
            except (UpstreamFault, TimeoutError) as fault:
                if not (self._server.command and isinstance(fault, Unreachable)):
                    return reason_of(fault)
                self._fatal.add(field)
        return "asking for them ends its process"


async def read_pages(
    list_page: Callable[..., Awaitable[Any]], field: str, most_bytes: int
) -> list[Any]:
    """Return the items of every page, each once."""
    items: dict[str, Any] = {}
    cursors: set[str] = set()
    cursor, size = None, 0
    while len(cursors) < _MOST_PAGES:
        try:
            page = await list_page(cursor=cursor)
        except MCPError:
            if cursor != "":
                raise
            return list(items.values())  # Some servers do mean the end by an empty cursor.
        size += len(page.model_dump_json(exclude_unset=True).encode())
        if size > most_bytes:
            raise Rejected(f"its list of {field} is over {most_bytes:,} bytes")
        for item in getattr(page, field):
            address = getattr(item, "uri", None) or getattr(item, "uri_template", None)
            items.setdefault(address or item.name, item)
        if (cursor := page.next_cursor) is None or cursor in cursors:
            return list(items.values())
        cursors.add(cursor)
    raise Rejected(f"its list of {field} does not end")
