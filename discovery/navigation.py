"""The pages as a tree in reading order."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from fanlight.content.pages.page import INDEX_NAMES, Page
from fanlight.content.pages.versions import recency
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.text.languages import ENGLISH, tag_of

from .editions import Edition, Editions
from .languages import language_name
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
class Node:
    """A page, a folder, or a folder with an index page."""

    route: str
    html_path: str
    parent: "Node | None" = field(repr=False)
    page: Page | None = None
    children: list["Node"] = field(default_factory=list)
    title: str = "Home"
    editions: dict[Edition, "Node"] = field(default_factory=dict, repr=False)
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
    def trail(self) -> list["Node"]:
        """Return the nodes from the root down to this one."""
        return [*self.parent.trail, self] if self.parent else [self]

    @property
    def is_translated_index(self) -> bool:
        """Return whether it is a page such as `index.de.md`, which stands for its folder."""
        stem, _, suffix = self.name.rpartition(".")
        return self.page is not None and stem.lower() in INDEX_NAMES and bool(tag_of(suffix))

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def pages(self) -> list[Page]:
        """Return the pages here and below, but for the unlisted ones."""
        return [node.page for node in self.walk() if node.page and node.page.is_listed]


class Tree:
    """Every page and folder of a snapshot, in reading order."""

    def __init__(self, snapshot: Snapshot | None, is_reserved: Callable[[str], bool]) -> None:
        self._is_reserved = is_reserved
        self.root = Node("/", "/", None)
        self.nodes = {"/": self.root}
        self.unlisted = unlisted_pages(snapshot) if snapshot else {}
        self.editions = Editions(snapshot, self.unlisted)
        if snapshot:
            for page in snapshot.all_pages:
                self._node(page.route_path).page = page
                self._mark_version(page)
            self._mark_nested(snapshot)
            self._arrange(self.root, snapshot, self._positions())
        self.pages = self.root.pages()
        self.listed = [page for page in self.pages if page not in self.unlisted]
        self._before: dict[Page, Page] = {}
        self._after: dict[Page, Page] = {}
        self._chain()

    def around(self, page: Page) -> tuple[Page | None, Page | None]:
        """Return the pages before and after one, in its own source, language and version."""
        return self._before.get(page), self._after.get(page)

    def edition_at(self, node: Node) -> Edition | None:
        """Return the edition that a page or folder is in, or None above several sources."""
        if node.page:
            return self.editions.of[node.page]
        if not node.editions:
            return self.edition_at(node.parent) if node.parent else None
        if len({edition.source for edition in node.editions}) > 1:
            return None
        return max(node.editions, key=self.editions.preference)

    def language_at(self, node: Node | None) -> str:
        if node and node.page:
            return self.editions.language_of(node.page)
        edition = node and self.edition_at(node)
        return edition.language if edition else ENGLISH

    def _node(self, route: str) -> Node:
        if route not in self.nodes:
            parent = self._node(route.rpartition("/")[0] or "/")
            html_path = quote(route) + (".html" if self._is_reserved(route) else "")
            self.nodes[route] = Node(route, html_path, parent)
            parent.children.append(self.nodes[route])
        return self.nodes[route]

    def _mark_version(self, page: Page) -> None:
        edition, folders = self.editions.of[page], page.source_path.split("/")[:-1]
        if edition.version in set(folders) - set(self.editions.keys[page].split("/")):
            trail = self.nodes[page.route_path].trail
            trail[folders.index(edition.version) + 1].version = edition

    def _mark_nested(self, snapshot: Snapshot) -> None:
        nodes = {page.source_path: self.nodes[page.route_path] for page in snapshot.all_pages}
        for node in nodes.values():
            if node.page and (above := nodes.get(node.page.chapter or "")):
                node.is_nested = above.parent is node.parent and not above.children

    def _positions(self) -> dict[Page, int]:
        """Return each page's place in the navigation. An unlisted copy takes a listed one's."""
        keys = self.editions.keys
        by_key = {key: page.position for page, key in keys.items() if page.position is not None}
        return {
            page: by_key[key] if page.position is None else page.position
            for page, key in keys.items()
            if key in by_key
        }

    def _arrange(self, node: Node, snapshot: Snapshot, positions: dict[Page, int]) -> float:
        """Sort, name and count all that is below a node. Gives its first place in `positions`."""
        if node.page and node.page not in self.unlisted:
            node.editions[self.editions.of[node.page]], node.size = node, 1
        own = positions.get(node.page, math.inf) if node.page else math.inf
        if not node.children:
            return own
        places = {child: self._arrange(child, snapshot, positions) for child in node.children}
        _sort_children(node, snapshot, places)
        _name_children(node, snapshot, self.editions)
        for child in node.children:
            node.size += child.size
            for edition, first in child.editions.items():
                node.editions.setdefault(edition, first)
        return min(own, *places.values())

    def _chain(self) -> None:
        """Link each page to the next and the previous. An older version is a chain of its own."""
        last: dict[tuple[str, str, str], Page] = {}
        for page in self.listed:
            edition = self.editions.of[page]
            version = "" if edition.version == self.editions.newest(edition) else edition.version
            chain = edition.source, edition.language, version
            if before := last.get(chain):
                self._before[page], self._after[before] = before, page
            last[chain] = page


def _name_children(folder: Node, snapshot: Snapshot, editions: Editions) -> None:
    """Give a folder's children their titles, or their files' names where titles repeat."""
    namesakes: dict[str, Counter[str]] = defaultdict(Counter)
    for child in folder.children:
        if child.page and child.editions:
            namesakes[editions.of[child.page].language][_label(child, child.page)] += 1
    for child in folder.children:
        page, section = child.page, snapshot.sections.get(child.route)
        if name := _edition_name(child):
            child.title = name
        elif section and section.title:
            child.title = section.title
        elif page and namesakes[editions.of[page].language][label := _label(child, page)] <= 1:
            child.title = label
        else:
            child.title = _as_words(child.name)


def _edition_name(folder: Node) -> str:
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


def _label(node: Node, page: Page) -> str:
    if not node.children:
        return page.label
    names = (name for name in (page.label, page.title) if name.casefold() not in _NO_FOLDERS_NAME)
    return next(names, _as_words(node.name))


def _as_words(name: str) -> str:
    words = re.sub(r"^\d+[-_ ]+(?=[^\W\d])", "", name)
    if re.search(r"[^\W\d]", words):
        words = re.sub("[-_]+", " ", words).strip()
    return words[:1].upper() + words[1:]


def _sort_children(folder: Node, snapshot: Snapshot, places: dict[Node, float]) -> None:
    """Sort a folder by the author's navigation, front matter, the folder's index, then name."""
    edges = snapshot.graph.outgoing(folder.page) if folder.page else {}
    linked = {page.route_path: place for place, page in enumerate(edges)}
    # A few links in an index page's prose are not its table of contents.
    if 2 * sum(child.route in linked for child in folder.children) <= len(folder.children):
        linked = {}

    def key(node: Node) -> tuple[bool, float, float, float, float, str]:
        section = snapshot.sections.get(node.route)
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
