"""The capabilities that follow links. Their docstrings are what a model reads."""

from itertools import pairwise
from typing import Annotated

from pydantic import Field

from fanlight.capabilities import Context, capability, inject
from fanlight.capabilities.calls.threads import cpu_bound

from ..docs import Docs
from ..failures import AmbiguousPage, NoPath, UnknownPage
from ..pages.cursors import list_part
from . import names, shapes
from .arguments import Name, OptionalText, PageCount, local_name
from .sections import counted_part
from .shapes import page_of

_GRAPH_FAILURES = (UnknownPage, AmbiguousPage)


@capability(name=names.BACKLINKS, read_only=True, raises=_GRAPH_FAILURES)
@cpu_bound
def backlinks(
    slug: Name,
    cursor: OptionalText = None,
    limit: PageCount = 1000,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.Backlinks:
    """List the pages that link to a page, once each. They show where its subject is used.

    Args:
        slug: The page: its id, route, URL, source path or unique file name.
        cursor: The `nextCursor` of the previous call, if that was not null.
        limit: The most pages to return.
    """
    snapshot = docs.snapshot_for(context.caller)
    kinds = snapshot.graph.incoming(snapshot.find(local_name(slug, context), UnknownPage))
    pages, next_cursor = list_part(list(kinds), cursor, limit)
    return {
        "backlinks": [{"kind": kinds[p], "page": page_of(p, context.base_url)} for p in pages],
        "nextCursor": next_cursor,
    }


@capability(name=names.NEIGHBORS, read_only=True, raises=_GRAPH_FAILURES)
@cpu_bound
def neighbors(
    slug: Name,
    depth: Annotated[int, Field(ge=1, le=2)] = 1,
    cursor: OptionalText = None,
    limit: PageCount = 1000,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.Neighbors:
    """List the pages that a page links to or is linked from, nearest first: its related reading.

    Args:
        slug: The page: its id, route, URL, source path or unique file name.
        depth: 1 for direct links; 2 adds those pages' own neighbors, and can be long.
        cursor: The `nextCursor` of the previous call, if that was not null.
        limit: The most pages to return.
    """
    snapshot = docs.snapshot_for(context.caller)
    near = snapshot.graph.neighbors(snapshot.find(local_name(slug, context), UnknownPage), depth)
    part, next_cursor = counted_part(near, cursor, limit, snapshot.digest)
    return {
        "neighbors": [{"distance": d, "node": page_of(p, context.base_url)} for d, p in part],
        "nextCursor": next_cursor,
    }


@capability(name=names.MENTIONS, read_only=True, raises=_GRAPH_FAILURES)
@cpu_bound
def mentions(
    slug: Name,
    cursor: OptionalText = None,
    limit: Annotated[int, Field(ge=1, le=200)] = 200,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.Mentions:
    """List the pages that name a page's title or alias in their prose without linking to it.

    If `nextCursor` is not null there may be more, even after a short list.

    Args:
        slug: The page: its id, route, URL, source path or unique file name.
        cursor: The `nextCursor` of the previous call, if that was not null.
        limit: The most pages to return.
    """
    snapshot = docs.snapshot_for(context.caller)
    page = snapshot.find(local_name(slug, context), UnknownPage)
    found, next_cursor = snapshot.mentions.part(page, cursor, limit)
    return {
        "mentions": [{"excerpt": e, "page": page_of(p, context.base_url)} for p, e in found],
        "nextCursor": next_cursor,
    }


@capability(name=names.PATH, read_only=True, raises=[*_GRAPH_FAILURES, NoPath])
@cpu_bound
def path(
    start: Annotated[Name, Field(alias="from")],
    to: Name,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.PagePath:
    """Find the shortest chain of links between two pages, following links in either direction.

    `nodes` runs from the first page to the last. Each edge gives two ids, in the direction that
    its link points.

    Args:
        start: The first page: its id, route, URL, source path or unique file name.
        to: The last page, named in the same way.
    """
    snapshot = docs.snapshot_for(context.caller)
    first, last = (snapshot.find(local_name(name, context), UnknownPage) for name in (start, to))
    chain = snapshot.graph.path(first, last)
    if chain is None:
        raise NoPath(f"No chain of links joins {first.id} and {last.id}. Try mentions or search.")
    links = {page: snapshot.graph.outgoing(page) for page in chain}
    steps = [(a, b) if b in links[a] else (b, a) for a, b in pairwise(chain)]
    return {
        "nodes": [page_of(page, context.base_url) for page in chain],
        "edges": [{"from": a.id, "to": b.id, "kind": links[a][b]} for a, b in steps],
    }
