"""Suggest the pages that a wrong name most likely meant."""

import posixpath

from fanlight.capabilities.spelling import closest

from ..pages.catalog import Catalog
from ..pages.page import Page, route_order
from .query import parse_query
from .retrievers.base import Clause, Query, Searcher
from .vocabulary import Vocabulary

_MOST_SUGGESTIONS, _BY_TITLE, _BY_SPELLING = 5, 30, 20


def closest_pages(catalog: Catalog, searcher: Searcher, name: str) -> list[Page]:
    """Rank pages by the words of their titles, and by the spelling of their last segments."""
    path = name.rpartition("://")[2].strip("/").casefold()[-200:]
    last = posixpath.splitext(posixpath.basename(path))[0]
    terms = parse_query(path, Vocabulary(searcher, catalog.languages)).terms
    [(found, _)] = searcher.search([Query([Clause("title", [t.stems]) for t in terms], _BY_TITLE)])
    scores = {catalog.by_key(each.key): 0.4 * each.score / found[0].score for each in found}
    segments = {posixpath.basename(page.route_path).casefold() for page in scores}
    alike = closest(last, catalog.segments_near(last), _BY_SPELLING, least=0)
    for segment in sorted(segments.union(alike)):
        likeness = 0.7 * (len(last) > 3 and segment[:4] == last[:4])
        if alike.get(segment, 0) > 0.6:
            likeness += alike[segment]
        for page in catalog.names.ending_in(segment) if likeness else ():
            if page.is_listed:
                scores[page] = scores.get(page, 0) + likeness
    ranked = sorted(scores, key=lambda page: (-scores[page], route_order(page.route_path)))
    return ranked[:_MOST_SUGGESTIONS]
