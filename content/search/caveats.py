"""Say why a result should not be taken at face value."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..text.terms import STEMS, folded
from .passages import words_of
from .query import clause
from .ranking import Ranking
from .retrievers.base import Query
from .scopes import Scopes

_PRODUCT = re.compile(r"\b(?i:in|with|using)\s+([A-Z][^\W_]{0,40}[a-z][^\W_]{0,40})\b")
_BEST_PAGES = 3


class Caveats(NamedTuple):
    """What a reader should know before the passages."""

    text: str
    """Whole sentences, or nothing."""
    lacks_source: bool
    """Whether the question is about something that is not served."""


def caveats_of(results: Ranking, scopes: Scopes) -> Caveats:
    scope, catalog = results.scope, results.catalog
    if not results.hits and not any(map(catalog.under, scope.prefixes)):
        return Caveats(f"No page is under {scope.prefixes[0]}.", lacks_source=False)
    sentences, sources = [], " or ".join(scope.sources)
    unserved = _unserved(results) if scopes.names and not scope.is_inferred else []
    if missing := [word for word in results.missing if word not in unserved]:
        sentences.append(f"No page{f' of {sources}' * bool(sources)} mentions {_quoted(missing)}.")
    if unserved:
        where = f"in {sources}" if sources else "served here"
        sentences.append(f"No documentation of {_quoted(unserved)} is {where}.")
    if scope.is_inferred and results.confidence != "high":
        sentences.append("Only what the question names was searched; prefix / searches it all.")
    elif scopes.names and (missing or unserved):
        sentences.append(scopes.listing)
    return Caveats(" ".join(sentences), lacks_source=bool(unserved))


def _unserved(results: Ranking) -> list[str]:
    """Return the names, as in "timeouts in Spinner", that the docs at most mention in passing."""
    query, found = results.query, []
    for name in dict.fromkeys(_PRODUCT.findall(query.question)):
        own = next((term for term in query.terms if term.word == folded(name)), None)
        if own is None or any(own.stems[0] in STEMS.analyze(s) for s in results.scope.sources):
            continue
        titled = Query([clause("title", own)], 1, results.scope.prefixes)
        if results.scope.searcher.search([titled])[0].total:
            continue
        best = (passage for hit in results.hits[:_BEST_PAGES] for _, passage in hit.passages[:2])
        held = (query.matched(words_of(p.page.document, p.start, p.end)) for p in best)
        if not any(own in terms and (terms[1:] or not query.terms[1:]) for terms in held):
            found.append(name)
    return found


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
