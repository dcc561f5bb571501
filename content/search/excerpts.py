"""Pick the part of a passage that answers a query."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from ..formats.markdown.syntax import Span
from ..pages.documents import Document
from .passages import SENTENCE_END, Passage, blocks, by_length, per_passage, words_of
from .query import ParsedQuery, Term, searchable
from .quotes import body_of

EXCERPT_CHARS = 400

_END = itemgetter(1)


class _Sentences(NamedTuple):
    """A passage as one line of plain text, with each sentence's span and searchable text."""

    text: str
    spans: list[Span]
    sentences: list[str]


def excerpt(query: ParsedQuery, passage: Passage) -> str:
    """Return the best sentences of a passage, as plain text on one line."""
    text, spans, sentences = _sentences(passage)
    if len(text) <= EXCERPT_CHARS:
        return text
    start, end = _best_run(query.sought, spans, sentences, EXCERPT_CHARS)
    return text[start:end].strip()


@per_passage
def _sentences(passage: Passage) -> _Sentences:
    page = passage.page
    text = words_of(page.document, *body_of(page.document, passage.start, passage.end))
    text = " ".join(text.split()) or page.description or page.title
    cuts = [0, *(gap.end() for gap in SENTENCE_END.finditer(text)), len(text)]
    spans = [part for span in pairwise(cuts) for part in by_length(text, *span, EXCERPT_CHARS // 2)]
    return _Sentences(text, spans, [searchable(text[start:end]) for start, end in spans])


def best_blocks(query: ParsedQuery, document: Document, span: Span, limit: int) -> Span:
    """Return the best run of whole blocks in a span, as they are written."""
    spans = list(blocks(document, *span, limit)) or [(span[0], span[0])]
    texts = [searchable(words_of(document, *block)) for block in spans]
    return _best_run(query.sought, spans, texts, limit)


def _best_run(terms: Sequence[Term], spans: list[Span], texts: list[str], limit: int) -> Span:
    """Return the run of spans, at most `limit` long, that holds most of the query's rare words."""
    whole, held = "\n".join(texts), []
    # What follows a match explains it, so a run opens on one, or at the very start.
    openings = {0}
    for term in terms:
        if term.needle in whole and (places := term.places_in(texts)):
            held.append((term.worth, places))
            openings.update(places)
    best, best_score = spans[0], -1.0
    for first in sorted(openings):
        start, score = spans[first][0], 0.0
        after = bisect_right(spans, start + limit, first + 1, key=_END)
        for worth, places in held:
            if first in places:
                score += 1.1 * worth
            elif places[-1] > first and places[bisect_right(places, first)] < after:
                score += worth
        if score > best_score + 1e-9:
            best, best_score = (start, spans[after - 1][1]), score
    return best
