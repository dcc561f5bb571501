"""Rank pages for a query: each page's own score plus its best chunk's, with meaning if it is on."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol, TypeVar

from tantivy import Query

from ..index.passages import chunks
from ..index.queries import ParsedQuery, clause, parse_query
from ..index.search_index import Chunk, any_of, phrase, within
from ..links.versions import is_named
from ..pages.page import Page
from ..snapshot import Snapshot
from .confidence import is_weak
from .copies import in_one_language, in_one_version
from .missing import missing_words

T = TypeVar("T")

_TITLE_WEIGHT = 0.5
_WORD_WEIGHT = 0.3
_PAIR_WEIGHT, _PAIR_SLOP = 0.3, 2
_BACKLINK_WEIGHT = 0.03
_PAGE_SHARE = 0.5
_MEANING_SHARE = 0.6
_NAMED_BONUS, _MAX_NAMED = 0.5, 50
_SECONDARY_FACTOR = 0.75
_ABOUT_HISTORY = re.compile(
    r"change[dsl]|releas|version|what.{1,3}s new|\bnew in|\d\.\d|\bv\d", re.IGNORECASE
)
_MOST_COPIES = 12
_STALE_FACTOR, _MOST_NEW = 0.5, 200


class Meaning(Protocol):
    """Finds passages by what they mean, whatever their words."""

    def nearest(self, query: ParsedQuery, prefix: str, limit: int) -> list[tuple[float, Chunk]]:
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
    missing: list[str]
    """The question's key words that no page holds."""
    snapshot: Snapshot


def rank(
    snapshot: Snapshot,
    text: str,
    limit: int,
    prefix: str = "",
    meaning: Meaning | None = None,
    language: str = "",
    previous: str = "",
) -> Ranking:
    index, scope = snapshot.index, snapshot.scope(prefix)
    query = parse_query(text, index, previous)
    copies = snapshot.versions.most_copies * snapshot.translations.most_copies
    depth = (30 + limit) * min(copies, _MOST_COPIES)
    clauses = _clauses(query, "text")
    page_query = index.under(any_of(clauses + _page_clauses(query)), scope)
    chunk_query = index.under(any_of(clauses + _pair_clauses(query)), scope)
    by_page, matching = index.top_pages(page_query, depth)
    by_chunk = index.top_chunks(chunk_query, 2 * depth)
    by_meaning = meaning.nearest(query, scope, 4 * depth) if meaning and query.terms else []

    lexical = 1 - _MEANING_SHARE if by_meaning else 1.0
    scores: dict[Page, float] = defaultdict(float)
    _add_best(scores, by_page, lexical * _PAGE_SHARE)
    _add_best(scores, [(s, chunk.page) for s, chunk in by_chunk], lexical * (1 - _PAGE_SHARE))
    _add_best(scores, [(s, chunk.page) for s, chunk in by_meaning], 1 - lexical)
    _adjust(scores, snapshot, query, scope)
    ranked = in_one_version(scores, snapshot, query)
    ranked = in_one_language(ranked, limit, snapshot, query, scope, language)

    chosen = dict(ranked[:limit])
    # A page can rank high as a whole while none of its chunks does.
    if bare := chosen.keys() - {chunk.page for _, chunk in by_chunk + by_meaning}:
        by_chunk += index.top_chunks(within(chunk_query, bare), 5 * len(bare))
    chunk_scores: dict[Chunk, float] = defaultdict(float)
    for ranking, share in (by_chunk, lexical), (by_meaning, 1 - lexical):
        if kept := [pair for pair in ranking if pair[1].page in chosen]:
            _add_best(chunk_scores, kept, share, top=ranking[0][0])

    if any(part.role == "earlier" for part in query.parts):
        _prefer_new(chunk_scores, snapshot, query, chosen.keys())

    hits = _hits(chosen, chunk_scores)
    best, similarity = by_chunk[0] if by_chunk else None, by_meaning[0][0] if by_meaning else None
    missing = missing_words(query, index)
    weak = not hits or is_weak(query, best, index, similarity, missing)
    total = len(ranked) + max(0, matching - len(scores))
    return Ranking(query, hits, total, weak, missing, snapshot)


def _clauses(query: ParsedQuery, field: str) -> list[Query]:
    return [clause(field, term) for term in query.sought]


def _page_clauses(query: ParsedQuery) -> list[Query]:
    titles = [Query.boost_query(title, _TITLE_WEIGHT) for title in _clauses(query, "title")]
    words = (term for term in query.terms if len(term.stems) == 1)
    return titles + [
        Query.boost_query(phrase("words", [term.word]), _WORD_WEIGHT * term.weight)
        for term in words
    ]


def _pair_clauses(query: ParsedQuery) -> list[Query]:
    return [
        Query.boost_query(phrase("text", pair, _PAIR_SLOP), _PAIR_WEIGHT * weight)
        for pair, weight in query.pairs
    ]


def _add_best(
    scores: dict[T, float], ranking: list[tuple[float, T]], share: float, top: float = 0
) -> None:
    """Add each item's best score, scaled so that `top`, or else the first, gets `share`."""
    top = top or (ranking[0][0] if ranking else 1)
    for item, score in {item: score for score, item in reversed(ranking)}.items():
        scores[item] += share * score / top


def _adjust(scores: dict[Page, float], snapshot: Snapshot, query: ParsedQuery, scope: str) -> None:
    """Raise a page that is named or much linked; lower snippets, changelogs and outdated pages."""
    for page in scores:
        scores[page] *= 1 + _BACKLINK_WEIGHT * math.log1p(len(snapshot.graph.incoming[page]))
    for page in snapshot.names.called(query.text)[:_MAX_NAMED] if scores else []:
        if (page.route_path + "/").startswith(scope):
            scores[page] += _NAMED_BONUS
    history = set() if _ABOUT_HISTORY.search(query.question) else snapshot.versions.changelogs
    for page in scores:
        is_old = page in snapshot.versions.outdated and not is_named(page, query.text)
        if is_old or page in snapshot.graph.partials or page in history:
            scores[page] *= _SECONDARY_FACTOR


def _prefer_new(
    scores: dict[Chunk, float], snapshot: Snapshot, query: ParsedQuery, pages: Collection[Page]
) -> None:
    """A passage with none of a follow-up's words answers only the earlier question."""
    own = within(any_of([clause("text", term) for term in query.asked]), pages)
    if new := {chunk for _, chunk in snapshot.index.top_chunks(own, _MOST_NEW)}:
        for chunk in scores.keys() - new:
            scores[chunk] *= _STALE_FACTOR


def _hits(chosen: dict[Page, float], chunk_scores: dict[Chunk, float]) -> list[Hit]:
    parts: dict[Page, list[tuple[float, Chunk]]] = defaultdict(list)
    for chunk, score in sorted(chunk_scores.items(), key=lambda item: (-item[1], item[0].start)):
        parts[chunk.page].append((score, chunk))
    return [
        Hit(page, score, parts[page] or [(0.0, Chunk(page, *chunks(page.document)[0]))])
        for page, score in chosen.items()
    ]
