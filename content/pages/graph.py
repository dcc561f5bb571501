"""The link graph: which page leads to which."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Self, TypeAlias

from msgspec import Struct, msgpack

from ..formats.markdown.links import Link
from ..formats.markdown.syntax import is_markdown
from ..problems import Attempt
from .links import Resolver, bare_link, leads_elsewhere
from .page import Page
from .records import Buffer, Records, encode_numbers, numbers_in
from .tables import encode_each

EdgeKind: TypeAlias = Literal["link", "embed", "include"]
Edges: TypeAlias = dict[int, EdgeKind]
"""The pages at the far ends, by their numbers, each with the kind of the first link to it."""


class Links(Struct, array_like=True, gc=False):
    """Where the links of one page lead. An unlisted page has no edges, in either direction."""

    edges: Edges
    files: list[str]
    error: str | None = None
    """Why they could not be followed."""


decode_links = msgpack.Decoder(Links).decode
_decode_edges = msgpack.Decoder(Edges).decode


class GraphData(Struct):
    """The graph as it is stored. Each list has an entry for each page."""

    outgoing: Buffer
    incoming: Buffer
    backlink_counts: Buffer
    partials: Buffer
    """1 for each page that exists only to be included in others."""

    @classmethod
    def of(cls, outgoing: list[Links]) -> Self:
        incoming: list[Edges] = [{} for _ in outgoing]
        for number, links in enumerate(outgoing):
            for target, kind in links.edges.items():
                incoming[target][number] = kind
        return cls(
            outgoing=encode_each(outgoing),
            incoming=encode_each(incoming),
            backlink_counts=encode_numbers(map(len, incoming)),
            partials=encode_numbers({*edges.values()} == {"include"} for edges in incoming),
        )


class Graph:
    """Answers questions about the links between pages."""

    def __init__(self, data: GraphData, page: Callable[[int], Page]) -> None:
        self._outgoing, self._incoming = Records(data.outgoing), Records(data.incoming)
        self._counts, self._partials = numbers_in(data.backlink_counts), numbers_in(data.partials)
        self._page = page

    def outgoing(self, page: Page) -> dict[Page, EdgeKind]:
        edges = decode_links(self._outgoing[page.number]).edges
        return {self._page(number): kind for number, kind in edges.items()}

    def incoming(self, page: Page) -> dict[Page, EdgeKind]:
        edges = _decode_edges(self._incoming[page.number])
        return {self._page(number): kind for number, kind in edges.items()}

    def backlink_count(self, page: Page) -> int:
        return self._counts[page.number]

    def is_partial(self, page: Page) -> bool:
        """Return whether a page exists only to be included in others."""
        return bool(self._partials[page.number])

    def neighbors(self, page: Page, depth: int) -> list[tuple[int, Page]]:
        """List the pages within `depth` links in either direction, nearest first."""
        distances = {page.number: 0}
        for reached, previous in self._walk(page.number):
            if distances[previous] == depth:
                break
            distances[reached] = distances[previous] + 1
        return [(distance, self._page(n)) for n, distance in distances.items() if distance]

    def path(self, start: Page, goal: Page) -> Sequence[Page] | None:
        """Find the shortest chain of links, whichever way each one points."""
        previous: dict[int, int] = {}
        steps = self._walk(start.number)
        while goal is not start and goal.number not in previous:
            if (step := next(steps, None)) is None:
                return None
            previous[step[0]] = step[1]
        chain = [goal.number]
        while chain[-1] != start.number:
            chain.append(previous[chain[-1]])
        return list(map(self._page, reversed(chain)))

    def _walk(self, start: int) -> Iterator[tuple[int, int]]:
        """Yield each page that can be reached, breadth first, with the one before it."""
        seen, queue = {start}, deque([start])
        while queue:
            at = queue.popleft()
            for other in decode_links(self._outgoing[at]).edges | _decode_edges(self._incoming[at]):
                if other not in seen:
                    seen.add(other)
                    queue.append(other)
                    yield other, at


def follow_links(page: Page, resolver: Resolver) -> Links:
    with Attempt() as attempt:
        return _follow(page, resolver)
    return Links({}, [], attempt.error)


def _follow(page: Page, resolver: Resolver) -> Links:
    document, files = page.document, set[str]()
    targets: dict[Page, EdgeKind] = {}
    for link in document.links:
        target = resolver.resolve(page, link)
        if isinstance(target, str):
            files.add(target)
        elif target:
            targets.setdefault(target, "embed" if link.embed else "link")
            if _is_download(page, link, target):
                files.add(target.source_path)
    if (hero := document.front.hero) and not leads_elsewhere(hero.image):
        image = resolver.resolve(page, bare_link(hero.image))
        files.update([image] if isinstance(image, str) else ())
    for file in dict.fromkeys(origin.file for origin in document.origins):
        if file != page.path and (included := resolver.names.by_file(page.mount + file)):
            targets.setdefault(included, "include")
    listed = (other for other in targets if page.is_listed and other.is_listed)
    return Links(
        {other.number: targets[other] for other in listed if other is not page}, sorted(files)
    )


def _is_download(page: Page, link: Link, target: Page) -> bool:
    """Return whether Markdown links to a file such as a notebook by name, and so serves it too."""
    is_named = link.target.lower().endswith((".ipynb", ".rst"))
    return is_named and is_markdown(page.source_path) and not is_markdown(target.source_path)
