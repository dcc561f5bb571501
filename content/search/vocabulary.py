"""How common the words of one query are in the docs. The engine is asked about many at once."""

from collections.abc import Iterable, Sequence

from ..text.english import synonyms
from ..text.languages import base_of
from ..text.terms import STEMS
from .retrievers.base import Field, Searcher

_STEMMED: tuple[Field, ...] = ("text", "title", "passage")


class Vocabulary:
    """Remembers the counts that it has fetched."""

    def __init__(self, searcher: Searcher, languages: Iterable[str]) -> None:
        self.languages = frozenset(map(base_of, languages))
        self.passage_count, self.complete = searcher.passage_count, searcher.complete
        self._searcher = searcher
        self._counts: dict[tuple[Field, str], int] = {}

    def fetch(self, words: Sequence[str], stems: Iterable[str] = ()) -> None:
        """Get the counts of these words' stems and synonyms, and of further stems, in one call."""
        own = STEMS.analyze(" ".join(words))
        wanted = [(field, stem) for stem in (*own, *stems) for field in _STEMMED]
        wanted += [(f, other) for word in words for other in synonyms(word) for f in _STEMMED[::2]]
        self._fetch(wanted)

    def fetch_words(self, words: Iterable[str]) -> None:
        self._fetch([("words", word) for word in words])

    def pages_with_stem(self, stem: str) -> int:
        return self._count("text", stem)

    def titles_with_stem(self, stem: str) -> int:
        return self._count("title", stem)

    def passages_with_stem(self, stem: str) -> int:
        return self._count("passage", stem)

    def pages_with_word(self, word: str) -> int:
        return self._count("words", word)

    def _count(self, field: Field, term: str) -> int:
        if (field, term) not in self._counts:
            self._fetch([(field, term)])
        return self._counts[field, term]

    def _fetch(self, terms: Iterable[tuple[Field, str]]) -> None:
        if new := [term for term in dict.fromkeys(terms) if term not in self._counts]:
            self._counts.update(zip(new, self._searcher.count(new), strict=True))
