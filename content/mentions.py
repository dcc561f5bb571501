"""Find pages that name a page in their prose without linking to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .graph import Graph
from .markdown.plain import shorten
from .markdown.syntax import boundaries, covers
from .pages import Page, route_order
from .search.index import SearchIndex, any_of, phrase
from .search.passages import words_of
from .search.terms import CJK, STEMS, prepare

_CONTEXT_CHARS = 120
_WORD = rf"[^\W_{CJK}]"
_NOT_PROSE = re.compile(
    r"\[[^\[\]]*+\](?:\([^()\n]*+\)|\[[^\[\]\n]*+\])|\[\[[^\[\]\n]*+\]\]|^[ \t]*\[[^\]\n]++\]:.*"
    r"|<a\s[^<>]*+>[^<]*+|</?[A-Za-z][^<>]*+>|\{\{[^{}]*+\}\}|\{#[^{}]*+\}|https?://\S++"
    r"|^[ \t]*+(?:!!!|\?\?\?\+?|:{3,}) ?[\w-]++|\[![\w-]++\]",
    re.MULTILINE,
)


class Mention(NamedTuple):
    page: Page
    excerpt: str


def find_mentions(page: Page, index: SearchIndex, graph: Graph) -> Iterator[Mention]:
    """In route order. The index names the pages to read, and each of those is read once."""
    names = [page.title, *(alias for alias in page.document.front.aliases if "/" not in alias)]
    phrases = {name: stems for name in names if (stems := STEMS.analyze(prepare(name)))}
    if not phrases:
        return
    pattern = re.compile("|".join(map(_whole_words, phrases)), re.IGNORECASE)
    query = any_of([phrase("text", stems) for stems in phrases.values()])
    candidates = [other for _, other in index.top_pages(query, len(index.pages))[0]]
    for other in sorted(candidates, key=lambda other: route_order(other.route_path)):
        unlinked = other is not page and other not in graph.incoming[page]
        if unlinked and (match := _first_in_prose(pattern, other)):
            yield Mention(other, _excerpt(other, match, pattern))


def _whole_words(name: str) -> str:
    # An underscore joins words in `lock_file`, but not in `_lock file_`.
    before = f"(?<!{_WORD})(?<!{_WORD}_)" if re.match(_WORD, name[0]) else ""
    after = rf"(?!_?{_WORD}|\+\+)" if re.match(_WORD, name[-1]) else ""
    return before + r"\s+".join(map(re.escape, name.split())) + after


def _first_in_prose(pattern: re.Pattern[str], page: Page) -> re.Match[str] | None:
    markup: tuple[int, ...] | None = None
    for match in pattern.finditer(page.text):
        if not covers(page.document.code, match.start()):
            if markup is None:
                markup = boundaries(found.span() for found in _NOT_PROSE.finditer(page.text))
            if not covers(markup, match.start()):
                return match
    return None


def _excerpt(page: Page, match: re.Match[str], pattern: re.Pattern[str]) -> str:
    """The words around a match, within its paragraph."""
    text, reach = page.text, 4 * _CONTEXT_CHARS
    floor, ceiling = max(0, match.start() - reach), min(len(text), match.end() + reach)
    start = max(floor, text.rfind("\n\n", floor, match.start()))
    end = gap if (gap := text.find("\n\n", match.end(), ceiling)) >= 0 else ceiling
    words = " ".join(words_of(page.document, start, end).split())
    shown = pattern.search(words)
    if shown and shown.start() > _CONTEXT_CHARS:
        before = words[shown.start() - _CONTEXT_CHARS : shown.start()].split(" ", 1)[-1]
        words = f"…{before}{words[shown.start() :]}"
    return shorten(words, 2 * _CONTEXT_CHARS + len(match[0]))
