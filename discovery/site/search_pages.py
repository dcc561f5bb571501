"""`/-/search`: the whole page, or with `only`, the part that a script puts in place.

`only` is `page`, `dialog` or `widget` for the findings, and `box` for the widget's empty dialog.
"""

from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.threads import Threads
from fanlight.capabilities.schemas import encode_json

from ..resources import Resource, json_resource, response_of
from ..view import SiteView
from .html_pages import html_page, html_resource
from .searching import Search

_LINES = "application/x-ndjson"
_UNBUFFERED = {"cache-control": "no-store", "x-accel-buffering": "no"}


async def search_response(
    request: Request, view: SiteView, dispatcher: Dispatcher, threads: Threads
) -> Response:
    part = request.query_params.get("only")
    view = replace(view, is_widget=part in ("widget", "box"))
    search = Search.read(request.query_params, view)
    page = _whole_page if part is None else _box if part == "box" else _findings

    def render(state: Search) -> Awaitable[Resource]:
        return threads.run(partial(page, view, state), view.context.caller)

    if page is not _findings or _LINES not in request.headers.get("accept", ""):
        return response_of(await render(await search.run(dispatcher, view)))
    states = search.follow(dispatcher, view)
    if not (first := await anext(states)).draft:
        return response_of(await render(first))

    async def lines() -> AsyncIterator[bytes]:
        """Yield the findings anew as the answer grows, each as a JSON string, or a failure."""
        async with aclosing(states):
            state: Search | None = first
            while state:
                shown = await render(state)
                yield (shown.body if state.failure else encode_json(shown.body.decode())) + b"\n"
                state = await anext(states, None)

    return StreamingResponse(lines(), headers=_UNBUFFERED, media_type=_LINES)


def _whole_page(view: SiteView, search: Search) -> Resource:
    page = html_page("search.html", view, search=search)
    if search.failure:
        return replace(page, headers={**page.headers, "cache-control": "no-store"})
    return page


def _box(view: SiteView, search: Search) -> Resource:
    return html_resource("search_box.html", view, search=search)


def _findings(view: SiteView, search: Search) -> Resource:
    """Render only a search's results. A failure is JSON, as it would be from the edge."""
    if failure := search.failure:
        return json_resource(failure.to_json(), status=failure.http_status)
    return html_resource("findings.html", view, search=search)
