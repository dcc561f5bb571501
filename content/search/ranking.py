"""Rank pages for a query: each page's own score plus its best chunk's, with meaning if it is on."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from tantivy import Query

from ..pages import Page
from ..snapshot import Snapshot
from ..versions import version_of
from .confidence import is_weak
from .index import Chunk, any_of, phrase, within
from .passages import chunks
from .queries import ParsedQuery, parse_query

_TITLE_WEIGHT = 0.5
_WORD_WEIGHT = 0.3
_PAIR_WEIGHT = 0.3
_PAGE_SHARE = 0.5
_MEANING_SHARE = 0.6
_NAMED_BONUS = 0.5
_SECONDARY_FACTOR = 0.75
"""For snippets and changelogs, which repeat the words of the pages that explain things."""
_ABOUT_HISTORY = re.compile(r"chang|releas|version|\bnew|\d", re.IGNORECASE)
_STALE_MATCH = 0.5
"""The newest copy stands for a page unless it scores under this share of an older one."""


class Meaning(Protocol):
    def nearest(self, query: str, prefix: str, limit: int) -> list[tuple[float, Chunk]]:
        """Chunks by cosine similarity, best first."""


@dataclass(frozen=True, slots=True)
class Hit:
    page: Page
    score: float
    chunks: list[tuple[float, Chunk]]
    """Best first, and never empty."""


@dataclass(frozen=True, slots=True)
class Results:
    query: ParsedQuery
    hits: list[Hit]
    total: int
    weak: bool


def rank(
    snapshot: Snapshot, text: str, limit: int, prefix: str = "", meaning: Meaning | None = None
) -> Results:
    index, query, scope = snapshot.index, parse_query(text, snapshot.index), snapshot.scope(prefix)
    depth = (30 + 2 * limit) * snapshot.versions.most_copies
    clauses = _clauses(query, "text")
    page_query = index.under(any_of(clauses + _page_clauses(query)), scope)
    chunk_query = index.under(any_of(clauses + _pair_clauses(query)), scope)
    by_page = index.top_pages(page_query, depth)
    by_chunk = index.top_chunks(chunk_query, 2 * depth)
    by_meaning = meaning.nearest(query.text, scope, 2 * depth) if meaning and query.terms else []

    scores, parts = _fuse(by_page, by_chunk, by_meaning)
    for page in snapshot.names.called(query.text)[:depth] if scores else []:
        if (page.route_path + "/").startswith(scope):
            scores[page] += _NAMED_BONUS
    history = set() if _ABOUT_HISTORY.search(text) else snapshot.versions.changelogs
    for page in scores:
        if page in snapshot.graph.partials or page in history:
            scores[page] *= _SECONDARY_FACTOR
    ranked = _collapse(snapshot, scores, text)

    chosen = ranked[:limit]
    if bare := [page for page, _ in chosen if not parts[page]]:
        for score, chunk in index.top_chunks(within(chunk_query, bare), 10 * len(bare)):
            parts[chunk.page].append((score / by_chunk[0][0], chunk))
    hits = [
        Hit(page, score, parts[page] or [(0.0, Chunk(page, *chunks(page.document)[0]))])
        for page, score in chosen
    ]
    beyond = index.count_pages(index.under(any_of(clauses), scope)) if len(by_page) == depth else 0
    total = len(ranked) + max(0, beyond - len(scores))
    similarity = by_meaning[0][0] if by_meaning else None
    weak = not hits or is_weak(query, next(iter(by_chunk), None), index.chunk_count, similarity)
    return Results(query, hits, total, weak)


def _clauses(query: ParsedQuery, field: str) -> list[Query]:
    return [phrase(field, term.stems) for term in query.terms + query.phrases if term.known]


def _page_clauses(query: ParsedQuery) -> list[Query]:
    titles = [Query.boost_query(clause, _TITLE_WEIGHT) for clause in _clauses(query, "title")]
    return titles + [Query.boost_query(phrase("words", [w]), _WORD_WEIGHT) for w in query.words]


def _pair_clauses(query: ParsedQuery) -> list[Query]:
    return [Query.boost_query(phrase("text", pair), _PAIR_WEIGHT) for pair in query.pairs]


def _fuse(
    by_page: list[tuple[float, Page]],
    by_chunk: list[tuple[float, Chunk]],
    by_meaning: list[tuple[float, Chunk]],
) -> tuple[dict[Page, float], dict[Page, list[tuple[float, Chunk]]]]:
    """Scale each ranking to its best and add them up, for pages and for their chunks."""
    lexical = 1 - _MEANING_SHARE if by_meaning else 1.0
    scores: dict[Page, float] = defaultdict(float)
    chunk_scores: dict[Chunk, float] = defaultdict(float)
    for score, page in by_page:
        scores[page] += lexical * _PAGE_SHARE * score / by_page[0][0]
    for ranking, page_share, chunk_share in (
        (by_chunk, lexical * (1 - _PAGE_SHARE), lexical),
        (by_meaning, 1 - lexical, 1 - lexical),
    ):
        seen = set()
        for score, chunk in ranking:
            scaled = score / ranking[0][0]
            chunk_scores[chunk] += chunk_share * scaled
            if chunk.page not in seen:
                seen.add(chunk.page)
                scores[chunk.page] += page_share * scaled
    parts: dict[Page, list[tuple[float, Chunk]]] = defaultdict(list)
    for chunk, score in sorted(chunk_scores.items(), key=lambda item: (-item[1], item[0].start)):
        parts[chunk.page].append((score, chunk))
    return scores, parts


def _collapse(snapshot: Snapshot, scores: dict[Page, float], text: str) -> list[tuple[Page, float]]:
    """Best first, with one copy of each page: the version that the query names, or the newest."""
    ranked: dict[Page, tuple[Page, float]] = {}
    for page, score in sorted(scores.items(), key=lambda item: (-item[1], item[0].route_path)):
        copies = snapshot.versions.copies(page)
        if len(copies) == 1:
            ranked[page] = page, score
        elif copies[0] not in ranked:
            matching = [copy for copy in copies if scores.get(copy, 0) >= _STALE_MATCH * score]
            named = [copy for copy in matching if version_of(copy) in text.split()]
            ranked[copies[0]] = (named or matching)[0], score
    return list(ranked.values())
