"""The connection to an HTTP API that an OpenAPI document describes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from fanlight.content.formats.openapi.document import Document

from ..config.documents import MAX_DOCUMENT_BYTES, Malformed, parse, read_bytes, text_of
from ..config.entries import Entry
from ..config.templates import FileTemplate, HttpTemplate
from ..connection import Listing, ToolResult, UpstreamCall
from ..failures import Oversized, Rejected
from ..http.addresses import admit
from ..http.connection import HttpConnection
from ..http.templates import operation_of
from .operations import OpenApi

MOST_FILES = 5000
_AT_ONCE = 8
_TOO_MUCH = f"the document's files are over {MAX_DOCUMENT_BYTES >> 20} MiB, or {MOST_FILES:,} files"


class OpenApiConnection:
    """Offers each operation of an OpenAPI document as a tool."""

    def __init__(self, entry: Entry, http: HttpConnection) -> None:
        self._entry, self._http = entry, http

    async def read(self, data: Any, address: str) -> Listing:
        template, location = self._entry.template, address
        if isinstance(template, FileTemplate):
            location = self._entry.path(template.file_path).as_uri()
        document = await asyncio.to_thread(Document, data, location)
        await _load_parts(document, self._fetch_part)
        return await asyncio.to_thread(self._list, document, address)

    async def call(self, call: UpstreamCall) -> ToolResult:
        return await self._http.call(call)

    def _list(self, document: Document, address: str) -> Listing:
        entry, listing = self._entry, Listing()
        api = OpenApi(document, entry.template, address, entry.scope)
        for problem in api.problems():
            listing.leave_out("a security scheme", problem)
        for path, method, operation in api.operations(listing):
            label = f"{method} {path}"
            with listing.skipping_malformed(label):
                tool = api.tool(path, method, operation)
                entry.template.check_protocol("http")
                admit(tool.target, entry, address)
                listing.tools.append(tool)
                for problem in api.problems():
                    listing.leave_part_out(label, problem)
            api.problems()  # Those of a tool that is left out no longer matter.
        return listing

    async def _fetch_part(self, url: str, limit: int) -> bytes:
        assert isinstance(self._entry.target, HttpTemplate)
        url = quote(url, safe="%/:?&=@[]")  # Braces in a file's name are no placeholder.
        operation = replace(operation_of(self._entry.target), method="GET", url=url)
        return (await self._http.fetch(operation, {}, limit)).body


async def _load_parts(document: Document, get: Callable[[str, int], Awaitable[bytes]]) -> None:
    """Read the other files of a split document. A fault that may pass is raised, for a retry."""
    room, files = MAX_DOCUMENT_BYTES, 0

    async def load(location: str) -> None:
        nonlocal room, files
        try:
            if (files := files + 1) > MOST_FILES or room <= 0:
                raise Oversized
            if path := _path_of(location, document.location):
                data = await asyncio.to_thread(read_bytes, path, room)
            else:
                data = await get(location, room)
            if (room := room - len(data)) < 0:
                raise Oversized
            document.add(location, await asyncio.to_thread(lambda: parse(text_of(data))))
        except Oversized:
            document.refuse(location, _TOO_MUCH)
        except Malformed as error:
            document.refuse(location, str(error))
        except Rejected as error:
            if error.status and (error.status >= 500 or error.status == 429):
                raise
            document.refuse(location, f"HTTP {error.status}")

    while wanted := document.wanted:
        for start in range(0, len(wanted), _AT_ONCE):
            async with asyncio.TaskGroup() as group:
                for location in wanted[start : start + _AT_ONCE]:
                    group.create_task(load(location))


def _path_of(location: str, root: str) -> Path | None:
    """Return a part's local path, or None if it is to be fetched. Refuse one out of bounds."""
    there, here = urlsplit(location), urlsplit(root)
    if not root:
        raise Malformed("only a document in a file or at a URL can refer to another")
    if here.scheme != "file":
        if there[:2] != here[:2]:
            raise Malformed("it is not on the document's own origin")
        return None
    with suppress(OSError, ValueError, RuntimeError):
        path, folder = Path(url2pathname(there.path)), Path(url2pathname(here.path)).parent
        if there[:2] == here[:2] and path.resolve().is_relative_to(folder.resolve()):
            return path
    raise Malformed("it is outside the document's folder")
