"""Say why a result should not be taken at face value."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..text.terms import STEMS, folded
from .passages import words_of
from .query import clause, searchable
from .ranking import Ranking
from .retrievers.base import Query
from .scopes import PRODUCT, Scopes

_LAST_WORD = re.compile(r"\b(?:in|with|using)\s+([a-z][a-z\d]{2,40})\W{0,3}$")
_BEST_PAGES, _MORE_THAN_PASSING = 3, 5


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
    query = results.query
    names = [name for name in PRODUCT.findall(query.question) if not _is_covered(name, results)]
    # Taken for a typo, "in httpx" would be answered as "in http".
    last = _LAST_WORD.findall(query.question)
    return list(dict.fromkeys([*names, *(word for word in last if word in query.guesses.values())]))


def _is_covered(name: str, results: Ranking) -> bool:
    query, (prefixes, searcher, sources, _) = results.query, results.scope
    own = next((term for term in query.terms if term.word == folded(name)), None)
    if own is None:
        return name not in query.guesses.values()
    if any(own.stems[0] in STEMS.analyze(source) for source in sources):
        return True
    if searcher.search([Query([clause("title", own)], 1, prefixes)])[0].total:
        return True
    # "With" may bring in any detail, but "in" names the subject.
    is_subject = re.search(rf"(?i)\bin\s+{name}\b", query.question)
    if is_subject and searcher.count([("passage", own.stems[0])])[0] < _MORE_THAN_PASSING:
        return False
    best = (passage for hit in results.hits[:_BEST_PAGES] for _, passage in hit.passages[:2])
    held = (query.matched(searchable(words_of(p.page.document, p.start, p.end))) for p in best)
    return any(own in terms and (terms[1:] or not query.terms[1:]) for terms in held)


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
