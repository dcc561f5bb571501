"""Read the tree of pages and folders, a node at a time."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple
from urllib.parse import quote
from weakref import proxy

from msgspec import msgpack

from ..pages.catalog import Catalog
from ..pages.page import Page
from ..pages.records import Numbered, Records, numbers_in, one_of_each
from ..pages.tables import Pages, Table
from ..text.languages import ENGLISH, tag_of
from .editions import Edition, Editions
from .encoding import NodeData, Outline, TreeData, encode_tree, namesake_key, upwards
from .sorting import names_its_language

_KEPT_NODES = 2048
_decode = msgpack.Decoder(NodeData).decode


class Around(NamedTuple):
    before: Page | None
    after: Page | None


class Node:
    """A page, a folder, or a folder with an index page. It is of use while its tree is held."""

    def __init__(self, tree: "Tree", records: Records, number: int) -> None:
        self._tree, self._data, self.number = tree, (data := _decode(records[number])), number
        self.route, self.title = data.route, data.title
        self.size = data.size
        """How many pages the navigation shows, here and below."""
        self.version = None if data.version is None else tree.all_editions[data.version]
        """An edition of the version that this is the folder of."""
        self.is_nested = data.is_nested
        """Whether the author lists it under another page of its folder, as a chapter's section."""
        self.is_translated_index = data.is_translated_index
        """Whether it is a page such as `index.de.md`, which stands for its folder."""
        self.edition = None if data.edition is None else tree.all_editions[data.edition]
        """Its page's."""
        self.key = data.key
        """A path that is the same for its page in every version and language."""
        self.unlisted = data.unlisted
        """How far its page is left out of the navigation, if it is."""

    @cached_property
    def html_path(self) -> str:
        return quote(self.route) + (".html" if self._tree.is_reserved(self.route) else "")

    @property
    def page(self) -> Page | None:
        return self._page(self._data.page)

    @property
    def parent(self) -> "Node | None":
        return None if self._data.parent is None else self._tree.node(self._data.parent)

    @property
    def children(self) -> "Numbered[Node]":
        return Numbered(self._tree.node, range(*self._data.children))

    @property
    def trail(self) -> list["Node"]:
        """Return the nodes from the root down to this one."""
        return [*parent.trail, self] if (parent := self.parent) else [self]

    @cached_property
    def editions(self) -> list[Edition]:
        """List those of the pages that the navigation shows, here and below."""
        return [self._tree.all_editions[number] for number in self._data.firsts]

    @property
    def around(self) -> Around:
        """Return the pages before and after its own, in that source, language and version."""
        return Around(*map(self._page, self._data.around))

    def first_in(self, edition: Edition | None) -> "Node | None":
        """Return the first listed page of an edition, here or below."""
        number = self._data.firsts.get(self._tree.number_of(edition))
        return None if number is None else self._tree.node(number)

    def pages(self) -> Pages:
        """Return the pages here and below, but for the unlisted ones."""
        return self._tree.pages[slice(*self._data.pages)]

    def _page(self, number: int | None) -> Page | None:
        return None if number is None else self._tree.page(number)


class Tree:
    """Every page and folder of a catalog, in reading order."""

    def __init__(self, catalog: Catalog | None, is_reserved: Callable[[str], bool]) -> None:
        """Arrange the pages, unless the catalog has come with that done."""
        parts = Records((catalog and catalog.data.tree) or encode_tree(catalog))
        data = TreeData(*map(parts.part, range(len(parts))))
        outline = msgpack.decode(data.outline.tobytes(), type=Outline)
        self.is_reserved, self.all_editions = is_reserved, outline.editions
        self.page = catalog.page if catalog else list[Page]().__getitem__
        self.pages = Numbered(self.page, numbers_in(data.reading_order))
        self.sizes = {outline.editions[number]: size for number, size in outline.sizes.items()}
        """How many nodes each edition shows."""
        self.editions = Editions(self.sizes, outline.originals)
        self._numbers = {edition: number for number, edition in enumerate(outline.editions)}
        self._table, self._by_page = Table[int](data.table), numbers_in(data.by_page)
        # A cycle would keep files open.
        self.node = one_of_each(partial(Node, proxy(self), Records(data.nodes)), _KEPT_NODES)
        self.root = self.node(0)

    def at(self, route: str) -> Node | None:
        return self._first("route", route)

    def of(self, page: Page) -> Node:
        return self.node(self._by_page[page.number])

    def number_of(self, edition: Edition | None) -> int:
        return self._numbers[edition] if edition else -1

    def edition_at(self, node: Node) -> Edition | None:
        """Return the edition that a page or folder is in, or None above several sources."""
        if node.edition:
            return node.edition
        if not node.editions:
            return self.edition_at(node.parent) if node.parent else None
        if len({edition.source for edition in node.editions}) > 1:
            return None
        return max(node.editions, key=self.editions.preference)

    def language_at(self, node: Node | None) -> str:
        """Return a node's language, distrusting a guess from words such as a command's flags."""
        if node and (page := node.page) and page.language:
            is_plain = page.language == ENGLISH or names_its_language(page)
            if is_plain or tag_of(page.document.front.language) or not page.text.isascii():
                return page.language
        edition = node and self.edition_at(node)
        return edition.language if edition else ENGLISH

    def copy_in(self, edition: Edition, node: Node) -> Node | None:
        """Return the same page in another edition of its source."""
        if found := self._first(f"copy {self.number_of(edition)}", node.key):
            return found
        assert node.page
        # It has moved if just one page has its name and title, and that is no other page's copy.
        name = namesake_key(node.key, node.page)
        match self._table.get(f"namesake {self.number_of(edition)}", name):
            case [moved] if not self._first(
                f"copy {self.number_of(node.edition)}", self.node(moved).key
            ):
                return self.node(moved)
        return None

    def nearest_in(self, edition: Edition, node: Node) -> Node:
        """Return the first page of the nearest folder that another edition has too."""
        firsts = (self._first(f"first {self.number_of(edition)}", key) for key in upwards(node.key))
        return next(filter(None, firsts))

    def _first(self, kind: str, name: str) -> Node | None:
        numbers = self._table.get(kind, name)
        return self.node(numbers[0]) if numbers else None
