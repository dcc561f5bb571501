"""The pages that are shown under a page, and labels that tell them apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from fanlight.content.pages.page import Page
from fanlight.content.search.mentions import UnlinkedMention
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.tree.editions import Edition
from fanlight.content.tree.nodes import Tree

_MOST_LINKS, _MOST_BACKLINKS, _MOST_MENTIONS = 6, 40, 6


class Connections(NamedTuple):
    around: tuple[Page | None, Page | None]
    links: list[Page]
    backlinks: list[Page]
    more_backlinks: int
    mentions: list[UnlinkedMention]
    places: dict[Page, str]
    """What is said beside the titles that several of these pages have."""


def connections_of(page: Page, snapshot: Snapshot, tree: Tree) -> Connections:
    editions, node = tree.editions, tree.of(page)

    def is_near(other: Page) -> bool:
        own = tree.of(other)
        return not own.unlisted and editions.belongs(edition_of(other), node.edition)

    def edition_of(other: Page) -> Edition:
        edition = tree.of(other).edition
        assert edition, "each page has one"
        return edition

    def one_of_each(pages: Iterable[Page]) -> list[Page]:
        """Keep one copy of each page, preferring that of the reader's own edition."""
        keys = {other: own.key for other in pages if not (own := tree.of(other)).unlisted}
        near = list(filter(is_near, keys))
        seen = {keys[other] for other in near}
        far = [other for other, key in keys.items() if key not in seen]
        far.sort(key=lambda other: editions.preference(edition_of(other)))
        return near + list({keys[other]: other for other in far}.values())

    around = node.around
    links = one_of_each(snapshot.graph.outgoing(page))[:_MOST_LINKS]
    backlinks = one_of_each(snapshot.graph.incoming(page))
    backlinks, more = backlinks[:_MOST_BACKLINKS], max(0, len(backlinks) - _MOST_BACKLINKS)
    # Every page names the home page, since its title is the product's name.
    is_home = page.route_path.strip("/") == page.mount.strip("/") or not node.key
    mentions = [] if is_home else [*islice(snapshot.mentions.of(page, is_near), _MOST_MENTIONS)]
    shown = [page, *filter(None, around), *links, *backlinks, *(m.page for m in mentions)]
    return Connections(around, links, backlinks, more, mentions, _places(shown, tree))


def _places(pages: Iterable[Page], tree: Tree) -> dict[Page, str]:
    namesakes = defaultdict(list)
    for page in dict.fromkeys(pages):
        namesakes[page.title.casefold()].append(page)
    groups = (group for group in namesakes.values() if len(group) > 1)
    return {p: place for g in groups for p, place in zip(g, _tell_apart(g, tree), strict=True)}


def _tell_apart(pages: Sequence[Page], tree: Tree) -> list[str]:
    """Label pages of one title by the fewest folders that differ, or else by their routes."""
    trails = [[step.title for step in tree.of(page).trail[:-1]] for page in pages]
    while all(len(trail) > 1 for trail in trails) and len({trail[-1] for trail in trails}) == 1:
        trails = [trail[:-1] for trail in trails]
    for depth in range(1, max(map(len, trails)) + 1):
        places = [" › ".join((trail[1:] or trail)[-depth:]) for trail in trails]
        if len(set(places)) == len(pages):
            return places
    return [page.route_path for page in pages]
