"""Answers every request that is not for a protocol: cards, guides, pages and their files."""

import asyncio
import time
import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from email.utils import formatdate
from functools import partial
from typing import Any, TypeAlias

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.failures import MethodNotAllowed
from fanlight.capabilities.identity import Identity
from fanlight.capabilities.registry import Registry
from fanlight.capabilities.threads import Threads
from fanlight.content.library import Library
from fanlight.content.snapshot import Snapshot

from . import html_pages, lookup, routes
from .cards import link_header
from .documents import Document
from .files import asset_response
from .markdown_pages import full_text
from .navigation import Tree
from .resources import (
    HTML,
    JSON,
    MARKDOWN,
    PLAIN,
    Resource,
    ResourceCache,
    etag_of,
    is_fresh,
    negotiate,
    resource,
)
from .view import View

Call: TypeAlias = Callable[[str, object, Context], Awaitable[Any]]

_METHODS = ["GET", "HEAD", "OPTIONS"]
_CORS = {"access-control-allow-origin": "*", "access-control-expose-headers": "ETag, Link"}
_PREFLIGHT = {
    "allow": ", ".join(_METHODS),
    "access-control-allow-methods": ", ".join(_METHODS),
    "access-control-allow-headers": "Authorization, Content-Type, If-None-Match, *",
    "access-control-max-age": "86400",
}
# A 304 repeats these, and drops the headers that describe the body.
_VALIDATION = ("etag", "last-modified", "cache-control", "vary", *_CORS)


@dataclass(frozen=True, slots=True)
class _Edition:
    """One state of the registry and the content, with all that has been rendered from it."""

    version: int
    snapshot: Snapshot | None
    since: int
    tree: "asyncio.Future[Tree]"
    cache: ResourceCache
    full_text: ResourceCache
    """Apart, so that reading a large site whole does not evict its pages."""


class Site:
    """With `call`, the gateway's call path, `/-/search` gives results without JavaScript."""

    def __init__(
        self,
        registry: Registry,
        identity: Identity,
        library: Library | None,
        documents: Sequence[Document],
        *,
        call: Call | None = None,
    ) -> None:
        self._registry = registry
        self._identity = identity
        self._library = library
        self._documents = {document.path: document for document in documents}
        self._call = call
        self._threads = Threads.for_cpu()
        self._edition: _Edition | None = None

    async def respond(self, request: Request, path: str, context: Context) -> Response:
        """`path` is decoded, and inside the gateway: it has no prefix."""
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_CORS | _PREFLIGHT)
        edition = self._current()
        tree = await asyncio.shield(edition.tree)
        visible = self._registry.visible(context)
        view = View(self._identity, self._registry, context, visible, edition.snapshot)
        path = unicodedata.normalize("NFC", path.removesuffix("/")) or "/"
        response = await self._answer(request, path, view, tree, edition)
        if request.method not in _METHODS and response.status_code != 404:
            raise MethodNotAllowed(
                "This address takes GET. Calls go to /api/<name>, /mcp, /a2a or /rpc.",
                allow=_METHODS,
            )
        return self._finish(request, response, view, edition)

    def _current(self) -> _Edition:
        version = self._registry.version
        snapshot = self._library.snapshot if self._library else None
        last = self._edition
        if last and last.version == version and last.snapshot is snapshot:
            return last
        # Last-Modified counts in seconds, and two editions must not share one.
        since = max(int(time.time()), last.since + 1 if last else 0)
        if last and last.snapshot is snapshot:
            tree = last.tree
        else:
            is_reserved = self._library.options.is_reserved if self._library else routes.is_reserved
            tree = asyncio.create_task(asyncio.to_thread(Tree, snapshot, is_reserved))
        caches = ResourceCache(self._threads), ResourceCache(self._threads)
        self._edition = _Edition(version, snapshot, since, tree, *caches)
        return self._edition

    async def _answer(
        self, request: Request, path: str, view: View, tree: Tree, edition: _Edition
    ) -> Response:
        caller = view.context.caller
        if path == routes.FULL_TEXT:
            return _full_text(view, tree, edition.full_text)
        if path == routes.SEARCH and view.builtin("search"):
            return _response(await self._search(request.query_params.get("q", ""), view, tree))
        if path in self._documents or routes.is_reserved(path):
            name, vary = lookup.variant(path, request.headers)
            render = partial(self._document, view, tree, name)
            if found := await edition.cache.get((view.audience, name), render, caller):
                return _response(found, vary)
        if path not in tree.nodes and view.snapshot and (file := view.snapshot.asset(path)):
            return asset_response(file)
        accept = request.headers.get("accept", "")
        wanted, part = negotiate(accept, MARKDOWN, HTML), _part(request)
        render = partial(lookup.page, view, tree, path, wanted, part)
        found = await edition.cache.get((view.audience, path, wanted, part), render, caller)
        if found is None:
            wanted = negotiate(accept, MARKDOWN, HTML, JSON)
            missing = partial(lookup.missing, view, tree, path, wanted)
            found = await self._threads.run(missing, caller)
        return _response(found, vary="Accept")

    def _document(self, view: View, tree: Tree, path: str) -> Resource | None:
        if document := self._documents.get(path):
            return resource(document.render(view.context), document.media_type)
        return lookup.reserved(view, tree, path)

    async def _search(self, query: str, view: View, tree: Tree) -> Resource:
        outcome = None
        if query.strip() and self._call:
            try:
                outcome = await self._call("search", {"query": query, "limit": 20}, view.context)
            except Failure as failure:
                outcome = failure.to_json()
        render = partial(html_pages.search_page, view, tree, query, outcome)
        return await self._threads.run(render, view.context.caller)

    def _finish(
        self, request: Request, response: Response, view: View, edition: _Edition
    ) -> Response:
        headers = response.headers
        headers.update(_CORS)
        if response.status_code >= 400:
            headers["cache-control"] = "no-store"
        elif self._identity.public_url is None or self._identity.private:
            # Without a public URL the body may repeat this caller's Host header.
            headers.setdefault("cache-control", "private, no-cache")
        else:
            headers.setdefault("cache-control", "public, max-age=300")
        if response.status_code == 200:
            headers.setdefault("last-modified", formatdate(edition.since, usegmt=True))
            if is_fresh(request.headers, headers):
                kept = {name: headers[name] for name in _VALIDATION if name in headers}
                return Response(status_code=304, headers=kept)
        headers["link"] = ", ".join(filter(None, [headers.get("link"), link_header(view.base_url)]))
        if request.method == "HEAD":
            bodiless = Response(status_code=response.status_code)
            bodiless.raw_headers = response.raw_headers
            return bodiless
        return response


def _response(found: Resource, vary: str | None = None) -> Response:
    response = Response(found.body, found.status, found.headers, found.media_type)
    if found.status == 200:
        response.headers["etag"] = found.etag
    if vary:
        response.headers["vary"] = vary
    return response


def _full_text(view: View, tree: Tree, cache: ResourceCache) -> Response:
    digest = view.snapshot.digest if view.snapshot else ""
    etag = etag_of(f"{view.identity.version} {view.base_url} {digest}".encode())
    chunks = full_text(view, tree.pages, cache)
    return StreamingResponse(chunks, headers={"etag": etag}, media_type=PLAIN)


def _part(request: Request) -> int:
    asked = request.query_params.get("page", "")
    return max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
