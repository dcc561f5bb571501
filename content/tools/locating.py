"""Find what a caller wants to read: a page, a link with its anchor, or a name's definition."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from fanlight.capabilities import Context

from ..failures import AmbiguousPage
from ..formats.markdown.links import Link
from ..formats.markdown.plain import shorten
from ..pages.links import anchors_of, bare_link, split_target
from ..pages.page import Page
from ..search.definitions import look_up, name_alone
from ..search.entries import link_term
from ..search.passages import heading_at
from ..search.retrievers.base import Clause, Query
from ..store.snapshot import Snapshot
from .arguments import local_name
from .sections import span_at

_ROOTED = re.compile(r"/|[^/:]+://")
_MOST_HOLDERS, _MOST_CANDIDATES = 50, 25


class Location(NamedTuple):
    """A page, and the anchor of a part of it or nothing."""

    page: Page
    anchor: str


def locate(snapshot: Snapshot, name: str, origin: str | None, context: Context) -> Location:
    """Take a name as a page's, or else as a link, or else as one that the docs define.

    `origin` names the page in which it was a link.
    """
    if origin:
        holder = snapshot.find(local_name(origin, context))
        link = next(_links(holder, name.strip()), bare_link(name.strip()))
        if found := _follow(snapshot, holder, link):
            return found
    pages = snapshot.names.find(local_name(name, context))
    # Titles match by their letters alone, but `flask.request` is not the page `flask.Request`.
    is_loose = pages and not any(name in f"{page.title} {page.source_path}" for page in pages)
    if is_loose and "." in name and len(defined := _as_name(snapshot, name)) == 1:
        return defined[0]
    # The `#` of `c#.md` opens no anchor.
    is_own = pages and name.count("#") <= pages[0].route_path.count("#") and "%23" not in name
    fragment = unquote(name.rpartition("#")[2]) if "#" in name and not is_own else ""
    named = _at(pages[0], fragment) if len(pages) == 1 else None
    is_relative = name.startswith(".") or (fragment and not _ROOTED.match(name))
    if named and not is_relative:
        return named
    linked = _as_link(snapshot, name.strip())
    if named and named.anchor and not name.startswith("."):
        linked = list(dict.fromkeys([named, *linked]))
    fitting = [each for each in linked if each.anchor] or linked or ([named] if named else [])
    return _only(fitting or _as_name(snapshot, name), name) or Location(
        snapshot.find(local_name(name, context)), ""
    )


def _at(page: Page, fragment: str) -> Location:
    """Lead to the whole page if it has no such anchor, as a browser does."""
    anchor = anchors_of(page).find(fragment) if fragment else ""
    return Location(page, anchor if anchor and span_at(page, anchor) else "")


def _links(page: Page, target: str) -> Iterator[Link]:
    return (link for link in page.document.links if link.target == target)


def _follow(snapshot: Snapshot, holder: Page, link: Link) -> Location | None:
    page = snapshot.resolver.resolve(holder, link)
    return _at(page, split_target(link)[1]) if isinstance(page, Page) else None


def _as_link(snapshot: Snapshot, name: str) -> list[Location]:
    """Follow a link from each page that holds it, since it may be relative."""
    target = name[2:-2].partition("|")[0] if name.startswith("[[") else name
    query = Query([Clause("names", [[link_term(target)]])], _MOST_HOLDERS)
    holders = (snapshot.by_key(each.key) for each in snapshot.searcher.search([query])[0].found)
    followed = (_follow(snapshot, page, link) for page in holders for link in _links(page, target))
    return _newest(snapshot, filter(None, followed))


def _as_name(snapshot: Snapshot, text: str) -> list[Location]:
    if not (name := name_alone(text)):
        return []
    [found] = look_up(snapshot, snapshot.searcher, [name])
    best = takewhile(lambda defined: defined.fit == found[0].fit, found)
    places = ((d.page, heading_at(d.page.document, d.definition.start)) for d in best)
    return _newest(snapshot, (Location(page, h.anchor if h else "") for page, h in places))


def _newest(snapshot: Snapshot, found: Iterable[Location]) -> list[Location]:
    """Drop repeats, and the older versions and the translations of a page that is among them."""
    distinct = list(dict.fromkeys(found))
    pages = {each.page for each in distinct}

    def is_first(page: Page) -> bool:
        groups = snapshot.versions.copies(page), snapshot.translations(page)
        return all(next(filter(pages.__contains__, group), page) is page for group in groups)

    return [each for each in distinct if is_first(each.page)]


def _only(found: list[Location], name: str) -> Location | None:
    # A choice between pages must not name those that are unlisted.
    if len(found := [each for each in found if each.page.is_listed] or found[:1]) > 1:
        ids = sorted(page.id + f"#{anchor}" * bool(anchor) for page, anchor in found)
        raise AmbiguousPage(
            f"{shorten(name, 200)!r} may mean {len(ids)} places. Call again with a candidate.",
            candidates=ids[:_MOST_CANDIDATES],
        )
    return next(iter(found), None)
