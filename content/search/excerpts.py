"""Pick the part of a chunk that answers a query."""

from itertools import pairwise

from ..documents import Document
from ..markdown.syntax import Span
from .index import Chunk
from .passages import SENTENCE_END, blocks, by_length, heading_at, words_of
from .queries import ParsedQuery, Term

EXCERPT_CHARS = 400


def excerpt(query: ParsedQuery, chunk: Chunk) -> str:
    """The best sentences of a chunk, as plain text on one line."""
    page = chunk.page
    text = words_of(page.document, *body_of(page.document, chunk.start, chunk.end))
    text = " ".join(text.split()) or page.description or page.title
    if len(text) <= EXCERPT_CHARS:
        return text
    cuts = [0, *(gap.end() for gap in SENTENCE_END.finditer(text)), len(text)]
    spans = [part for span in pairwise(cuts) for part in by_length(text, *span, EXCERPT_CHARS // 2)]
    start, end = _best_run(spans, [query.matched(text[a:b]) for a, b in spans], EXCERPT_CHARS)
    return text[start:end].strip()


def body_of(document: Document, start: int, end: int) -> Span:
    """A chunk's span without the heading that opens it."""
    heading = heading_at(document, start)
    if heading and start < heading.tail[1] <= end:
        return heading.tail[1], end
    return start, end


def best_blocks(query: ParsedQuery, document: Document, span: Span, limit: int) -> Span:
    """The best run of whole blocks in a span, as they are written."""
    spans = list(blocks(document, *span, limit)) or [(span[0], span[0])]
    return _best_run(spans, [query.matched(words_of(document, *block)) for block in spans], limit)


def _best_run(spans: list[Span], matches: list[list[Term]], limit: int) -> Span:
    """The run of spans, at most `limit` long, that holds most of the query's rare words."""
    best, best_score, last = spans[0], -1.0, 0
    for first, (start, _) in enumerate(spans):
        # What follows a match explains it, so a run opens on one, or at the very start.
        if first and not matches[first]:
            continue
        last = max(first, last)
        while last + 1 < len(spans) and spans[last + 1][1] - start <= limit:
            last += 1
        found = set().union(*matches[first : last + 1])
        score = sum(t.rarity for t in found) + 0.1 * sum(t.rarity for t in matches[first])
        if score > best_score + 1e-9:
            best, best_score = (start, spans[last][1]), score
    return best
