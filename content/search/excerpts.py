"""Pick the part of a passage that answers a query."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..formats.markdown.plain import title_text
from ..formats.markdown.syntax import Span
from ..pages.documents import Document
from .passages import SENTENCE_END, Passage, blocks, by_length, per_passage, words_of
from .query import ParsedQuery, Term, searchable
from .quotes import body_of, words_shown

EXCERPT_CHARS = 400


class _Runs(NamedTuple):
    """The spans of a text, from each of which a run of them may be shown."""

    spans: list[Span]
    texts: list[str]
    """The searchable text of each."""
    whole: str
    lasts: list[int]
    """The number of the last span in the run that each opens."""

    @classmethod
    def of(cls, spans: list[Span], texts: list[str], limit: int) -> "_Runs":
        ends = [end for _, end in spans]
        lasts = [bisect_right(ends, start + limit, n + 1) - 1 for n, (start, _) in enumerate(spans)]
        return cls(spans, texts, "\n".join(texts), lasts)

    def best(self, terms: Sequence[Term]) -> Span:
        """Return the run that holds most of the query's rare words."""
        spans, texts, whole, lasts = self
        # What follows a match explains it, so a run opens on one, or at the very start.
        held, openings = [], {0}
        for term in terms:
            if term.needle in whole and (places := term.places_in(texts)):
                held.append((term.worth, places))
                openings.update(places)
        best, best_score = 0, -1.0
        for first in sorted(openings):
            score = 0.0
            for worth, places in held:
                if first in places:
                    score += 1.1 * worth
                elif places[-1] > first and places[bisect_right(places, first)] <= lasts[first]:
                    score += worth
            if score > best_score + 1e-9:
                best, best_score = first, score
        return spans[best][0], spans[lasts[best]][1]


def excerpt(query: ParsedQuery, passage: Passage) -> str:
    """Return the best sentences of a passage, as plain text on one line."""
    text, runs = _sentences(passage)
    if runs is None:
        return text
    start, end = runs.best(query.sought)
    return text[start:end].strip()


@per_passage
def _sentences(passage: Passage) -> tuple[str, _Runs | None]:
    """Return a passage as one line of plain text, with its sentences if it is too long to show."""
    page = passage.page
    text = words_shown(page, body_of(page.document, passage.start, passage.end))
    text = text or title_text(page.description) or page.title
    if len(text) <= EXCERPT_CHARS:
        return text, None
    cuts = [0, *(gap.end() for gap in SENTENCE_END.finditer(text)), len(text)]
    spans = [part for span in pairwise(cuts) for part in by_length(text, *span, EXCERPT_CHARS // 2)]
    return text, _Runs.of(spans, [searchable(text[a:b]) for a, b in spans], EXCERPT_CHARS)


def best_blocks(query: ParsedQuery, document: Document, span: Span, limit: int) -> Span:
    """Return the best run of whole blocks in a span, as they are written."""
    spans = list(blocks(document, *span, limit)) or [(span[0], span[0])]
    texts = [searchable(words_of(document, *block)) for block in spans]
    return _Runs.of(spans, texts, limit).best(query.sought)
