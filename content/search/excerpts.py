"""Pick the part of a passage that answers a query."""

from itertools import pairwise
from typing import NamedTuple

from ..formats.markdown.syntax import Span
from ..pages.documents import Document
from ..pages.page import Page, per_page
from .passages import SENTENCE_END, Passage, blocks, by_length, words_of
from .query import ParsedQuery, Term, occurring, searchable
from .quotes import body_of

EXCERPT_CHARS = 400


class _Sentences(NamedTuple):
    """A passage as one line of plain text, with each sentence's span and searchable text."""

    text: str
    spans: list[Span]
    sentences: list[str]


def excerpt(query: ParsedQuery, passage: Passage) -> str:
    """Return the best sentences of a passage, as plain text on one line."""
    known = _known_sentences(passage.page)
    if passage.start not in known:
        known[passage.start] = _sentences(passage)
    text, spans, sentences = known[passage.start]
    if len(text) <= EXCERPT_CHARS:
        return text
    terms = occurring(query.sought, "\n".join(sentences))
    start, end = _best_run(spans, [occurring(terms, part) for part in sentences], EXCERPT_CHARS)
    return text[start:end].strip()


@per_page
def _known_sentences(page: Page) -> dict[int, _Sentences]:
    """Return the page's cache of sentences, by where their passage starts."""
    return {}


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
    return _best_run(spans, [query.matched(words_of(document, *block)) for block in spans], limit)


def _best_run(spans: list[Span], matches: list[list[Term]], limit: int) -> Span:
    """Return the run of spans, at most `limit` long, that holds most of the query's rare words."""
    best, best_score, last = spans[0], -1.0, 0
    worth = {term: term.worth for terms in matches for term in terms}.__getitem__
    for first, (start, _) in enumerate(spans):
        # What follows a match explains it, so a run opens on one, or at the very start.
        if first and not matches[first]:
            continue
        last = max(first, last)
        while last + 1 < len(spans) and spans[last + 1][1] - start <= limit:
            last += 1
        found = set().union(*matches[first : last + 1])
        score = sum(map(worth, found)) + 0.1 * sum(map(worth, matches[first]))
        if score > best_score + 1e-9:
            best, best_score = (start, spans[last][1]), score
    return best
