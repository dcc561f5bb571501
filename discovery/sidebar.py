"""The bounded part of the tree that one page shows: what belongs with it, and lies near it."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from fanlight.content.pages.records import Numbered
from fanlight.content.tree.editions import Edition
from fanlight.content.tree.nodes import Node, Tree

# An edition with more entries than this shows only the branches around the open page.
WHOLE_TREE = 150
# One with no more than this starts with its top folders open.
UNFOLDED = 45
# The most entries that the sidebar shows of one folder.
SIBLINGS = 60

_KEPT_FOLDERS = 2048


@dataclass(frozen=True, slots=True)
class Branch:
    """One sidebar entry. `hidden` counts the children that it leaves to the folder's own page."""

    node: Node
    title: str
    index: Node | None
    """Its own page, if that is listed in the reader's edition."""
    target: Node
    """Where it leads, without leaving that edition."""
    open: bool
    children: list["Branch"]
    hidden: int
    earlier: int
    """How many of those come before the ones that are shown."""

    @property
    def listed_at(self) -> Node:
        """Return the page that lists all its children."""
        return self.index or self.node


class _Folder(NamedTuple):
    """Holds a folder's entries as the reader of one edition sees them."""

    own: Node | None
    children: Numbered[Node]

    def place_of(self, trail: list[Node]) -> int:
        """Return the place of the entry that a trail leads through, or else 0."""
        numbers = self.children.numbers
        places = ((bisect_left(numbers, step.number), step.number) for step in trail)
        return next((at for at, number in places if number in numbers[at : at + 1]), 0)


class Sidebars:
    """Remembers what each folder shows, so that a page's cost does not grow with the site."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._entries = tree.sizes
        self._folders = lru_cache(_KEPT_FOLDERS)(partial(_read_folder, tree))
        self._listings = lru_cache(_KEPT_FOLDERS)(partial(_read_listing, tree))

    def at(self, current: Node | None, edition: Edition | None) -> Branch:
        trail = current.trail if current else []
        belongs = self._tree.editions.belongs
        size = sum(count for other, count in self._entries.items() if belongs(other, edition))
        top = self._top(edition)

        def branch(outer: Node) -> Branch:
            node = self._through_version(outer, edition)
            index, children = folder = self._folder_of(node, edition)
            is_open = outer is top or outer in trail or (outer.parent is top and size <= UNFOLDED)
            shown: Sequence[Node] = children
            start = 0
            if size > WHOLE_TREE:
                place = folder.place_of(trail)
                start = max(0, min(place - SIBLINGS // 2, len(children) - SIBLINGS))
                shown = children[start : start + SIBLINGS] if is_open else []
            title = index.title if index and index.is_translated_index else outer.title
            below, hidden = list(map(branch, shown)), len(children) - len(shown)
            target = self._target(node, edition)
            return Branch(node, title, index, target, is_open, below, hidden, start)

        return branch(top)

    def breadcrumbs(self, node: Node, edition: Edition | None) -> list[tuple[str, Node]]:
        """Return the title and target of the root, and of each folder down to a node."""
        top, steps = self._top(edition), node.trail[:-1]
        crumbs = []
        if top.parent and top in node.trail:
            crumbs.append((steps[0].title, steps[0]))
            steps = steps[len(top.trail) - 1 :]
        for step in steps:
            if (target := self._target(step, edition)) is not node:
                is_renamed = step.parent and target.is_translated_index
                crumbs.append((target.title if is_renamed else step.title, target))
        return crumbs

    def listing(self, node: Node) -> Sequence[Node]:
        """Return what a folder's own page lists. Other versions and sources stay in it."""
        return self._listings(node) if node.children or node.is_translated_index else []

    def _top(self, edition: Edition | None) -> Node:
        """Return the innermost folder that holds all that belongs with an edition."""
        node = self._tree.root
        while len(self._entries) > 1:
            index, children = self._folder_of(node, edition)
            if index or len(children) != 1 or not children[0].children:
                break
            node = children[0]
        return node

    def _folder_of(self, node: Node, edition: Edition | None) -> _Folder:
        return (
            self._folders(node, edition)
            if node.children
            else _read_folder(self._tree, node, edition)
        )

    def _target(self, node: Node, edition: Edition | None) -> Node:
        if index := self._folder_of(node, edition).own:
            return index
        own = self._tree.edition_at(node)
        if edition is None or own is None or own.language == edition.language:
            return node
        belongs = self._tree.editions.belongs
        return node.first_in(next((e for e in node.editions if belongs(e, edition)), None)) or node

    def _through_version(self, node: Node, edition: Edition | None) -> Node:
        """Skip a folder that holds only versions, to the version that is being read."""
        index, children = self._folder_of(node, edition)
        return children[0] if not index and len(children) == 1 and children[0].version else node


def _read_listing(tree: Tree, node: Node) -> Numbered[Node]:
    edition = tree.edition_at(node)
    if node.parent and node.is_translated_index:
        return _read_folder(tree, node.parent, edition).children
    if not node.editions:
        # Whoever opens a folder of fragments has come for what it holds.
        return _kept(tree, (child for child in node.children if child.pages()))

    def is_shown(child: Node) -> bool:
        if edition is None or (child.children and not node.page):
            return bool(child.editions)
        return child.unlisted == "local" or any(
            other.language == edition.language or other.source != edition.source
            for other in child.editions
        )

    return _kept(tree, filter(is_shown, node.children))


def _read_folder(tree: Tree, node: Node, edition: Edition | None) -> _Folder:
    wanted = {other for other in node.editions if tree.editions.belongs(other, edition)}
    children = _kept(tree, (c for c in node.children if not wanted.isdisjoint(c.editions)))
    index = node if node.edition in wanted and not node.unlisted else None
    if not index and children and children[0].is_translated_index:
        return _Folder(children[0], children[1:])
    return _Folder(index, children)


def _kept(tree: Tree, nodes: Iterable[Node]) -> Numbered[Node]:
    return Numbered(tree.node, array("I", (node.number for node in nodes)))
