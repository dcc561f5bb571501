"""The full-text index. Pages and chunks are kept apart, so each has its own BM25 statistics."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

from tantivy import DocAddress, Occur, Query, Searcher

from ..languages import base_of
from ..pages.page import Page
from .schema import SCHEMA


class Chunk(NamedTuple):
    """A passage of a page, which is ranked on its own."""

    page: Page
    start: int
    end: int


class SearchIndex:
    """An index of exactly the given pages. Later writes to its files do not reach it."""

    def __init__(self, pages: Sequence[Page], whole: Searcher, parts: Searcher) -> None:
        self.pages = {page.key: page for page in pages}
        self.languages = frozenset(map(base_of, {page.language for page in pages}))
        self._pages, self._chunks = whole, parts

    def top_pages(self, query: Query, limit: int) -> tuple[list[tuple[float, Page]], int]:
        """The best pages, and how many match in all."""
        result = self._pages.search(query, max(limit, 1), count=True)
        keys = _numbers(self._pages, "key", [address for _, address in result.hits])
        best = [(score, self.pages[key]) for (score, _), key in zip(result.hits, keys, strict=True)]
        return best, result.count  # type: ignore[attr-defined]

    def top_chunks(self, query: Query, limit: int) -> list[tuple[float, Chunk]]:
        hits = self._chunks.search(query, limit, count=False).hits
        addresses = [address for _, address in hits]
        keys, spans = (_numbers(self._chunks, name, addresses) for name in ("key", "span"))
        return [
            (score, Chunk(self.pages[key], *divmod(span, 1 << 32)))
            for (score, _), key, span in zip(hits, keys, spans, strict=True)
        ]

    def under(self, query: Query, prefix: str) -> Query:
        """Keep to the pages whose route, with a slash added, starts with the prefix."""
        if prefix == "/":
            return query
        routes = [prefix]
        if not prefix.endswith("/"):
            routes = [route for route, _ in self._pages.terms_with_prefix("under", prefix)]
        return _filtered(query, Query.term_set_query(SCHEMA, "under", routes))

    def pages_with_stem(self, stem: str) -> int:
        return self._pages.doc_freq("text", stem)

    def titles_with_stem(self, stem: str) -> int:
        return self._pages.doc_freq("title", stem)

    def pages_with_word(self, word: str) -> int:
        return self._pages.doc_freq("words", word)

    def chunks_with_stem(self, stem: str) -> int:
        return self._chunks.doc_freq("text", stem)

    def stems_starting(self, prefix: str, limit: int) -> list[str]:
        return [stem for stem, _ in self._pages.terms_with_prefix("text", prefix, limit=limit)]

    def words_starting(self, prefix: str, limit: int) -> list[str]:
        """The commonest first."""
        return [word for word, _ in self._pages.terms_with_prefix("words", prefix, limit=limit)]

    @property
    def chunk_count(self) -> int:
        return self._chunks.num_docs


def phrase(field: str, stems: Sequence[str], slop: int = 0) -> Query:
    if len(stems) == 1:
        return Query.term_query(SCHEMA, field, stems[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(stems), slop)


def any_of(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def within(query: Query, pages: Collection[Page]) -> Query:
    return _filtered(query, Query.term_set_query(SCHEMA, "key", [p.key for p in pages]))


def _filtered(query: Query, condition: Query) -> Query:
    unscored = Query.const_score_query(condition, 0.0)
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, unscored)])


def _numbers(searcher: Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return cast(list[int], searcher.fast_field_values(field, addresses))
