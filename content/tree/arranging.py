"""Arrange the pages as a tree in reading order."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..pages.catalog import Catalog
from ..pages.navigation import Section
from ..pages.page import INDEX_NAMES, Page
from ..pages.versions import recency
from ..text.languages import tag_of
from .editions import Edition, Editions
from .languages import language_name
from .sorting import sort_into_editions
from .unlisted import unlisted_pages

# Where authors gave no order, what a newcomer needs comes first.
_OPENINGS = (
    re.compile("what-is|why|overview|intro"),
    re.compile("getting-started|get-started|quick-?start"),
    re.compile("install"),
    re.compile("first-steps|tutorial"),
)
# These name an index page among its folder's pages, but not the folder.
_NO_FOLDERS_NAME = frozenset({"overview", "index", "readme"})


@dataclass(eq=False, slots=True)
class Draft:
    """A node of the tree, while it is being arranged."""

    route: str
    parent: "Draft | None" = field(repr=False)
    page: Page | None = None
    children: list["Draft"] = field(default_factory=list)
    title: str = "Home"
    editions: dict[Edition, "Draft"] = field(default_factory=dict, repr=False)
    """The first listed page of each edition, here or below. Empty if nothing here is listed."""
    size: int = 0
    """How many pages are listed, here and below."""
    version: Edition | None = None
    """An edition of the version that this is the folder of."""
    is_nested: bool = False
    """Whether the author lists it under another page of its folder, as a chapter's section."""

    @property
    def name(self) -> str:
        return self.route.rpartition("/")[2]

    @property
    def trail(self) -> list["Draft"]:
        """Return the nodes from the root down to this one."""
        return [*self.parent.trail, self] if self.parent else [self]

    @property
    def is_translated_index(self) -> bool:
        """Return whether it is a page such as `index.de.md`, which stands for its folder."""
        stem, _, suffix = self.name.rpartition(".")
        return self.page is not None and stem.lower() in INDEX_NAMES and bool(tag_of(suffix))

    def walk(self) -> Iterator["Draft"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Arrangement:
    """Every page and folder of a catalog, all held in memory."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._sections = catalog, catalog.sections()
        self.sorted = sort_into_editions(catalog.all_pages)
        self.unlisted = unlisted_pages(catalog)
        self.root = Draft("/", None)
        self.nodes = {"/": self.root}
        for page in self.sorted.keys:
            self._node(page.route_path).page = page
            self._mark_version(page)
        self._mark_nested()
        self._arrange(self.root, self._positions())
        pages = (node.page for node in self.root.walk() if node.page)
        self.listed = [page for page in pages if page not in self.unlisted]
        self.before: dict[Page, Page] = {}
        self.after: dict[Page, Page] = {}
        self._chain(Editions(self.root.editions, self.sorted.originals))

    def _node(self, route: str) -> Draft:
        if route not in self.nodes:
            parent = self._node(route.rpartition("/")[0] or "/")
            self.nodes[route] = Draft(route, parent)
            parent.children.append(self.nodes[route])
        return self.nodes[route]

    def _mark_version(self, page: Page) -> None:
        edition, folders = self.sorted.editions[page], page.source_path.split("/")[:-1]
        if edition.version in set(folders) - set(self.sorted.keys[page].split("/")):
            trail = self.nodes[page.route_path].trail
            trail[folders.index(edition.version) + 1].version = edition

    def _mark_nested(self) -> None:
        nodes = {page.source_path: self.nodes[page.route_path] for page in self.sorted.keys}
        for node in nodes.values():
            if node.page and (above := nodes.get(node.page.chapter or "")):
                node.is_nested = above.parent is node.parent and not above.children

    def _positions(self) -> dict[Page, int]:
        """Return each page's place in the navigation. An unlisted copy takes a listed one's."""
        keys = self.sorted.keys
        by_key = {key: page.position for page, key in keys.items() if page.position is not None}
        return {
            page: by_key[key] if page.position is None else page.position
            for page, key in keys.items()
            if key in by_key
        }

    def _arrange(self, node: Draft, positions: dict[Page, int]) -> float:
        """Sort, name and count all that is below a node. Gives its first place in `positions`."""
        if node.page and node.page not in self.unlisted:
            node.editions[self.sorted.editions[node.page]], node.size = node, 1
        own = positions.get(node.page, math.inf) if node.page else math.inf
        if not node.children:
            return own
        places = {child: self._arrange(child, positions) for child in node.children}
        _sort_children(node, self._catalog, self._sections, places)
        _name_children(node, self._sections, self.sorted.editions)
        for child in node.children:
            node.size += child.size
            for edition, first in child.editions.items():
                node.editions.setdefault(edition, first)
        return min(own, *places.values())

    def _chain(self, editions: Editions) -> None:
        """Link each page to the next and the previous. An older version is a chain of its own."""
        last: dict[tuple[str, str, str], Page] = {}
        for page in self.listed:
            edition = self.sorted.editions[page]
            version = "" if edition.version == editions.newest(edition) else edition.version
            chain = edition.source, edition.language, version
            if before := last.get(chain):
                self.before[page], self.after[before] = before, page
            last[chain] = page


def _name_children(
    folder: Draft, sections: Mapping[str, Section], editions: Mapping[Page, Edition]
) -> None:
    """Give a folder's children their titles, or their files' names where titles repeat."""
    namesakes: dict[str, Counter[str]] = defaultdict(Counter)
    for child in folder.children:
        if child.page and child.editions:
            namesakes[editions[child.page].language][_label(child, child.page)] += 1
    for child in folder.children:
        page, section = child.page, sections.get(child.route)
        if name := _edition_name(child):
            child.title = name
        elif section and section.title:
            child.title = section.title
        elif page and namesakes[editions[page].language][label := _label(child, page)] <= 1:
            child.title = label
        else:
            child.title = _as_words(child.name)


def _edition_name(folder: Draft) -> str:
    """Return the name to show for a folder that holds one version, language or source."""
    if version := folder.version:
        return version.version_name
    if folder.name == "versioned_docs":
        return "Docs"
    if not folder.children or not (edition := next(iter(folder.editions), None)):
        return ""
    if folder.route[1:] == edition.source:
        return folder.name
    return language_name(edition.language) if tag_of(folder.name) == edition.language else ""


def _label(node: Draft, page: Page) -> str:
    if not node.children:
        return page.label
    names = (name for name in (page.label, page.title) if name.casefold() not in _NO_FOLDERS_NAME)
    return next(names, _as_words(node.name))


def _as_words(name: str) -> str:
    words = re.sub(r"^\d+[-_ ]+(?=[^\W\d])", "", name)
    if re.search(r"[^\W\d]", words):
        words = re.sub("[-_]+", " ", words).strip()
    return words[:1].upper() + words[1:]


def _sort_children(
    folder: Draft, catalog: Catalog, sections: Mapping[str, Section], places: dict[Draft, float]
) -> None:
    """Sort a folder by the author's navigation, front matter, the folder's index, then name."""
    edges = catalog.graph.outgoing(folder.page) if folder.page else {}
    linked = {page.route_path: place for place, page in enumerate(edges)}
    # A few links in an index page's prose are not its table of contents.
    if 2 * sum(child.route in linked for child in folder.children) <= len(folder.children):
        linked = {}

    def key(node: Draft) -> tuple[bool, float, float, float, float, str]:
        section = sections.get(node.route)
        order = node.page.order if node.page else None
        order = section.order if section and section.order is not None else order
        name = node.name.casefold().replace("_", "-")
        return (
            not node.is_translated_index,
            places[node],
            math.inf if order is None else order,
            linked.get(node.route, math.inf),
            next((n for n, opening in enumerate(_OPENINGS) if opening.match(name)), math.inf),
            re.sub(r"\d+", lambda digits: digits[0].zfill(12), name),
        )

    children = sorted(folder.children, key=key)
    # The folders of versions trade places, so that the newest is first.
    versions = sorted((c for c in children if c.version), key=lambda c: recency(c.name))
    folder.children = [versions.pop() if child.version else child for child in children]
