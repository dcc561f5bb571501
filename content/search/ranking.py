"""Rank pages by their own score plus their best passage's, and by meaning if that is on."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Protocol, TypeVar

from msgspec import Struct

from ..pages.catalog import Catalog
from ..pages.page import Page
from ..pages.versions import is_changelog, is_named
from .confidence import Confidence, judge
from .copies import in_one_language, in_one_version
from .kept import per_catalog
from .missing import missing_words
from .named import defining_passages, headed_passages
from .passages import Passage, passage_spans
from .query import ParsedQuery, clause, parse_query
from .retrievers.base import Clause, Found, Query, Searcher
from .scopes import Scope
from .vocabulary import Vocabulary

T = TypeVar("T")

_TITLE_WEIGHT = 0.5
_WORD_WEIGHT = 0.3
_PAIR_WEIGHT, _PAIR_SLOP = 0.3, 2
_BACKLINK_WEIGHT = 0.03
_PAGE_SHARE = 0.5
_MEANING_SHARE = 0.6
_NAMED_BONUS, _MAX_NAMED = 0.5, 50
_MOST_HEADINGS = 10
_KEPT_STANDINGS = 4096
_SECONDARY_FACTOR = 0.75
_MOST_VERSIONS, _MOST_COPIES = 8, 12
"""A search looks deeper by the number of copies that a page can have, up to these."""
_STALE_FACTOR, _MOST_NEW = 0.5, 200


class Meaning(Protocol):
    """Finds passages by what they mean, whatever their words."""

    def nearest(
        self, query: ParsedQuery, prefixes: Sequence[str], limit: int
    ) -> list[tuple[float, Passage]]:
        """Return the passages nearest to a query, best first, each with its cosine."""


class Hit(Struct, frozen=True):
    """A page that matches a query, with its matching passages."""

    page: Page
    score: float
    passages: list[tuple[float, Passage]]
    """Best first, and never empty."""


class Ranking(Struct, frozen=True):
    query: ParsedQuery
    hits: list[Hit]
    total: int
    confidence: Confidence
    missing: list[str]
    """The question's key words that no page holds."""
    definitions: list[Passage]
    """Those that define the names in the question."""
    catalog: Catalog
    scope: Scope


def rank(
    catalog: Catalog,
    scope: Scope,
    text: str,
    limit: int,
    meaning: Meaning | None = None,
    language: str = "",
    previous: str = "",
) -> Ranking:
    searcher, prefixes = scope.searcher, scope.prefixes
    vocabulary = Vocabulary(searcher, catalog.languages)
    query = parse_query(text, vocabulary, previous)
    copies = min(catalog.versions.most_copies, _MOST_VERSIONS) * catalog.most_translations
    depth = (30 + limit) * min(copies, _MOST_COPIES)
    page_query = Query(_page_clauses(query), depth, prefixes)
    passage_query = Query(_passage_clauses(query), 2 * depth, prefixes)
    pages, passages = searcher.search([page_query, passage_query])
    keys = {found.key for found in pages.found + passages.found}
    by_key = {key: catalog.by_key(key) for key in keys}
    best = _passages(passages.found[:_MOST_HEADINGS], by_key)
    by_meaning = meaning.nearest(query, prefixes, 4 * depth) if meaning and query.terms else []
    by_name = defining_passages(catalog, scope, query)
    by_heading = headed_passages(query, [passage for _, passage in best])

    lexical = 1 - _MEANING_SHARE if by_meaning else 1.0
    scores: dict[Page, float] = defaultdict(float)
    for results, share in (pages, _PAGE_SHARE), (passages, 1 - _PAGE_SHARE):
        for key, score in {found.key: found.score for found in reversed(results.found)}.items():
            scores[by_key[key]] += lexical * share * score / results.found[0].score
    for ranking, share, top in (by_meaning, 1 - lexical, 0), (by_name, 1, 1), (by_heading, 1, 1):
        if ranking:
            _add_best(scores, [(score, passage.page) for score, passage in ranking], share, top)
    _adjust(scores, catalog, query, prefixes)
    ranked = in_one_version(scores, catalog, query)
    ranked = in_one_language(ranked, limit, catalog, searcher, query, prefixes, language)

    chosen = dict(ranked[:limit])
    shown = {page.key: page for page in chosen}
    by_passage = _passages(passages.found, shown)
    # A page can rank high as a whole while none of its passages does.
    if bare := chosen.keys() - {passage.page for _, passage in by_passage + by_meaning}:
        within = passage_query._replace(limit=5 * len(bare), keys=[page.key for page in bare])
        by_passage += _passages(searcher.search([within])[0].found, shown)
    passage_scores: dict[Passage, float] = defaultdict(float)
    if by_passage:
        _add_best(passage_scores, by_passage, lexical, top=best[0][0])
    if kept := [pair for pair in by_meaning if pair[1].page in chosen]:
        _add_best(passage_scores, kept, 1 - lexical, top=by_meaning[0][0])
    for gains in by_name, by_heading:
        _add_best(passage_scores, gains, 1, top=1)

    if any(part.role == "earlier" for part in query.parts):
        _prefer_new(passage_scores, searcher, query, shown)

    hits, missing = _hits(chosen, passage_scores), missing_words(query, vocabulary)
    total = len(ranked) + max(0, pages.total - len(scores))
    confidence: Confidence = "high" if hits else "none"
    if by_name and by_name[0][0] > 1:
        missing = []
    elif hits:
        similarity = by_meaning[0][0] if by_meaning else None
        confidence = judge(query, best, vocabulary, similarity, missing)
    definitions = [passage for _, passage in by_name]
    return Ranking(query, hits, total, confidence, missing, definitions, catalog, scope)


def _page_clauses(query: ParsedQuery) -> list[Clause]:
    """Match the text and the title by stems, and give more for a word just as it was written."""
    words = (term for term in query.terms if len(term.stems) == 1)
    return [
        *(clause("text", term) for term in query.sought),
        *(clause("title", term, _TITLE_WEIGHT) for term in query.sought),
        *(Clause("words", [[term.word]], _WORD_WEIGHT * term.weight) for term in words),
    ]


def _passage_clauses(query: ParsedQuery) -> list[Clause]:
    """Match by stems, and give more where neighbouring words of the query lie close together."""
    return [
        *(clause("passage", term) for term in query.sought),
        *(Clause("passage", [pair], _PAIR_WEIGHT * w, _PAIR_SLOP) for pair, w in query.pairs),
    ]


def _passages(found: Iterable[Found], pages: Mapping[int, Page]) -> list[tuple[float, Passage]]:
    """Return those of the passages that lie in these pages, which are given by their keys."""
    return [(f.score, Passage(pages[f.key], f.start, f.end)) for f in found if f.key in pages]


def _add_best(
    scores: dict[T, float], ranking: list[tuple[float, T]], share: float, top: float = 0
) -> None:
    """Add each item's best score, scaled so that `top`, or else the first, gets `share`."""
    top = top or (ranking[0][0] if ranking else 1)
    for item, score in {item: score for score, item in reversed(ranking)}.items():
        scores[item] += share * score / top


def _adjust(
    scores: dict[Page, float], catalog: Catalog, query: ParsedQuery, prefixes: tuple[str, ...]
) -> None:
    """Raise a page that is named or much linked; lower snippets, changelogs and outdated pages."""
    named = catalog.names.called(query.text)[:_MAX_NAMED] if scores else []
    named = [page for page in named if (page.route_path + "/").startswith(prefixes)]
    for page in named:
        scores.setdefault(page, 0)
    standing_of = _standings(catalog)
    for page, score in scores.items():
        popularity, is_secondary, is_outdated = standing_of(page)
        score = score * popularity + (_NAMED_BONUS if page in named else 0)
        if is_secondary or (is_outdated and not is_named(page, query.text)):
            score *= _SECONDARY_FACTOR
        scores[page] = score


def _standing(catalog: Catalog, page: Page) -> tuple[float, bool, bool]:
    """Return what holds of a page whatever the query: see `_adjust`."""
    return (
        1 + _BACKLINK_WEIGHT * math.log1p(catalog.graph.backlink_count(page)),
        catalog.graph.is_partial(page) or is_changelog(page),
        catalog.versions.is_outdated(page),
    )


_standings = per_catalog(lambda catalog: lru_cache(_KEPT_STANDINGS)(partial(_standing, catalog)))


def _prefer_new(
    scores: dict[Passage, float], searcher: Searcher, query: ParsedQuery, pages: Mapping[int, Page]
) -> None:
    """Lower the score of each passage that has none of a follow-up's own words."""
    clauses = [clause("passage", term) for term in query.asked]
    [results] = searcher.search([Query(clauses, _MOST_NEW, keys=list(pages))])
    if new := {passage for _, passage in _passages(results.found, pages)}:
        for passage in scores.keys() - new:
            scores[passage] *= _STALE_FACTOR
        # Quotes keep their page's order, and what was said before must not open the answer.
        best = max(scores, key=scores.__getitem__)
        for passage in scores.keys() - new:
            if passage.page is best.page and passage.start < best.start:
                del scores[passage]


def _hits(chosen: dict[Page, float], passage_scores: dict[Passage, float]) -> list[Hit]:
    parts: dict[Page, list[tuple[float, Passage]]] = defaultdict(list)
    for passage, score in sorted(
        passage_scores.items(), key=lambda item: (-item[1], item[0].start)
    ):
        parts[passage.page].append((score, passage))
    return [
        Hit(page, score, parts[page] or [(0.0, Passage(page, *passage_spans(page.document)[0]))])
        for page, score in chosen.items()
    ]
