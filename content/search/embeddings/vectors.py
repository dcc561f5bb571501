"""The passages of a catalog as vectors, and those nearest to a query."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...formats.markdown.syntax import Span
from ...pages.catalog import Catalog
from ...pages.page import Page
from ..passages import Passage, heading_at, passage_spans, trails, words_of
from ..query import ParsedQuery
from .cache import Embeddings, Matrix


class PageVectors(NamedTuple):
    """The passages of one page, with a row for each."""

    spans: list[Span]
    rows: Matrix


def passage_texts(page: Page) -> Iterator[str]:
    """Yield each passage of a page as it is embedded: after its title and headings."""
    document = page.document
    above = trails(document)
    for start, end in passage_spans(document):
        place = " > ".join([page.title, *above[heading_at(document, start)]])
        about = "" if start else document.front.description
        yield " ".join(f"{place}: {about} {words_of(document, start, end)}".split())


def centred(rows: Matrix) -> Matrix:
    """Move each row halfway to their centre, since a passage means more with its page."""
    centre = rows.sum(axis=0)
    moved: Matrix = (rows + centre / np.linalg.norm(centre)) / 2
    return moved


class Vectors:
    """Holds all pages' rows as one matrix in route order, so that a prefix is one run of rows."""

    def __init__(
        self, catalog: Catalog, embeddings: Embeddings, by_key: Mapping[int, PageVectors]
    ) -> None:
        self.catalog, self._embeddings = catalog, embeddings
        self._keys = [page.key for page in catalog.pages]
        pages = [by_key[key] for key in self._keys]
        self._starts = [0, *accumulate(len(page.spans) for page in pages)]
        empty = np.empty((0, embeddings.dimensions), dtype=np.float32)
        self._matrix = np.concatenate([empty, *(page.rows for page in pages)])
        self.size = len(self._matrix)
        self.by_key = {
            key: PageVectors(page.spans, self._matrix[start : start + len(page.spans)])
            for key, page, start in zip(self._keys, pages, self._starts, strict=False)
        }

    def nearest(
        self, query: ParsedQuery, prefixes: Sequence[str], limit: int
    ) -> list[tuple[float, Passage]]:
        if not (
            runs := [self._rows(pages) for pages in map(self.catalog.under, prefixes) if pages]
        ):
            return []
        # A long message is drawn towards its question.
        texts = [query.text, query.question] if len(query.parts) > 1 else [query.text]
        if (meaning := self._embeddings.meaning(*texts)) is None:
            return []
        found: list[tuple[float, Passage]] = []
        for first, last in runs:
            likeness = self._embeddings.likeness(self._matrix[first:last], meaning)
            best = np.argpartition(-likeness, min(limit, len(likeness)) - 1)[:limit]
            found += [(float(likeness[row]), self._passage(first + row)) for row in best]
        return sorted((hit for hit in found if hit[0] > 0), key=lambda hit: -hit[0])

    def _rows(self, pages: Sequence[Page]) -> Span:
        place = bisect_right(self.catalog.pages.numbers, pages[0].number) - 1
        return self._starts[place], self._starts[place + len(pages)]

    def _passage(self, row: int) -> Passage:
        place = bisect_right(self._starts, row) - 1
        key = self._keys[place]
        return Passage(self.catalog.by_key(key), *self.by_key[key].spans[row - self._starts[place]])
