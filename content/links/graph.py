"""The link graph: which page leads to which."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ..formats.markdown.links import Link
from ..formats.markdown.syntax import is_markdown
from ..pages.page import Page
from .names import Names
from .resolver import Resolver

EdgeKind: TypeAlias = Literal["link", "embed", "include"]


class LinkedPage(NamedTuple):
    page: Page
    """The page at the far end."""
    kind: EdgeKind


class Graph:
    """One edge for each pair of pages, of the kind that comes first in the source page."""

    def __init__(self, pages: Sequence[Page], names: Names, resolver: Resolver) -> None:
        self.outgoing: dict[Page, dict[Page, EdgeKind]] = {page: {} for page in pages}
        self.incoming: dict[Page, dict[Page, EdgeKind]] = {page: {} for page in pages}
        self.files: set[str] = set()
        """The other files that pages refer to."""
        for page in pages:
            for link in page.document.links:
                target = resolver.resolve(page, link)
                if isinstance(target, str):
                    self.files.add(target)
                elif target:
                    self._connect(page, target, "embed" if link.embed else "link")
                    if _is_download(page, link, target):
                        self.files.add(target.source_path)
            if (hero := page.document.front.hero) and not leads_elsewhere(hero.image):
                image = resolver.resolve(page, front_link(hero.image))
                self.files.update([image] if isinstance(image, str) else ())
            for origin in page.document.origins:
                if included := names.sources.get(page.mount + origin.file):
                    self._connect(page, included, "include")
        self.partials = {
            page for page, edges in self.incoming.items() if set(edges.values()) == {"include"}
        }
        """The pages that exist only to be included in others."""

    def neighbors(self, page: Page, depth: int) -> list[tuple[int, Page]]:
        """Pages within `depth` links in either direction, nearest first."""
        distances = {page: 0}
        for reached, previous in self._walk(page):
            if distances[previous] == depth:
                break
            distances[reached] = distances[previous] + 1
        return [(distance, node) for node, distance in distances.items() if distance]

    def path(self, start: Page, goal: Page) -> list[Page] | None:
        """The shortest chain of links, whichever way each one points."""
        previous: dict[Page, Page] = {}
        steps = self._walk(start)
        while goal is not start and goal not in previous:
            if (step := next(steps, None)) is None:
                return None
            previous[step[0]] = step[1]
        chain = [goal]
        while chain[-1] is not start:
            chain.append(previous[chain[-1]])
        return chain[::-1]

    def _walk(self, start: Page) -> Iterator[tuple[Page, Page]]:
        """Breadth first: each page reached, with the one that it was reached from."""
        seen, queue = {start}, deque([start])
        while queue:
            page = queue.popleft()
            for neighbor in (*self.outgoing[page], *self.incoming[page]):
                if neighbor not in seen:
                    seen.add(neighbor)
                    queue.append(neighbor)
                    yield neighbor, page

    def _connect(self, source: Page, target: Page, kind: EdgeKind) -> None:
        if target is not source:
            self.incoming[target][source] = self.outgoing[source].setdefault(target, kind)


def front_link(target: str) -> Link:
    """A link of the front matter, which has no place in the page's text."""
    return Link(target, 0, 0, "url")


def leads_elsewhere(target: str) -> bool:
    """To another site, by a scheme that runs nothing."""
    return target.lower().startswith(("http://", "https://", "mailto:"))


def _is_download(page: Page, link: Link, target: Page) -> bool:
    """A file that Markdown links to by its name, such as a notebook, is served as a file too."""
    is_named = link.target.lower().endswith((".ipynb", ".rst"))
    return is_named and is_markdown(page.source_path) and not is_markdown(target.source_path)
