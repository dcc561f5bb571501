"""Lead from a page to the same one in another version or language, or to another source."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from fanlight.content.pages.versions import recency
from fanlight.content.tree.editions import Edition, Standing
from fanlight.content.tree.languages import language_name
from fanlight.content.tree.nodes import Node, Tree


class Choice(NamedTuple):
    name: str
    edition: Edition
    target: Node
    is_same_page: bool
    is_chosen: bool
    standing: Standing


class Switch(NamedTuple):
    title: str
    choices: list[Choice]

    @property
    def chosen(self) -> Choice | None:
        return next((choice for choice in self.choices if choice.is_chosen), None)


class Notice(NamedTuple):
    """Tells a reader that a page is not of the latest version, and where that is."""

    standing: Standing
    version: str
    latest: Choice


class Switches:
    """Builds the menus that lead to a page's other sources, languages and versions."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._editions = tree, tree.editions

    def at(self, node: Node | None, edition: Edition | None) -> list[Switch]:
        """Return the menus of source, language and version that have something to choose from."""
        everything = self._tree.root.editions
        switches = [self._switch("Source", everything, lambda e: e.source, None, edition)]
        if edition:
            own = [other for other in everything if other.source == edition.source]
            languages = self._switch("Language", own, _language, node, edition)
            languages.choices.sort(key=lambda choice: choice.edition.language)
            languages.choices.sort(key=lambda c: not self._editions.is_original(c.edition))
            switches += [self._versions(node, edition), languages]
        return [switch for switch in switches if len(switch.choices) > 1]

    def notice(self, node: Node, edition: Edition) -> Notice | None:
        standing = self._editions.standing(edition)
        if standing not in ("old", "unreleased") or (len(node.editions) > 1 and not node.page):
            return None
        choices = self._versions(node, edition).choices
        return Notice(standing, edition.version_name, latest=choices[0])

    def _versions(self, node: Node | None, edition: Edition) -> Switch:
        """Return the menu of versions, newest first. A shared page offers the first series."""
        own = [e for e in self._tree.root.editions if e.version and e.source == edition.source]
        if not edition.version:
            edition = next((e for e in own if self._editions.belongs(e, edition)), edition)
        series = [other for other in own if other.series == edition.series]
        series.sort(key=lambda other: recency(other.version), reverse=True)
        return self._switch("Version", series, lambda e: e.version_name, node, edition)

    def _switch(
        self,
        title: str,
        editions: list[Edition],
        name_of: Callable[[Edition], str],
        node: Node | None,
        chosen: Edition | None,
    ) -> Switch:
        """Make a menu with one choice for each name, each changing as little else as it can."""

        def likeness(other: Edition) -> tuple[object, ...]:
            if chosen is None:
                return self._editions.preference(other)
            in_series = other.source == chosen.source and other.series == chosen.series
            return (
                other.language == chosen.language,
                in_series and other.version == chosen.version,
                in_series,
                *self._editions.preference(other),
            )

        groups = defaultdict(list)
        for edition in editions:
            groups[name_of(edition)].append(edition)
        choices = []
        for name, group in groups.items():
            best = max(group, key=likeness)
            is_chosen = chosen is not None and name == name_of(chosen)
            target, is_same = (node, True) if node and is_chosen else self._counterpart(node, best)
            standing = self._editions.standing(best)
            choices.append(Choice(name, best, target, is_same, is_chosen, standing))
        return Switch(title, choices)

    def _counterpart(self, node: Node | None, edition: Edition) -> tuple[Node, bool]:
        """Return the same page in another edition, or else the nearest, and which it is."""
        tree = self._tree
        inner = node if not node or node.page else node.first_in(tree.edition_at(node))
        if not node or not inner:
            return self._home(edition), False
        if same := tree.copy_in(edition, inner):
            trail = same.trail
            folder = trail[max(0, len(trail) - 1 - len(inner.trail) + len(node.trail))]
            if inner is node or tree.edition_at(folder) == edition:
                return folder, True
        return tree.nearest_in(edition, inner), False

    def _home(self, edition: Edition) -> Node:
        """Return the outermost page or folder that an edition's readers stay in."""
        first = self._tree.root.first_in(edition) or self._tree.root
        for step in first.trail:
            own = self._tree.edition_at(step)
            is_own = own and self._editions.belongs(own, edition)
            if is_own and (step.page or not all(child.version for child in step.children)):
                return step
        return first


def _language(edition: Edition) -> str:
    return language_name(edition.language)
