"""Rank pages by their own score plus their best passage's, and by meaning if that is on."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Protocol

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
    best = [(found.score, _passage(found, catalog)) for found in passages.found[:_MOST_HEADINGS]]
    catalog.preload((passage.page for _, passage in best))
    by_meaning = meaning.nearest(query, prefixes, 4 * depth) if meaning and query.terms else []
    by_name = defining_passages(catalog, scope, query)
    by_heading = headed_passages(query, [passage for _, passage in best])

    lexical = 1 - _MEANING_SHARE if by_meaning else 1.0
    scores: dict[Page, float] = defaultdict(float)
    for found, share in (pages.found, _PAGE_SHARE), (passages.found, 1 - _PAGE_SHARE):
        share, top = lexical * share, found[0].score if found else 1
        for key, score in {each.key: each.score for each in reversed(found)}.items():
            scores[catalog.by_key(key)] += share * score / top
    gains = [_scaled(by_meaning, 1 - lexical), by_name, by_heading]
    for some in filter(None, gains):
        for page, gain in {passage.page: gain for gain, passage in reversed(some)}.items():
            scores[page] += gain
    _adjust(scores, catalog, query, prefixes)
    ranked = in_one_version(scores, catalog, query)
    ranked = in_one_language(ranked, limit, catalog, searcher, query, prefixes, language)

    hits = {page.key: Hit(page, score, []) for page, score in ranked[:limit]}
    catalog.preload(hit.page for hit in hits.values())
    top = passages.found[0].score if passages.found else 1
    _add_passages(hits, passages.found, lexical, top)
    # A page can rank high as a whole while none of its passages does.
    near = {passage.page.key for _, passage in by_meaning}
    if bare := [key for key, hit in hits.items() if not hit.passages and key not in near]:
        [within] = searcher.search([passage_query._replace(limit=5 * len(bare), keys=bare)])
        _add_passages(hits, within.found, lexical, top)
    for some in filter(None, gains):
        _raise_passages(hits, some)
    if any(part.role == "earlier" for part in query.parts):
        _prefer_new(hits, searcher, query)
    for hit in hits.values():
        if len(hit.passages) > 1:
            hit.passages.sort(key=lambda pair: (-pair[0], pair[1].start))
        elif not hit.passages:
            hit.passages.append((0.0, Passage(hit.page, *passage_spans(hit.page.document)[0])))

    missing = missing_words(query, vocabulary)
    total = len(ranked) + max(0, pages.total - len(scores))
    confidence: Confidence = "high" if hits else "none"
    if by_name and by_name[0][0] > 1:
        missing = []
    elif hits:
        similarity = by_meaning[0][0] if by_meaning else None
        confidence = judge(query, best, vocabulary, similarity, missing)
    definitions = [passage for _, passage in by_name]
    return Ranking(query, [*hits.values()], total, confidence, missing, definitions, catalog, scope)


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


def _passage(found: Found, catalog: Catalog) -> Passage:
    return Passage(catalog.by_key(found.key), found.start, found.end)


def _scaled(ranking: list[tuple[float, Passage]], share: float) -> list[tuple[float, Passage]]:
    """Scale scores so that the first gets `share`."""
    return [(share * score / ranking[0][0], passage) for score, passage in ranking]


def _add_passages(hits: Mapping[int, Hit], found: list[Found], share: float, top: float) -> None:
    """Give the hits their passages, scaled so that a score of `top` gets `share`."""
    for each in found:
        if hit := hits.get(each.key):
            hit.passages.append((share * each.score / top, Passage(hit.page, each.start, each.end)))


def _raise_passages(hits: Mapping[int, Hit], gains: list[tuple[float, Passage]]) -> None:
    """Add each passage's first gain to its score, if its page is among the hits."""
    for passage, gain in {passage: gain for gain, passage in reversed(gains)}.items():
        if hit := hits.get(passage.page.key):
            scores = {own: score for score, own in hit.passages}
            scores[passage] = scores.get(passage, 0) + gain
            hit.passages[:] = [(score, own) for own, score in scores.items()]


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


def _prefer_new(hits: Mapping[int, Hit], searcher: Searcher, query: ParsedQuery) -> None:
    """Lower the score of each passage that has none of a follow-up's own words."""
    clauses = [clause("passage", term) for term in query.asked]
    [results] = searcher.search([Query(clauses, _MOST_NEW, keys=list(hits))])
    if not (new := {Passage(hits[f.key].page, f.start, f.end) for f in results.found}):
        return
    for hit in hits.values():
        hit.passages[:] = [(s if p in new else s * _STALE_FACTOR, p) for s, p in hit.passages]
    _, best = max((pair for hit in hits.values() for pair in hit.passages), key=lambda p: p[0])
    # Quotes keep their page's order, and what was said before must not open the answer.
    own = hits[best.page.key].passages
    own[:] = [(s, p) for s, p in own if p in new or p.start >= best.start]
