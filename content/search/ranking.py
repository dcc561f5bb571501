"""Rank pages for a query: each page's own score plus its best chunk's, with meaning if it is on."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from tantivy import Query

from ..index.passages import chunks
from ..index.queries import ParsedQuery, parse_query
from ..index.search_index import Chunk, any_of, phrase, within
from ..links.versions import version_of
from ..pages.page import Page
from ..snapshot import Snapshot
from .confidence import is_weak

T = TypeVar("T")

_TITLE_WEIGHT = 0.5
_WORD_WEIGHT = 0.3
_PAIR_WEIGHT = 0.3
_PAGE_SHARE = 0.5
_MEANING_SHARE = 0.65
_NAMED_BONUS, _MAX_NAMED = 0.5, 50
_SECONDARY_FACTOR = 0.75
_ABOUT_HISTORY = re.compile(r"chang|releas|version|\bnew|\d", re.IGNORECASE)
_STALE_MATCH = 0.5
"""The newest copy stands for a page unless it scores under this share of an older one."""


class Meaning(Protocol):
    """Finds passages by what they mean, whatever their words."""

    def nearest(self, query: str, prefix: str, limit: int) -> list[tuple[float, Chunk]]:
        """Chunks by cosine similarity, best first."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A page that matches a query, with its matching passages."""

    page: Page
    score: float
    chunks: list[tuple[float, Chunk]]
    """Best first, and never empty."""


@dataclass(frozen=True, slots=True)
class Ranking:
    query: ParsedQuery
    hits: list[Hit]
    total: int
    weak: bool


def rank(
    snapshot: Snapshot, text: str, limit: int, prefix: str = "", meaning: Meaning | None = None
) -> Ranking:
    index, query, scope = snapshot.index, parse_query(text, snapshot.index), snapshot.scope(prefix)
    depth = (30 + limit) * snapshot.versions.most_copies
    clauses = _clauses(query, "text")
    page_query = index.under(any_of(clauses + _page_clauses(query)), scope)
    chunk_query = index.under(any_of(clauses + _pair_clauses(query)), scope)
    by_page, matching = index.top_pages(page_query, depth)
    by_chunk = index.top_chunks(chunk_query, 2 * depth)
    by_meaning = meaning.nearest(query.text, scope, 4 * depth) if meaning and query.terms else []

    lexical = 1 - _MEANING_SHARE if by_meaning else 1.0
    scores: dict[Page, float] = defaultdict(float)
    _add_best(scores, by_page, lexical * _PAGE_SHARE)
    _add_best(scores, [(s, chunk.page) for s, chunk in by_chunk], lexical * (1 - _PAGE_SHARE))
    _add_best(scores, [(s, chunk.page) for s, chunk in by_meaning], 1 - lexical)
    _adjust(scores, snapshot, query, scope)
    ranked = _collapse(scores, snapshot, query)

    chosen = dict(ranked[:limit])
    # A page can rank high as a whole while none of its chunks does.
    if bare := chosen.keys() - {chunk.page for _, chunk in by_chunk + by_meaning}:
        by_chunk += index.top_chunks(within(chunk_query, bare), 5 * len(bare))
    chunk_scores: dict[Chunk, float] = defaultdict(float)
    _add_best(chunk_scores, by_chunk, lexical, keep=lambda chunk: chunk.page in chosen)
    _add_best(chunk_scores, by_meaning, 1 - lexical, keep=lambda chunk: chunk.page in chosen)

    hits = _hits(chosen, chunk_scores)
    best, similarity = by_chunk[0] if by_chunk else None, by_meaning[0][0] if by_meaning else None
    weak = not hits or is_weak(query, best, index.chunk_count, similarity)
    return Ranking(query, hits, len(ranked) + max(0, matching - len(scores)), weak)


def _clauses(query: ParsedQuery, field: str) -> list[Query]:
    return [phrase(field, term.stems) for term in query.terms + query.phrases if term.known]


def _page_clauses(query: ParsedQuery) -> list[Query]:
    titles = [Query.boost_query(clause, _TITLE_WEIGHT) for clause in _clauses(query, "title")]
    return titles + [Query.boost_query(phrase("words", [w]), _WORD_WEIGHT) for w in query.words]


def _pair_clauses(query: ParsedQuery) -> list[Query]:
    return [Query.boost_query(phrase("text", pair), _PAIR_WEIGHT) for pair in query.pairs]


def _add_best(
    scores: dict[T, float],
    ranking: list[tuple[float, T]],
    share: float,
    keep: Callable[[T], bool] | None = None,
) -> None:
    """Add each item's best score in a ranking, scaled so that the top one gets `share`."""
    best = {item: score for score, item in reversed(ranking)}
    for item, score in best.items():
        if keep is None or keep(item):
            scores[item] += share * score / ranking[0][0]


def _adjust(scores: dict[Page, float], snapshot: Snapshot, query: ParsedQuery, scope: str) -> None:
    """Raise a page that the query names; lower snippets, changelogs and outdated pages."""
    for page in snapshot.names.called(query.text)[:_MAX_NAMED] if scores else []:
        if (page.route_path + "/").startswith(scope):
            scores[page] += _NAMED_BONUS
    history = set() if _ABOUT_HISTORY.search(query.text) else snapshot.versions.changelogs
    for page in scores:
        if page in snapshot.graph.partials or page in history or page in snapshot.versions.outdated:
            scores[page] *= _SECONDARY_FACTOR


def _collapse(
    scores: dict[Page, float], snapshot: Snapshot, query: ParsedQuery
) -> list[tuple[Page, float]]:
    """Best first, with one copy of each page: the version that the query names, or the newest."""
    words = [word.strip("?!,.()") for word in query.text.split()]
    ranked: dict[Page, tuple[Page, float]] = {}
    for page, score in sorted(scores.items(), key=lambda item: (-item[1], item[0].route_path)):
        copies = snapshot.versions.copies(page)
        if len(copies) == 1:
            ranked[page] = page, score
        elif copies[0] not in ranked:
            matching = [copy for copy in copies if scores.get(copy, 0) >= _STALE_MATCH * score]
            named = [copy for copy in matching if (version_of(copy) or None) in words]
            ranked[copies[0]] = (named or matching)[0], score
    return list(ranked.values())


def _hits(chosen: dict[Page, float], chunk_scores: dict[Chunk, float]) -> list[Hit]:
    parts: dict[Page, list[tuple[float, Chunk]]] = defaultdict(list)
    for chunk, score in sorted(chunk_scores.items(), key=lambda item: (-item[1], item[0].start)):
        parts[chunk.page].append((score, chunk))
    return [
        Hit(page, score, parts[page] or [(0.0, Chunk(page, *chunks(page.document)[0]))])
        for page, score in chosen.items()
    ]
