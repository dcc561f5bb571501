"""Fold the versions and the translations of a page into one match."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import TypeAlias

from ..pages.catalog import Catalog
from ..pages.page import Page
from ..pages.versions import is_named
from ..text.languages import base_of
from .query import ParsedQuery, clause
from .retrievers.base import Query, Searcher

Ranked: TypeAlias = list[tuple[Page, float]]

_ROUTE = attrgetter("route_path")
_STALE_MATCH = 0.5
"""The newest copy stands for a page unless it scores under this share of an older one."""


def in_one_version(scores: Mapping[Page, float], catalog: Catalog, query: ParsedQuery) -> Ranked:
    """Rank pages, keeping one copy of each: the version that the query names, or the newest."""
    # Of pages that score alike, the first by route leads.
    pages = sorted(sorted(scores, key=_ROUTE), key=scores.__getitem__, reverse=True)
    if catalog.versions.most_copies == 1:
        return [(page, scores[page]) for page in pages]
    ranked: dict[Page, tuple[Page, float]] = {}
    for page in pages:
        copies, score = catalog.versions.copies(page), scores[page]
        if len(copies) == 1:
            ranked[page] = page, score
        elif copies[0] not in ranked:
            matching = [copy for copy in copies if scores.get(copy, 0) >= _STALE_MATCH * score]
            named = [copy for copy in matching if is_named(copy, query.text)]
            ranked[copies[0]] = (named or matching)[0], score
    return list(ranked.values())


def in_one_language(
    ranked: Ranked,
    limit: int,
    catalog: Catalog,
    searcher: Searcher,
    query: ParsedQuery,
    scope: tuple[str, ...],
    language: str,
) -> Ranked:
    """Keep one translation of each page: the one asked for, the query's, or the original."""
    if catalog.most_translations == 1:
        return ranked
    folded: dict[Page, tuple[Page, float]] = {}
    for page, score in ranked:
        folded.setdefault(catalog.translations(page)[0], (page, score))
    ranked = list(folded.values())
    choices = [
        [copy for copy in catalog.translations(page) if f"{copy.route_path}/".startswith(scope)]
        for page, _ in ranked[:limit]
    ]
    held = _held(
        query, [copy for copies in choices if len(copies) > 1 for copy in copies], catalog, searcher
    )

    def fit(page: Page) -> tuple[bool, bool, bool, float]:
        own = base_of(page.language)
        is_asked = bool(language) and own == base_of(language)
        is_spoken = own == query.language and held[page] > 0
        return is_asked, is_asked and page.language == language, is_spoken, held[page]

    chosen = [
        (max(copies, key=fit), score) for copies, (_, score) in zip(choices, ranked, strict=False)
    ]
    return chosen + ranked[limit:]


def _held(
    query: ParsedQuery, pages: Sequence[Page], catalog: Catalog, searcher: Searcher
) -> dict[Page, float]:
    """Weigh how much of the query each page holds. That tells its language if its words do not."""
    held: dict[Page, float] = defaultdict(float)
    terms, keys = [term for term in query.terms if term.known], [page.key for page in pages]
    if terms and keys:
        queries = [Query([clause("text", term)], len(keys), keys=keys) for term in terms]
        for term, results in zip(terms, searcher.search(queries), strict=True):
            for found in results.found:
                held[catalog.by_key(found.key)] += term.rarity
    return held
