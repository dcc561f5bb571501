"""Fetch a manual, tell what kind it is, and pass calls to the connection of that kind."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, Protocol
from urllib.parse import urljoin, urlsplit

from fanlight.capabilities.calls.tokens import Tokens
from fanlight.content.formats.openapi.document import is_openapi

from ..a2a.paths import CARD_PATH
from .a2a.cards import is_card
from .a2a.connection import A2aConnection
from .config.documents import MAX_DOCUMENT_BYTES, at, parse, text_of
from .config.entries import Entry
from .config.templates import CliTemplate, HttpTemplate, Template
from .connection import Listing, ToolResult, UpstreamCall, as_data
from .failures import Unreachable
from .http.connection import HttpConnection
from .http.templates import operation_of
from .http.transport import new_client
from .openapi.connection import OpenApiConnection
from .utcp.connection import UtcpConnection

_RECHECK_SECONDS = 0.5


class _Kind(Protocol):
    async def read(self, data: Any, address: str, /) -> Listing:
        """Return the tools of a parsed manual. `address` is where it was fetched, if it was."""

    async def call(self, call: UpstreamCall) -> ToolResult: ...


@asynccontextmanager
async def open_manual(entry: Entry, tokens: Tokens | None) -> AsyncIterator["Manual"]:
    async with new_client() as client:
        manual = Manual(entry, HttpConnection(client, entry), tokens)
        try:
            yield manual
        finally:
            manual.is_open = False


class Manual:
    """The `Connection` to a UTCP manual, an OpenAPI document or an agent's card."""

    def __init__(self, entry: Entry, http: HttpConnection, tokens: Tokens | None) -> None:
        self.is_open = True
        self._template, self._http = entry.template, http
        self._utcp = UtcpConnection(entry, http)
        self._openapi = OpenApiConnection(entry, http)
        self._a2a = A2aConnection(entry, http, tokens)
        self._kind: _Kind = self._utcp
        self._in_doubt = asyncio.Event()
        self._digest, self._listing = b"", Listing()

    async def list_tools(self) -> Listing:
        text, address = await self._fetch()
        digest = hashlib.sha256(text).digest()
        if digest != self._digest:
            with at("its manual"):
                data = await asyncio.to_thread(lambda: _parse(text_of(text), self._template))
                kind = self._kind_of(data)
                self._listing = await kind.read(data, address)
            self._kind, self._digest = kind, digest
        return self._listing

    async def call(self, call: UpstreamCall) -> ToolResult:
        try:
            return await self._kind.call(call)
        except Unreachable:
            if not isinstance(call.tool.target, CliTemplate):
                self._in_doubt.set()
            raise

    async def wait_for_change(self) -> None:
        """Return after a call has found nobody there, so that the manual is fetched again."""
        await self._in_doubt.wait()
        await asyncio.sleep(_RECHECK_SECONDS)
        self._in_doubt.clear()

    def _kind_of(self, data: Any) -> _Kind:
        if is_openapi(data):
            return self._openapi
        return self._a2a if is_card(data) else self._utcp

    async def _fetch(self) -> tuple[bytes, str]:
        """Return the manual, and the address from which its relative ones start."""
        template = self._template
        if not isinstance(template, HttpTemplate):
            return await self._utcp.read_local(template, MAX_DOCUMENT_BYTES), ""
        operation = operation_of(template)
        if template.call_template_type == "a2a" and urlsplit(template.url).path in ("", "/"):
            operation = replace(operation, url=urljoin(template.url, CARD_PATH))
        reply = await self._http.fetch(operation, {}, MAX_DOCUMENT_BYTES)
        # It is where any redirect led. A key may be in its query.
        return reply.body, str(reply.response.url.copy_with(query=None))


def _parse(text: str, manual: Template) -> Any:
    if isinstance(manual, CliTemplate) and not text.lstrip().startswith(("{", "[")):
        # A program may print a banner before its manual.
        _, brace, rest = text.partition("\n{")
        for candidate in (brace + rest, brace + rest.partition("\n")[0]):
            if isinstance(document := as_data(candidate), dict):
                return document
    return parse(text)
