"""Answer a question by quoting the passages that search finds."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..formats.markdown.fragments import plain_markdown
from ..formats.markdown.headings import Heading
from ..formats.markdown.plain import shorten
from ..formats.markdown.syntax import Span
from ..pages.catalog import Catalog
from ..pages.documents import Document
from ..pages.links import published_anchor
from ..pages.page import Page
from ..pages.versions import version_of
from .excerpts import best_blocks
from .kept import per_catalog
from .passages import Passage, heading_at, per_passage, words_of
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
_KEPT_CHARS = 2_000_000


class _Wording(NamedTuple):
    """What tells whether one text repeats others."""

    text: str
    """Its words, on one line."""
    pairs: "array[int]"
    """The hash of each different pair of neighbouring words."""

    @classmethod
    def of(cls, document: Document, span: Span) -> "_Wording":
        words = words_of(document, *span).split()
        return cls(" ".join(words), array("q", {*map(hash, pairwise(words))}))


class Quote(NamedTuple):
    """A span of a page, within one section."""

    page: Page
    span: Span
    heading: Heading | None
    cited: str
    """As it reads away from the page, with its page, section and URL above it."""
    wording: _Wording

    @property
    def text(self) -> str:
        """Return the quote exactly as it is in the page's text."""
        return self.page.text[self.span[0] : self.span[1]]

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


class _Candidate(NamedTuple):
    """A passage without its heading, and the spans that may be quoted for it, the longest first."""

    body: Span
    wording: _Wording
    spans: list[Span]


@per_passage
def _candidate(passage: Passage) -> _Candidate:
    document = passage.page.document
    body = body_of(document, passage.start, passage.end)
    whole = completed(document, body)
    spans = list(dict.fromkeys((opened(document, whole), whole)))
    return _Candidate(body, _Wording.of(document, body), spans)


class _Quoter:
    """Keeps the spans that were last quoted. Their links depend on the whole of one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._chars = catalog, 0
        self._known: dict[tuple[Page, Span, str], Quote] = {}

    def quote(self, page: Page, span: Span, base_url: str, wording: _Wording | None) -> Quote:
        if not (quote := self._known.get(key := (page, span, base_url))):
            heading = heading_at(page.document, span[0])
            cited = _citation(self._catalog, page, heading, base_url)
            quoted = standalone(self._catalog, page, span, base_url)
            cited += f"\n\n{plain_markdown(quoted, mdx=page.document.mdx)}"
            quote = Quote(page, span, heading, cited, wording or _Wording.of(page.document, span))
            if self._chars > _KEPT_CHARS:
                self._known, self._chars = {}, 0
            self._known[key] = quote
            self._chars += len(cited) + len(base_url) + _SHORTEST_QUOTE
        return quote


_quoter_of = per_catalog(_Quoter)


def _citation(catalog: Catalog, page: Page, heading: Heading | None, base_url: str) -> str:
    newer = catalog.versions.newer_than(page)
    age = f" [old version {version_of(page)}; the newest is {newer}]" if newer else ""
    anchor = published_anchor(page, heading.anchor) if heading else ""
    url = (page.published_url or base_url + page.url_path) + f"#{anchor}" * bool(anchor)
    return f"{label_of(page.title, heading.text if heading else '')} ({url}){age}"


class _Selection:
    """Gathers quotes while they fit. Those that touch are joined, and a repeat is left out."""

    def __init__(self, results: Ranking, base_url: str, room: int) -> None:
        self.quotes: dict[Page, list[Quote]] = {}
        self.room = room
        self._results, self._base_url = results, base_url
        self._quoter = _quoter_of(results.catalog)
        self._pairs: set[int] = set()
        """The neighbouring words in all that is quoted."""
        self._texts: set[str] = set()

    def add(self, passage: Passage) -> bool:
        """Add a passage, unless it says nothing new. Return False if it is too long."""
        page, candidate = passage.page, _candidate(passage)
        (start, end), wording, spans = candidate
        if any(q.span[0] <= start and end <= q.span[1] for q in self.quotes.get(page, ())):
            return True
        if not wording.text or self._repeats(wording):
            return True
        if any(self._fits(page, span, candidate) for span in spans):
            return True
        # Better a part of the best passage than none of it.
        limit = 0 if self.quotes else self.room
        while limit >= _SHORTEST_QUOTE // 2:
            part = best_blocks(self._results.query, page.document, (start, spans[-1][1]), limit)
            if self._fits(page, part, candidate):
                return True
            limit = limit * 7 // 8
        return False

    def _repeats(self, wording: _Wording) -> bool:
        """Return whether a passage mostly repeats others, as an included one does."""
        text, pairs = wording
        if len(text) < _SHORTEST_QUOTE or not pairs:
            return text in self._texts
        return len(self._pairs.intersection(pairs)) > _REPEATED_SHARE * len(pairs)

    def _fits(self, page: Page, span: Span, candidate: _Candidate) -> bool:
        """Add a span if there is room for it, and return whether there was."""
        room, apart, asked = self.room, [], span
        for quote in self.quotes.get(page, ()):
            if quote.meets(page, asked):
                span = min(span[0], quote.span[0]), max(span[1], quote.span[1])
                room += len(quote.cited) + _NUMBER_CHARS
            else:
                apart.append(quote)
        if span[1] - span[0] > _MOST_SHRINKAGE * room:
            return False
        wording = candidate.wording if span == candidate.body else None
        quote = self._quoter.quote(page, span, self._base_url, wording)
        if (room := room - len(quote.cited) - _NUMBER_CHARS) < 0:
            return False
        self.room, self.quotes[page] = room, [*apart, quote]
        self._texts.add(quote.wording.text)
        self._pairs.update(quote.wording.pairs)
        return True
