"""Pick the part of a chunk that answers a query."""

from ..documents import Document
from ..markdown.plain import shorten
from ..markdown.syntax import Span
from .index import Chunk
from .passages import blocks, heading_at, words_of
from .queries import ParsedQuery

EXCERPT_CHARS = 400


def excerpt(query: ParsedQuery, chunk: Chunk) -> str:
    """The best part of a chunk, as plain text on one line."""
    document = chunk.page.document
    start, end = body_of(document, chunk.start, chunk.end)
    text = " ".join(words_of(document, start, end).split())
    if len(text) > EXCERPT_CHARS:
        span = best_window(query, document, (start, end), EXCERPT_CHARS)
        text = " ".join(words_of(document, *span).split())
    return shorten(text or chunk.page.description or chunk.page.title, EXCERPT_CHARS)


def body_of(document: Document, start: int, end: int) -> Span:
    """A chunk's span without the heading that opens it."""
    heading = heading_at(document, start)
    if heading and start < heading.tail[1] <= end:
        return heading.tail[1], end
    return start, end


def best_window(query: ParsedQuery, document: Document, span: Span, limit: int) -> Span:
    """The run of whole blocks, at most `limit` long, that holds most of the query's rare words."""
    spans = list(blocks(document, *span, limit))
    matches = [set(query.matched(words_of(document, *block))) for block in spans]
    best, best_score = (span[0], span[0]), -1.0
    for first, (start, _) in enumerate(spans):
        last = first
        while last + 1 < len(spans) and spans[last + 1][1] - start <= limit:
            last += 1
        found = set().union(*matches[first : last + 1])
        # What follows a match explains it, so a window should open on one.
        score = sum(t.rarity for t in found) + 0.1 * sum(t.rarity for t in matches[first])
        if score > best_score + 1e-9:
            best, best_score = (start, spans[last][1]), score
    return best
