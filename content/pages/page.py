"""Pages: documents with their place in the site."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote
from weakref import WeakKeyDictionary

from ..formats.markdown.headings import Heading
from ..sources.source import Problem
from .documents import Document, ParsedFile

T = TypeVar("T")

INDEX_NAMES = ("index", "_index", "readme")
"""The files that take their folder's route, strongest claim first."""


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class Page:
    """A document with its place in the site: its id, route and addresses."""

    id: str
    title: str
    description: str
    route_path: str
    source_path: str
    url_path: str
    """Percent-encoded, and in a form that reaches the page even if its route is reserved."""
    markdown_path: str
    html_path: str
    modified: float
    """In seconds since the epoch."""
    document: Document = field(repr=False)

    @property
    def kind(self) -> str:
        """One of "page", "prompt" and "skill"."""
        return self.document.kind

    @property
    def digest(self) -> str:
        return self.document.digest

    @property
    def aliases(self) -> tuple[str, ...]:
        return self.document.front.aliases + self.document.front.slugs

    @property
    def order(self) -> float | None:
        """The position among its siblings that its front matter asks for."""
        return self.document.front.order

    @property
    def outline(self) -> tuple[Heading, ...]:
        return self.document.headings

    @property
    def opens_with_title(self) -> bool:
        return self.document.opens_with_title

    @property
    def text(self) -> str:
        """As written, with no front matter and with includes expanded."""
        return self.document.text


def per_page(compute: Callable[[Page], T]) -> Callable[[Page], T]:
    """Keep a function's result for as long as its page lives. The result must not hold the page."""
    results: WeakKeyDictionary[Page, T] = WeakKeyDictionary()

    def kept(page: Page) -> T:
        try:
            return results[page]
        except KeyError:
            return results.setdefault(page, compute(page))

    return kept


def make_pages(
    files: Iterable[ParsedFile], site: str, is_reserved: Callable[[str], bool]
) -> tuple[tuple[Page, ...], list[Problem]]:
    """Give each document a route of its own. The problems name files that wanted another."""
    claims = [(_claim(s.document.path), s.document, s.stamp) for s in files if s.document]
    claims.sort(key=lambda claim: (claim[0][1], claim[1].path))
    owners = {route: document.path for (route, _), document, _ in reversed(claims)}
    # `/a.md` may be the route of `a.md.md`, and `/index.md` the form of a folder called `index`.
    taken = {"/index.md" if f"{route}/".startswith("/index/") else route for route in owners}
    pages, clashes = [], []
    for (wanted, rank), document, stamp in claims:
        route = wanted
        if owners[wanted] != document.path:
            route = _spare_route(document.path, rank, owners)
            owners[route] = document.path
            message = f"{owners[wanted]} takes the route {wanted}, so this is served at {route}"
            clashes.append(Problem(document.path, None, message))
        url_path, markdown_path, html_path = _addresses(route, is_reserved, taken)
        pages.append(
            Page(
                id=f"{site}:/{route}",
                title=_title(document, wanted, site),
                description=document.front.description or document.summary,
                route_path=route,
                source_path=document.path,
                url_path=url_path,
                markdown_path=markdown_path,
                html_path=html_path,
                modified=stamp.modified_ns / 1e9,
                document=document,
            )
        )
    return tuple(sorted(pages, key=lambda page: route_order(page.route_path))), clashes


def route_order(route: str) -> str:
    """A sort key that puts a folder's page directly before all that lies in it."""
    return route.replace("/", "\0")


def _addresses(
    route: str, is_reserved: Callable[[str], bool], taken: set[str]
) -> tuple[str, str, str]:
    """The page's own address and those of its Markdown and HTML, clear of the gateway's routes."""
    stem = "/index" if route == "/" else route
    bare, markdown, html = quote(route), quote(f"{stem}.md"), quote(f"{stem}.html")
    if is_reserved(route):
        return markdown, markdown, html
    is_free = f"{stem}.md" not in taken and not is_reserved(f"{stem}.md")
    return bare, markdown if is_free else bare, bare


def _stem(path: str) -> str:
    return "/" + unicodedata.normalize("NFC", posixpath.splitext(path)[0])


def _claim(path: str) -> tuple[str, int]:
    """The route that a file wants, and its rank among the files that want it."""
    stem = _stem(path)
    folder, name = posixpath.split(stem)
    if name.lower() in INDEX_NAMES:
        return folder, INDEX_NAMES.index(name.lower())
    return stem, len(INDEX_NAMES)


def _spare_route(path: str, rank: int, taken: dict[str, str]) -> str:
    # Never `/guide.md`, which is the Markdown form of the page at `/guide`.
    route = base = _stem(path)
    if not 0 < rank < len(INDEX_NAMES) or route in taken:
        route = base = f"{base}-{path.rpartition('.')[2].lower()}"
    number = 1
    while route in taken:
        number += 1
        route = f"{base}-{number}"
    return route


def _title(document: Document, route: str, site: str) -> str:
    front = document.front
    if title := front.title or document.heading or (front.name if document.kind != "page" else ""):
        return title
    name = posixpath.basename(route) or site
    if " " in name:
        return name  # In a vault such as Obsidian's, a note's file name is already its title.
    words = re.sub(r"(?<=[^\W\d])[-_]|[-_](?=[^\W\d])", " ", name).strip()
    return words[:1].upper() + words[1:]
