"""Find pages that name a page in their prose without linking to it."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from ..formats.markdown.plain import shorten
from ..formats.markdown.syntax import Span, boundaries
from ..pages.catalog import Catalog
from ..pages.cursors import cursor_after, position_after
from ..pages.page import Page, per_page
from ..pages.records import Numbered
from ..text.terms import CJK, STEMS, prepare
from .quotes import words_shown
from .retrievers.base import Clause, Query, Searcher

_PAGES_READ_IN_A_CALL = 500
_MOST_CANDIDATES = 10_000
_KEPT_CANDIDATE_LISTS, _KEPT_EXCERPTS = 128, 8192
_CONTEXT_CHARS = 120
_WORD = rf"[^\W_{CJK}]"
# An underscore joins words in `lock_file`, but not in `_lock file_`.
_STARTS_IN_A_WORD = re.compile(f"(?:(?<={_WORD})|(?<={_WORD}_)){_WORD}")
_ENDS_IN_A_WORD = re.compile(rf"(?<={_WORD})(?:_?{_WORD}|\+\+)")
_NOT_PROSE = re.compile(
    r"\[[^\[\]]*+\](?:\([^()\n]*+\)|\[[^\[\]\n]*+\])|\[\[[^\[\]\n]*+\]\]|^[ \t]*\[[^\]\n]++\]:.*"
    r"|<a\s[^<>]*+>[^<]*+|</?[A-Za-z][^<>]*+>|\{\{[^{}]*+\}\}|\{#[^{}]*+\}|https?://\S++"
    r"|^[ \t]*+(?:!!!|\?\?\?\+?|:{3,}) ?[\w-]++|\[![\w-]++\]",
    re.MULTILINE,
)


class UnlinkedMention(NamedTuple):
    page: Page
    excerpt: str


class MentionFinder:
    """Finds pages that name another without a link, and remembers what it found in each."""

    def __init__(self, catalog: Catalog, searcher: Searcher) -> None:
        self._catalog = catalog
        self._candidates = lru_cache(_KEPT_CANDIDATE_LISTS)(partial(_candidates, catalog, searcher))
        self._excerpt = lru_cache(_KEPT_EXCERPTS)(
            lambda names, number: _excerpt(names, catalog.page(number))
        )

    def of(
        self, page: Page, keep: Callable[[Page], bool] | None = None
    ) -> Iterator[UnlinkedMention]:
        """Yield the pages that name this one without a link, of those that `keep` chooses."""
        others = filter(keep, self._candidates(page))
        return self._among(page, islice(others, _PAGES_READ_IN_A_CALL))

    def part(
        self, page: Page, cursor: str | None, limit: int
    ) -> tuple[list[UnlinkedMention], str | None]:
        """Return some mentions, and a cursor if there are more, or pages that are unread."""
        candidates = self._candidates(page)
        start = position_after(candidates, cursor)
        end = start + _PAGES_READ_IN_A_CALL
        found = list(islice(self._among(page, candidates[start:end]), limit + 1))
        if len(found) > limit:
            return found[:limit], cursor_after(found[limit - 1].page)
        return found, cursor_after(candidates[end - 1]) if end < len(candidates) else None

    def _among(self, page: Page, others: Iterable[Page]) -> Iterator[UnlinkedMention]:
        names = _names(page)
        for other in self._catalog.preloading(others):
            if (excerpt := self._excerpt(names, other.number)) is not None:
                yield UnlinkedMention(other, excerpt)


def _names(page: Page) -> tuple[str, ...]:
    names = (page.title, *(alias for alias in page.aliases if "/" not in alias))
    return tuple(name.strip() for name in names if STEMS.analyze(prepare(name)))


def _candidates(catalog: Catalog, searcher: Searcher, page: Page) -> Sequence[Page]:
    """List the pages that hold one of a page's names and do not link to it, in route order."""
    clauses = [Clause("text", [STEMS.analyze(prepare(name))]) for name in _names(page)]
    [results] = searcher.search([Query(clauses, min(len(catalog.pages), _MOST_CANDIDATES))])
    others = {catalog.number_of(found.key) for found in results.found}
    known = (*catalog.graph.incoming(page), *catalog.versions.copies(page))
    others -= {other.number for other in known}
    return Numbered(catalog.page, array("I", sorted(others)))


def _excerpt(names: tuple[str, ...], page: Page) -> str | None:
    """Return the words around the first mention in a page's prose, within its paragraph."""
    span = _first(names, _lowered_text(page), _not_prose(page))
    if span is None:
        return None
    text, reach = page.text, 4 * _CONTEXT_CHARS
    floor, ceiling = max(0, span[0] - reach), min(len(text), span[1] + reach)
    start = gap + 2 if (gap := text.rfind("\n\n", floor, span[0])) >= 0 else floor
    end = gap if (gap := text.find("\n\n", span[1], ceiling)) >= 0 else ceiling
    words = words_shown(page, (start, end))
    at, _ = _first(names, _lowered(words), ()) or (0, 0)
    if at > _CONTEXT_CHARS:
        words = f"…{words[at - _CONTEXT_CHARS : at].split(' ', 1)[-1]}{words[at:]}"
    return shorten(words, 2 * _CONTEXT_CHARS + span[1] - span[0])


def _first(names: Sequence[str], text: str, skipped: Sequence[int]) -> Span | None:
    """Return where the text first has one of the names as whole words, outside `skipped`."""
    spans = (_find(name, text, skipped) for name in names)
    return min(filter(None, spans), key=lambda span: span[0], default=None)


def _find(name: str, text: str, skipped: Sequence[int]) -> Span | None:
    # A pattern that opens with plain letters is found many times faster than one that looks back.
    pattern, position = re.compile(r"\s+".join(map(re.escape, _lowered(name).split()))), 0
    while match := pattern.search(text, position):
        start, end = match.span()
        if (n := bisect_right(skipped, start)) % 2:
            position = skipped[n]
        elif _splits_a_word(text, start, end):
            position = start + 1
        else:
            return start, end
    return None


def _splits_a_word(text: str, start: int, end: int) -> bool:
    return bool(_STARTS_IN_A_WORD.match(text, start) or _ENDS_IN_A_WORD.match(text, end))


def _lowered(text: str) -> str:
    """Lower the case and keep every offset: `lower` alone makes two of a dotted capital I."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


@per_page
def _lowered_text(page: Page) -> str:
    return _lowered(page.text)


@per_page
def _not_prose(page: Page) -> tuple[int, ...]:
    code = page.document.code
    markup = (found.span() for found in _NOT_PROSE.finditer(page.text))
    return boundaries([*zip(code[::2], code[1::2], strict=True), *markup])
