"""The bounded part of the tree that one page shows: what belongs with it, and lies near it."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from .editions import Edition
from .navigation import Node, Tree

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

    @property
    def listed_at(self) -> Node:
        """Return the page that lists all its children."""
        return self.index or self.node


class _Folder(NamedTuple):
    """Holds a folder's entries as the reader of one edition sees them."""

    own: Node | None
    children: list[Node]
    places: dict[Node, int]


class Sidebars:
    """Remembers what each folder shows, so that a page's cost does not grow with the site."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._entries = Counter(e for node in tree.nodes.values() for e in node.editions)
        self._folders = lru_cache(_KEPT_FOLDERS)(self._read_folder)
        self._listings = lru_cache(_KEPT_FOLDERS)(self._read_listing)

    def at(self, current: Node | None, edition: Edition | None) -> Branch:
        trail = current.trail if current else []
        belongs = self._tree.editions.belongs
        size = sum(count for other, count in self._entries.items() if belongs(other, edition))
        top = self._top(edition)

        def branch(outer: Node) -> Branch:
            node = self._through_version(outer, edition)
            index, children, places = self._folder_of(node, edition)
            is_open = outer is top or outer in trail or (outer.parent is top and size <= UNFOLDED)
            shown = children
            if size > WHOLE_TREE:
                place = next((places[step] for step in trail if step in places), 0)
                start = max(0, min(place - SIBLINGS // 2, len(children) - SIBLINGS))
                shown = children[start : start + SIBLINGS] if is_open else []
            title = index.title if index and index.is_translated_index else outer.title
            below, hidden = list(map(branch, shown)), len(children) - len(shown)
            return Branch(node, title, index, self._target(node, edition), is_open, below, hidden)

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

    def listing(self, node: Node) -> list[Node]:
        """Return what a folder's own page lists. Other versions and sources stay in it."""
        return self._listings(node) if node.children or node.is_translated_index else []

    def _top(self, edition: Edition | None) -> Node:
        """Return the innermost folder that holds all that belongs with an edition."""
        node = self._tree.root
        while len(self._entries) > 1:
            index, children, _ = self._folder_of(node, edition)
            if index or len(children) != 1 or not children[0].children:
                break
            node = children[0]
        return node

    def _folder_of(self, node: Node, edition: Edition | None) -> _Folder:
        return (self._folders if node.children else self._read_folder)(node, edition)

    def _target(self, node: Node, edition: Edition | None) -> Node:
        if index := self._folder_of(node, edition).own:
            return index
        own = self._tree.edition_at(node)
        if edition is None or own is None or own.language == edition.language:
            return node
        belongs = self._tree.editions.belongs
        return next((first for e, first in node.editions.items() if belongs(e, edition)), node)

    def _read_listing(self, node: Node) -> list[Node]:
        edition, unlisted = self._tree.edition_at(node), self._tree.unlisted
        if node.parent and node.is_translated_index:
            return self._folder_of(node.parent, edition).children
        if not node.editions:
            # Whoever opens a folder of fragments has come for what it holds.
            return [child for child in node.children if child.pages()]

        def is_shown(child: Node) -> bool:
            if edition is None or (child.children and not node.page):
                return bool(child.editions)
            if child.page and unlisted.get(child.page) == "local":
                return True
            return any(
                other.language == edition.language or other.source != edition.source
                for other in child.editions
            )

        return list(filter(is_shown, node.children))

    def _read_folder(self, node: Node, edition: Edition | None) -> _Folder:
        editions = self._tree.editions
        wanted = {other for other in node.editions if editions.belongs(other, edition)}
        children = [child for child in node.children if not wanted.isdisjoint(child.editions)]
        index = node if any(node.editions[other] is node for other in wanted) else None
        if not index and children and children[0].is_translated_index:
            index = children.pop(0)
        return _Folder(index, children, {child: n for n, child in enumerate(children)})

    def _through_version(self, node: Node, edition: Edition | None) -> Node:
        """Skip a folder that holds only versions, to the version that is being read."""
        index, children, _ = self._folder_of(node, edition)
        return children[0] if not index and len(children) == 1 and children[0].version else node
