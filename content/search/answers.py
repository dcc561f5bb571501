"""Answer a question by quoting the passages that search finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ..formats.markdown.headings import Heading
from ..formats.markdown.plain import shorten
from ..formats.markdown.syntax import Span
from ..pages.page import Page
from ..pages.versions import version_of
from .excerpts import best_blocks
from .passages import Passage, heading_at, words_of
from .quotes import body_of, completed, opened, standalone
from .ranking import Ranking

PAGES = 30

_SHORTEST_QUOTE = 200
_REPEATED_SHARE = 0.9
_WORTH_QUOTING = 0.2
"""Of the best passage's score."""
_FAINT = 0.02
"""Of the best score on its page. Below it, a passage has only words that nearly all have."""
_PAGE_WEIGHT = 0.4
"""Of its page's score, in a passage's."""
_MOST_MISSES = 8
"""How many passages may prove too long before an answer counts as full."""
_NUMBER_CHARS = len("\n\n[100] ")
_MOST_SHRINKAGE = 2
"""How much longer a span may be than its quote, which has no padding and no hidden parts."""


@dataclass(frozen=True, eq=False)
class Quote:
    """A span of a page, within one section."""

    page: Page
    span: Span
    base_url: str
    shown: str
    """As it reads away from the page."""
    newer: str | None
    """The newest version of the docs, if this is from an older one."""

    @property
    def text(self) -> str:
        """Return the quote exactly as it is in the page's text."""
        return self.page.text[self.span[0] : self.span[1]]

    @cached_property
    def heading(self) -> Heading | None:
        return heading_at(self.page.document, self.span[0])

    @cached_property
    def cited(self) -> str:
        """Return the quote with its page, section and URL above it."""
        page, heading = self.page, self.heading
        age = f" [old version {version_of(page)}; the newest is {self.newer}]" * bool(self.newer)
        url = (page.published_url or self.base_url + page.url_path) + (
            f"#{heading.anchor}" if heading else ""
        )
        return (
            f"{label_of(page.title, heading.text if heading else '')} ({url}){age}\n\n{self.shown}"
        )

    def overlaps(self, passage: Passage) -> bool:
        start, end = self.span
        return passage.page is self.page and passage.start < end and start < passage.end

    def meets(self, page: Page, span: Span) -> bool:
        """Return whether nothing but white space lies between it and a span."""
        between = slice(min(self.span[1], span[1]), max(self.span[0], span[0]))
        return page is self.page and not page.text[between].strip()


def label_of(title: str, heading: str) -> str:
    return shorten(" › ".join(dict.fromkeys(filter(None, (title, heading)))), 120)


def numbered(quotes: Sequence[Quote]) -> str:
    return "\n\n".join(f"[{n}] {quote.cited}" for n, quote in enumerate(quotes, 1))


def choose_quotes(results: Ranking, base_url: str, max_chars: int) -> list[Quote]:
    """Return the best passages that fit when `numbered`, by page.

    Each page's are in its own order, after any that define a name in the question.
    """
    chosen, misses = _Selection(results, base_url, max_chars), 0
    for passage in _best_first(results):
        misses += not chosen.add(passage)
        if misses == _MOST_MISSES or chosen.room < _SHORTEST_QUOTE:
            break

    def place(quote: Quote) -> tuple[bool, Span]:
        return not any(map(quote.overlaps, results.definitions)), quote.span

    by_page = (chosen.quotes.get(hit.page, ()) for hit in results.hits)
    return [quote for own in by_page for quote in sorted(own, key=place)]


def _best_first(results: Ranking) -> Iterator[Passage]:
    scored = [
        (_PAGE_WEIGHT * hit.score + score, passage)
        for hit in results.hits
        for score, passage in hit.passages
        # Otherwise the score of a long page would bring in all of it.
        if score >= _FAINT * min(hit.passages[0][0], 1)
    ]
    scored.sort(key=lambda pair: -pair[0])
    return (passage for score, passage in scored if score >= _WORTH_QUOTING * min(scored[0][0], 2))


class _Selection:
    """Gathers quotes while they fit. Those that touch are joined, and a repeat is left out."""

    def __init__(self, results: Ranking, base_url: str, room: int) -> None:
        self.quotes: dict[Page, list[Quote]] = {}
        self.room = room
        self._results, self._base_url = results, base_url
        self._pairs: set[tuple[str, str]] = set()
        """The neighbouring words in all that is quoted."""
        self._texts: set[str] = set()

    def add(self, passage: Passage) -> bool:
        """Add a passage, unless it says nothing new. Return False if it is too long."""
        page, document = passage.page, passage.page.document
        start, end = body_of(document, passage.start, passage.end)
        if any(q.span[0] <= start and end <= q.span[1] for q in self.quotes.get(page, ())):
            return True
        words = words_of(document, start, end).split()
        if not words or self._repeats(words):
            return True
        whole = completed(document, (start, end))
        if any(self._fits(page, span) for span in dict.fromkeys((opened(document, whole), whole))):
            return True
        # Better a part of the best passage than none of it.
        limit = 0 if self.quotes else self.room
        while limit >= _SHORTEST_QUOTE // 2:
            if self._fits(
                page, best_blocks(self._results.query, document, (start, whole[1]), limit)
            ):
                return True
            limit = limit * 7 // 8
        return False

    def _repeats(self, words: list[str]) -> bool:
        """Return whether a passage mostly repeats others, as an included one does."""
        pairs = {*pairwise(words)}
        if len(text := " ".join(words)) < _SHORTEST_QUOTE or not pairs:
            return text in self._texts
        return len(pairs & self._pairs) > _REPEATED_SHARE * len(pairs)

    def _fits(self, page: Page, span: Span) -> bool:
        """Add a span if there is room for it, and return whether there was."""
        own, catalog = self.quotes.get(page, []), self._results.catalog
        met = [quote for quote in own if quote.meets(page, span)]
        starts, ends = zip(span, *(quote.span for quote in met), strict=True)
        span = min(starts), max(ends)
        room = self.room + sum(len(quote.cited) + _NUMBER_CHARS for quote in met)
        if span[1] - span[0] > _MOST_SHRINKAGE * room:
            return False
        shown = standalone(catalog, page, span, self._base_url)
        quote = Quote(page, span, self._base_url, shown, catalog.versions.newer_than(page))
        if (room := room - len(quote.cited) - _NUMBER_CHARS) < 0:
            return False
        self.room, self.quotes[page] = room, [*(q for q in own if q not in met), quote]
        words = words_of(page.document, *span).split()
        self._texts.add(" ".join(words))
        self._pairs.update(pairwise(words))
        return True
