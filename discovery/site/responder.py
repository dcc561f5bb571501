"""Answers every request that is not for a protocol: cards, guides, pages and their files."""

import asyncio
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from email.utils import formatdate
from functools import partial

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.threads import Threads
from fanlight.capabilities.definition.contracts import PRIVATE
from fanlight.capabilities.definition.standard_failures import MethodNotAllowed
from fanlight.capabilities.features.declarations import SiteDocument
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.features.manifest import Manifest
from fanlight.capabilities.schemas import encode_in_steps
from fanlight.content.docs import Docs
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.store.views import PUBLIC, Access
from fanlight.content.tools.names import SEARCH

from .. import routes
from ..cards.catalogs import link_header
from ..guide.markdown_pages import full_text
from ..resources import (
    CACHE_BYTES,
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
    response_of,
)
from ..view import EarlyView, Navigation, PagesNeeded, SiteView
from . import insights, lookup
from .files import asset_resource, asset_response
from .search_pages import search_response

_MOST_STATES = 8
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
# With a large API behind the gateway, its OpenAPI document alone is tens of megabytes.
_BYTES_PER_CAPABILITY = 32 * 1024


@dataclass(frozen=True, slots=True)
class _SiteState:
    """One state of the registry and the content, with all that has been rendered from it."""

    version: int
    snapshot: Snapshot | None
    access: Access
    since: int
    navigation: "asyncio.Future[Navigation]"
    cache: ResourceCache
    full_text: ResourceCache
    """Apart, so that reading a large site whole does not evict its pages."""


class Site:
    """Serves the pages, their files and every feature's documents."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._services = dispatcher, dispatcher.services
        self._identity: Identity = self._services[Identity]
        self._manifest: Manifest = self._services[Manifest]
        self._docs: Docs | None = self._services.get(Docs)
        self._threads = Threads.for_cpu()
        self._states: LRUCache[Access, _SiteState] = LRUCache(_MOST_STATES)

    def has_page(self, path: str) -> bool:
        if self._docs and not self._docs.is_ready:
            return path not in self._manifest.resources  # It may, so the request waits here.
        return self._docs is not None and self._docs.snapshot.by_route(path) is not None

    def makes_call(self, path: str, query: bytes) -> bool:
        """Return whether a request calls a capability, as the search page does for a query."""
        return (path == routes.SEARCH and bool(query)) or path in insights.PATHS

    async def respond(self, request: Request, path: str, context: Context) -> Response:
        """Answer a request for a page, card or file. `path` is decoded, and has no prefix."""
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_CORS | _PREFLIGHT)
        if self._docs is None:
            return await self._respond(request, path, context, self._current(None, PUBLIC))
        if not self._docs.is_ready and self._manifest.document_at(path):
            with suppress(PagesNeeded):
                return await self._respond(request, path, context, self._current(None, PUBLIC))
        snapshot = await self._docs.seen_by(context.caller)
        access = self._docs.views.access_of(context.caller)
        return await self._respond(request, path, context, self._current(snapshot, access))

    async def _respond(
        self, request: Request, path: str, context: Context, state: _SiteState
    ) -> Response:
        kind = EarlyView if self._docs and state.snapshot is None else SiteView
        view = kind(
            identity=self._identity,
            manifest=self._manifest,
            registry=self._dispatcher.registry,
            services=self._services,
            context=context,
            path=unicodedata.normalize("NFC", path.removesuffix("/")) or "/",
            snapshot=state.snapshot,
            navigation=await asyncio.shield(state.navigation),
        )
        response = await self._answer(request, view, state)
        if request.method not in _METHODS and response.status_code != 404:
            *paths, last = (protocol.path for protocol in self._manifest.protocols)
            advice = f"Calls go to {', '.join(paths)} or {last}."
            raise MethodNotAllowed(f"This address takes GET. {advice}", allow=_METHODS)
        return self._finish(request, response, view, state)

    def _current(self, snapshot: Snapshot | None, access: Access) -> _SiteState:
        version = self._dispatcher.registry.version
        last = self._states.get(access)
        if last and last.version == version and last.snapshot is snapshot:
            return last
        # Last-Modified counts in seconds, and two moments must not share one.
        since = max(int(time.time()), last.since + 1 if last else 0)
        if last and last.snapshot is snapshot:
            navigation = last.navigation
        else:
            building = asyncio.to_thread(Navigation, snapshot, self._manifest.is_reserved)
            navigation = asyncio.create_task(building)
        room = CACHE_BYTES + _BYTES_PER_CAPABILITY * len(self._dispatcher.registry)
        caches = ResourceCache(self._threads, room), ResourceCache(self._threads)
        state = _SiteState(version, snapshot, access, since, navigation, *caches)
        self._states[access] = state
        return state

    async def _answer(self, request: Request, view: SiteView, state: _SiteState) -> Response:
        path, caller = view.path, view.context.caller
        if path == routes.FULL_TEXT:
            return _full_text(view, state.full_text)
        if path == routes.SEARCH and view.builtin(SEARCH):
            return await search_response(request, view, self._dispatcher, self._threads)
        if path in insights.PATHS:
            return await insights.respond(request, view, self._dispatcher, self._threads)
        if document := self._manifest.document_at(path):
            form = (document.choose and document.choose(request.headers)) or document
            render = partial(_render, form, view)
            if found := await state.cache.get((view.cache_key, form), render, caller):
                return response_of(found, document.vary)
            if document.is_never_private:
                return Response(status_code=404)  # The usual page would name the site's pages.
        if response := await self._file(view, state):
            return response
        accept = request.headers.get("accept", "")
        wanted, part = negotiate(accept, MARKDOWN, HTML), _part(request)
        render = partial(lookup.page, view, path, wanted, part)
        found = await state.cache.get((view.cache_key, wanted, part), render, caller)
        if found is None:
            wanted = negotiate(accept, MARKDOWN, HTML, JSON)
            found = await self._threads.run(partial(lookup.missing, view, path, wanted), caller)
        return response_of(found, vary="Accept")

    async def _file(self, view: SiteView, state: _SiteState) -> Response | None:
        path, caller, snapshot = view.path, view.context.caller, view.snapshot
        if not (snapshot and snapshot.file_at(path)) or view.tree.at(path):
            return None
        if not (asset := await self._threads.run(partial(snapshot.asset, path), caller)):
            return None
        if not asset.filtered:
            return asset_response(asset.file)
        key = path, asset.file.stat().st_mtime_ns
        found = await state.cache.get(key, partial(asset_resource, asset), caller)
        return response_of(found) if found else None

    def _finish(
        self, request: Request, response: Response, view: SiteView, state: _SiteState
    ) -> Response:
        headers = response.headers
        headers.update(_CORS)
        if response.status_code >= 400:
            headers["cache-control"] = "no-store"
        elif state.access:
            headers["cache-control"] = "private, no-store"
        elif self._identity.public_url is None or self._identity.private:
            # Without a public URL the body may repeat this caller's Host header.
            lifetime = "max-age=60" if self._manifest.is_card(view.path) else "no-cache"
            headers.setdefault("cache-control", f"private, {lifetime}")
        else:
            headers.setdefault("cache-control", "public, max-age=300")
        if response.status_code == 200:
            headers.setdefault("last-modified", formatdate(state.since, usegmt=True))
            if is_fresh(request.headers, headers):
                kept = {name: headers[name] for name in _VALIDATION if name in headers}
                return Response(status_code=304, headers=kept)
        if not self._identity.private or view.context.caller.holds([PRIVATE]):
            headers["link"] = ", ".join(filter(None, [headers.get("link"), link_header(view)]))
        if request.method == "HEAD":
            bodiless = Response(status_code=response.status_code)
            bodiless.raw_headers = response.raw_headers
            return bodiless
        return response


def _render(document: SiteDocument, view: SiteView) -> Resource | None:
    body = document.render(view)
    if body is None or isinstance(body, Resource):
        return body
    return resource(body if isinstance(body, str) else encode_in_steps(body), document.media_type)


def _full_text(view: SiteView, cache: ResourceCache) -> Response:
    digest = view.snapshot.digest if view.snapshot else ""
    etag = etag_of(f"{view.identity.version} {view.base_url} {digest}".encode())
    chunks = full_text(view, view.tree.pages, cache)
    return StreamingResponse(chunks, headers={"etag": etag}, media_type=PLAIN)


def _part(request: Request) -> int:
    asked = request.query_params.get("page", "")
    return max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
