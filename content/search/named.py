"""Raise the passages that a query names: by what they define, or by their heading."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..pages.catalog import Catalog
from ..pages.page import per_page
from ..text.terms import STEMS, STOP_WORDS, WORDS, prepare
from .definitions import Defined, is_code_like, is_member, look_up, name_alone, names_in
from .passages import Passage, heading_at, passage_spans, per_passage
from .query import ParsedQuery
from .scopes import Scope

_ALONE = (6.0, 4.0, 2.0)
"""For the best fit, the next and the third. No match by words alone scores as much as a step."""
_IN_A_QUESTION = 0.4
_HEADED = 0.2
_MOST_DEFINITIONS = 50
_FEW_DEFINITIONS = 3

_spans_of = per_page(lambda page: passage_spans(page.document))


def defining_passages(
    catalog: Catalog, scope: Scope, query: ParsedQuery
) -> list[tuple[float, Passage]]:
    """Return what each passage gains, the most first. That is over 1 if the query is its name."""
    if name := name_alone(query.question):
        [found] = look_up(catalog, scope.searcher, [name], scope.prefixes)
        if name == query.question.strip("?") and not is_code_like(name):
            # A plain word, such as "cache", asks for a topic before it asks for some attribute.
            found = [
                d for d in found if d.definition.is_section and not is_member(d.definition.name)
            ]
            found = [] if catalog.names.called(name) else found
        gains = zip(_ALONE, _by_fit(found), strict=False)
        return [(gain, _passage(defined)) for gain, alike in gains for defined in alike]
    each = look_up(catalog, scope.searcher, names_in(query.question), scope.prefixes)
    best = [next(_by_fit(found), []) for found in each]
    most = _FEW_DEFINITIONS * catalog.versions.most_copies * catalog.most_translations
    return [(_IN_A_QUESTION, _passage(d)) for alike in best if len(alike) <= most for d in alike]


def headed_passages(query: ParsedQuery, best: Sequence[Passage]) -> list[tuple[float, Passage]]:
    """Return the gains of those whose heading says nothing that the question does not."""
    worth = {term.stems[0]: term.worth for term in query.asked if term.known}
    gains = []
    for passage in best if worth else ():
        stems = _heading_stems(passage)
        if stems and stems <= worth.keys():
            share = sum(map(worth.__getitem__, stems)) / sum(worth.values())
            gains.append((_HEADED * share, passage))
    return gains


@per_passage
def _heading_stems(passage: Passage) -> set[str]:
    """Return the key stems of the heading that opens a passage, if one does."""
    heading = heading_at(passage.page.document, passage.start)
    text = heading.text if heading and heading.start == passage.start else ""
    words = (word for word in WORDS.analyze(prepare(text)) if word not in STOP_WORDS)
    return set(STEMS.analyze(" ".join(words)))


def _by_fit(found: list[Defined]) -> Iterator[list[Defined]]:
    return (list(alike) for _, alike in groupby(found[:_MOST_DEFINITIONS], lambda d: d.fit))


def _passage(defined: Defined) -> Passage:
    spans = _spans_of(defined.page)
    after = bisect_right(spans, defined.definition.start, key=lambda span: span[1])
    return Passage(defined.page, *spans[min(after, len(spans) - 1)])
