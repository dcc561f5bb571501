"""The tree as it is stored, so that a site reads only the nodes that it shows."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, msgpack

from ..generators.base import Listed
from ..pages.catalog import Catalog
from ..pages.page import Page
from ..pages.records import Buffer, encode_numbers, encode_records
from ..pages.tables import Key, encode_each, encode_table
from .arranging import Arrangement, Draft
from .editions import Edition


class NodeData(Struct, array_like=True):
    """One node. Other nodes, pages and editions are given by their numbers."""

    route: str
    title: str
    parent: int | None = None
    children: tuple[int, int] = (0, 0)
    """The first, and the one after the last."""
    pages: tuple[int, int] = (0, 0)
    """The same of its listed pages, as places in the reading order."""
    firsts: dict[int, int] = {}
    """For each edition, the node of its first listed page here or below."""
    size: int = 0
    version: int | None = None
    is_nested: bool = False
    is_translated_index: bool = False
    page: int | None = None
    edition: int | None = None
    key: str = ""
    unlisted: Listed | None = None
    around: tuple[int | None, int | None] = (None, None)


class Outline(Struct):
    """The part of a tree that does not grow with its pages."""

    editions: list[Edition] = []
    sizes: dict[int, int] = {}
    """How many nodes each edition shows."""
    originals: dict[str, str] = {}


class TreeData(NamedTuple):
    outline: Buffer
    nodes: Buffer
    """The root is first, and each node's children lie together."""
    table: Buffer
    by_page: Buffer
    reading_order: Buffer


def encode_tree(catalog: Catalog | None) -> Buffer:
    """Arrange a catalog's pages, and return the records that `Tree` reads."""
    if catalog:
        data = _Encoder(Arrangement(catalog)).encode()
    else:
        nothing, outline = encode_numbers([]), memoryview(msgpack.encode(Outline()))
        table = encode_table([(("route", "/"), 0)])
        data = TreeData(outline, encode_each([NodeData("/", "Home")]), table, nothing, nothing)
    return encode_records(part.tobytes() for part in data)


def upwards(key: str) -> list[str]:
    """Return a path and each folder above it, up to the top."""
    parts = key.split("/")
    return ["/".join(parts[:n]) for n in range(len(parts), -1, -1)]


def namesake_key(key: str, page: Page) -> str:
    return f"{key.rpartition('/')[2]}/{page.title}"


class _Encoder:
    def __init__(self, tree: Arrangement) -> None:
        self._tree, self._nodes = tree, [tree.root]
        for node in self._nodes:
            self._nodes += node.children
        self._numbers = {node: number for number, node in enumerate(self._nodes)}
        editions = dict.fromkeys(tree.sorted.editions.values())
        self._editions = {edition: number for number, edition in enumerate(editions)}
        self._reading_order: list[int] = []
        self._spans: dict[Draft, tuple[int, int]] = {}
        self._read(tree.root)

    def encode(self) -> TreeData:
        tree = self._tree
        sizes = Counter(self._editions[e] for node in self._nodes for e in node.editions)
        outline = Outline(list(self._editions), dict(sizes), tree.sorted.originals)
        return TreeData(
            memoryview(msgpack.encode(outline)),
            encode_each(map(self._data, self._nodes)),
            encode_table(self._entries()),
            encode_numbers(map(self._node_of, tree.sorted.keys)),
            encode_numbers(self._reading_order),
        )

    def _read(self, node: Draft) -> None:
        start = len(self._reading_order)
        if node.page and node.page.is_listed:
            self._reading_order.append(node.page.number)
        for child in node.children:
            self._read(child)
        self._spans[node] = start, len(self._reading_order)

    def _node_of(self, page: Page) -> int:
        return self._numbers[self._tree.nodes[page.route_path]]

    def _data(self, node: Draft) -> NodeData:
        tree, numbers, editions = self._tree, self._numbers, self._editions
        first = numbers[node.children[0]] if node.children else 0
        data = NodeData(
            route=node.route,
            title=node.title,
            parent=numbers[node.parent] if node.parent else None,
            children=(first, first + len(node.children)),
            pages=self._spans[node],
            firsts={editions[edition]: numbers[own] for edition, own in node.editions.items()},
            size=node.size,
            version=editions[node.version] if node.version else None,
            is_nested=node.is_nested,
            is_translated_index=node.is_translated_index,
        )
        if page := node.page:
            data.page, data.edition = page.number, editions[tree.sorted.editions[page]]
            data.key, data.unlisted = tree.sorted.keys[page], tree.unlisted.get(page)
            before, after = tree.before.get(page), tree.after.get(page)
            data.around = before.number if before else None, after.number if after else None
        return data

    def _entries(self) -> Iterator[tuple[Key, int]]:
        """Yield each node by its route, and the pages that a reader can switch to by their keys."""
        yield from ((("route", node.route), number) for node, number in self._numbers.items())
        counts = Counter(edition.source for edition in self._editions)
        folders: set[tuple[int, str]] = set()
        for page in self._tree.listed:
            edition, key = self._tree.sorted.editions[page], self._tree.sorted.keys[page]
            if counts[edition.source] > 1:
                own, number = self._editions[edition], self._node_of(page)
                yield (f"copy {own}", key), number
                yield (f"namesake {own}", namesake_key(key, page)), number
                new = [(f"first {own}", f) for f in upwards(key) if (own, f) not in folders]
                folders.update((own, folder) for _, folder in new)
                yield from ((entry, number) for entry in new)
