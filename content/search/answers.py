"""Answer a question by quoting the passages that search finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from fanlight.capabilities.schemas import encode_json

from ..formats.markdown.headings import Heading
from ..formats.markdown.plain import shorten
from ..formats.markdown.syntax import Span
from ..pages.page import Page
from ..pages.versions import version_of
from .excerpts import best_blocks
from .passages import Passage, heading_at, words_of
from .quotes import body_of, completed, standalone
from .ranking import Ranking

ANSWER_BYTES = 3700
"""As JSON, so that a whole reply stays under 4 kB."""
PAGES = 5
NOT_FOUND = "The documentation does not seem to cover this. Try search with other words."

_QUOTE_CHARS = (1600, 1200, 600, 600, 600)
_SHORTEST_QUOTE, _MOST_TRIED = 200, 12
_REPEATED_SHARE = 0.9
_WORTH_QUOTING = 0.5
"""Of the best passage's score."""
_PAGE_WEIGHT = 0.5
"""Of its page's score, in a passage's."""


@dataclass(frozen=True)
class Quote:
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
    def words(self) -> str:
        return " ".join(words_of(self.page.document, *self.span).split())

    @cached_property
    def heading(self) -> Heading | None:
        return heading_at(self.page.document, self.span[0])

    @property
    def url(self) -> str:
        return self._at(self.base_url + self.page.url_path)

    @property
    def published_url(self) -> str | None:
        return self.page.published_url and self._at(self.page.published_url)

    @cached_property
    def cited(self) -> str:
        """Return the quote with its page, section and URL above it."""
        label = self.page.title
        if self.heading and self.heading.text != label:
            label += f" › {self.heading.text}"
        age = f" [old version {version_of(self.page)}; the newest is {self.newer}]" * bool(
            self.newer
        )
        url = self.published_url or self.url
        return f"{shorten(label, 120)} ({url}){age}\n\n{self.shown}"

    def meets(self, other: "Quote") -> bool:
        """Return whether nothing but white space lies between the two."""
        gap = max(self.span[0], other.span[0]) - min(self.span[1], other.span[1])
        at = min(self.span[1], other.span[1])
        is_near = self.page is other.page and self.heading is other.heading
        return is_near and not self.page.text[at : at + max(gap, 0)].strip()

    def _at(self, address: str) -> str:
        return address + (f"#{self.heading.anchor}" if self.heading else "")


def choose_quotes(results: Ranking, base_url: str) -> list[Quote]:
    """Return the best passages that fit one answer, or none if the docs lack the answer."""
    if results.weak:
        return []
    candidates = [
        (_PAGE_WEIGHT * hit.score + score, passage)
        for hit in results.hits
        for score, passage in hit.passages
    ]
    candidates.sort(key=lambda candidate: -candidate[0])
    quotes: list[Quote] = []
    for score, passage in candidates[:_MOST_TRIED]:
        if len(quotes) == len(_QUOTE_CHARS) or score < _WORTH_QUOTING * candidates[0][0]:
            break
        quotes = _with_passage(quotes, passage, _QUOTE_CHARS[len(quotes)], results, base_url)
    return quotes


def _with_passage(
    quotes: list[Quote], passage: Passage, limit: int, results: Ranking, base_url: str
) -> list[Quote]:
    """Add the passage whole, or else as much of its best part as fits."""
    page, document, catalog = passage.page, passage.page.document, results.catalog

    def quote(span: Span) -> Quote:
        shown = standalone(catalog, page, span, base_url)
        return Quote(page, span, base_url, shown, catalog.versions.newer_than(page))

    limit = min(limit, _room(quotes, results))
    while limit >= _SHORTEST_QUOTE:
        span = best_blocks(
            results.query, document, body_of(document, passage.start, passage.end), limit
        )
        new = quote(completed(document, span, limit))
        if not new.words or any(_repeats(new, other) for other in quotes):
            break
        more = _joined(quotes, new, quote)
        if (room := _room(more, results)) >= 0:
            return more
        cost, length = len(encode_json(f"[0] {new.cited}")), new.span[1] - new.span[0]
        limit = min(limit - _SHORTEST_QUOTE // 4, length * (cost + room) // cost)
    return quotes


def _repeats(new: Quote, other: Quote) -> bool:
    """Return whether a quote mostly repeats another, as an included passage does."""
    pairs = {*pairwise(new.words.split())}
    if new.page is other.page or len(new.words) < _SHORTEST_QUOTE or not pairs:
        return new.words in other.words
    return len(pairs.intersection(pairwise(other.words.split()))) > _REPEATED_SHARE * len(pairs)


def _joined(quotes: list[Quote], new: Quote, quote: Callable[[Span], Quote]) -> list[Quote]:
    """Return the quotes with a new one added, or merged into those that it touches."""
    if not (met := [other for other in quotes if other.meets(new)]):
        return [*quotes, new]
    starts, ends = zip(new.span, *(other.span for other in met), strict=True)
    whole = quote((min(starts), max(ends)))
    return [whole if other is met[0] else other for other in quotes if other not in met[1:]]


def _room(quotes: Sequence[Quote], results: Ranking) -> int:
    return ANSWER_BYTES - len(encode_json(compose(quotes, results.missing)))


def compose(quotes: Sequence[Quote], missing: Sequence[str]) -> str:
    gap = f"No page mentions {', '.join(f'“{word}”' for word in missing)}."
    if not quotes:
        return f"{NOT_FOUND} {gap}" if missing else NOT_FOUND
    cited = [f"[{n}] {quote.cited}" for n, quote in enumerate(quotes, 1)]
    return "\n\n".join([f"{gap} These are the nearest passages."] * bool(missing) + cited)
