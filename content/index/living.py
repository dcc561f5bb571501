"""Count only the pages that an amended index still has."""

from typing import Any

from tantivy import Query, Searcher

from .schema import SCHEMA


class LivingSearcher:
    """A `Searcher` that forgets the words of removed pages, so that none passes for known."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._searcher, name)

    def doc_freq(self, field: str, term: str) -> int:
        if not self._searcher.doc_freq(field, term):
            return 0
        found: Any = self._searcher.search(Query.term_query(SCHEMA, field, term, "basic"), 1)
        return int(found.count)

    def terms_with_prefix(
        self, field: str, prefix: str, limit: int | None = None
    ) -> list[tuple[str, int]]:
        return self._searcher.terms_with_prefix(field, prefix, Query.all_query(), limit)
