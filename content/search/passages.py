"""Cut a page into blocks, and gather blocks into the passages that are indexed and embedded."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from ..formats.markdown.headings import Heading
from ..formats.markdown.plain import code_text, visible_text
from ..formats.markdown.syntax import Span, covers, splits
from ..pages.documents import Document
from ..pages.page import Page, per_page

T = TypeVar("T")

PASSAGE_CHARS = 1200
"""About the 256 tokens that the embedding model reads."""

SENTENCE_END = re.compile(r"[.!?。！？](?:\s+|(?<![.!?]))")

_START = attrgetter("start")
_BLANK_LINES = re.compile(r"\n(?:[ \t>]*\n)+")
_BREAKS = (
    re.compile(r"\n(?=[ \t]*(?:[-*+|]|\d+\.) )|\n\n"),
    SENTENCE_END,
    re.compile(r"\n"),
)


class Passage(Struct, frozen=True):
    """A part of a page that is ranked on its own."""

    page: Page
    start: int
    end: int


def per_passage(compute: Callable[[Passage], T]) -> Callable[[Passage], T]:
    """Keep a function's result for as long as its passage's document stays in memory."""
    by_start: Callable[[Page], dict[int, T]] = per_page(lambda _: {})

    def kept(passage: Passage) -> T:
        known = by_start(passage.page)
        if passage.start not in known:
            known[passage.start] = compute(passage)
        return known[passage.start]

    return kept


def passage_spans(document: Document) -> list[Span]:
    """Divide a page's visible text into passages, none of which crosses a heading."""
    starts = sorted({0, *(heading.start for heading in document.headings), len(document.text)})
    found: list[Span] = []
    for start, end in pairwise(starts):
        if end - start <= PASSAGE_CHARS:
            found.append((start, end))
        else:
            found += _gather(list(blocks(document, start, end, PASSAGE_CHARS)), PASSAGE_CHARS)
    return found or [(0, 0)]


def blocks(document: Document, start: int, end: int, limit: int) -> Iterator[Span]:
    """Yield the paragraphs, lists and code blocks of a span. One that passes `limit` is divided."""
    for gap in _BLANK_LINES.finditer(document.text, start, end):
        if not splits(document.code, gap.end()):
            yield from _block(document, start, gap.start(), limit)
            start = gap.end()
    yield from _block(document, start, end, limit)


def words_of(document: Document, start: int, end: int) -> str:
    """Return what a reader sees of a span."""
    hidden, code = document.hidden, document.code_blocks
    cuts = sorted((start, end, *_between(hidden, start, end), *_between(code, start, end)))
    return "".join(
        (code_text if covers(code, a) else visible_text)(document.text[a:b])
        for a, b in pairwise(cuts)
        if a < b and not covers(hidden, a)
    )


def heading_at(document: Document, offset: int) -> Heading | None:
    n = bisect_right(document.headings, offset, key=_START)
    return document.headings[n - 1] if n else None


def trails(document: Document) -> dict[Heading | None, list[str]]:
    """Return each heading's words after those of the headings above it, without the title."""
    found: dict[Heading | None, list[str]] = {None: []}
    above: list[Heading] = []
    for heading in document.headings:
        above = [*(outer for outer in above if outer.level < heading.level), heading]
        found[heading] = [h.text for h in above if h.level > 1 or h is not document.headings[0]]
    return found


def _between(bounds: tuple[int, ...], start: int, end: int) -> tuple[int, ...]:
    return bounds[bisect_right(bounds, start) : bisect_left(bounds, end)]


def _block(document: Document, start: int, end: int, limit: int) -> Iterator[Span]:
    text = document.text[start:end]
    start, end = start + len(text) - len(text.lstrip()), start + len(text.rstrip())
    if start < end:
        yield from _divide(document.text, start, end, limit)


def _divide(text: str, start: int, end: int, limit: int, level: int = 0) -> list[Span]:
    """Cut at the most natural break that gets each part under the limit."""
    if end - start <= limit:
        return [(start, end)]
    if level == len(_BREAKS):
        return list(by_length(text, start, end, limit))
    parts: list[Span] = []
    for gap in _BREAKS[level].finditer(text, start, end):
        if (cut := gap.start() + len(gap[0].rstrip())) > start:
            parts += _divide(text, start, cut, limit, level + 1)
        start = gap.end()
    if start < end:
        parts += _divide(text, start, end, limit, level + 1)
    return _gather(parts, limit)


def by_length(text: str, start: int, end: int, limit: int) -> Iterator[Span]:
    """Cut at spaces, or anywhere if there are none."""
    while end - start > limit:
        space = text.rfind(" ", start + 1, start + limit + 1)
        yield start, space if space > 0 else start + limit
        start = space + 1 if space > 0 else start + limit
    yield start, end


def _gather(spans: list[Span], limit: int) -> list[Span]:
    gathered: list[Span] = []
    for start, end in spans:
        if gathered and end - gathered[-1][0] <= limit:
            gathered[-1] = (gathered[-1][0], end)
        else:
            gathered.append((start, end))
    return gathered
