"""Judge whether the best matches are about the query at all."""

from collections.abc import Sequence

from .index import Chunk
from .passages import heading_at, words_of
from .queries import ParsedQuery

_CHUNKS_READ = 5


def features(query: ParsedQuery, best: Sequence[Chunk]) -> tuple[float, float]:
    total = sum(term.rarity for term in query.terms) or 1
    unknown = sum(term.rarity for term in query.terms if not term.known) / total
    covered = 0.0
    for page, start, end in best[:_CHUNKS_READ]:
        heading = heading_at(page.document, start)
        about = f"{page.title} {page.description} {heading.text if heading else ''}"
        matched = query.matched(f"{about} {words_of(page.document, start, end)}")
        covered = max(covered, sum(term.rarity for term in matched if term in query.terms) / total)
    return covered, unknown


def is_weak(query: ParsedQuery, best: Sequence[Chunk], similarity: float | None) -> bool:
    covered, unknown = features(query, best)
    return covered < 0.3
