"""The passages of a catalog as vectors, and those nearest to a query."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np
from msgspec import Struct, msgpack

from ...formats.markdown.syntax import Span
from ...pages.catalog import Catalog
from ...pages.page import Page
from ...pages.records import Buffer
from ..passages import Passage, heading_at, passage_spans, trails, words_of
from ..query import ParsedQuery
from .cache import Embeddings, Matrix

log = logging.getLogger("fanlight.content")


class PageVectors(NamedTuple):
    """The passages of one page, with a row for each."""

    spans: list[Span]
    rows: Matrix


class _Stored(Struct):
    embedder: str
    pages: dict[int, tuple[list[Span], bytes]]


def decode_vectors(encoded: Buffer, embedder: str) -> dict[int, PageVectors]:
    """Return each page's by its key, or nothing if another model made them."""
    stored = msgpack.decode(encoded.tobytes(), type=_Stored) if encoded else _Stored(embedder, {})
    if stored.embedder != embedder:
        log.warning("The index was embedded by another model, so its pages are embedded again.")
        return {}
    return {
        key: PageVectors(spans, np.frombuffer(rows, np.float32).reshape(len(spans), -1))
        for key, (spans, rows) in stored.pages.items()
    }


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
    """Holds all pages' rows as one matrix, which every caller's snapshot shares."""

    def __init__(
        self, catalog: Catalog, embeddings: Embeddings, by_key: Mapping[int, PageVectors]
    ) -> None:
        self.catalog, self.embeddings = catalog, embeddings
        keys = [page.key for page in catalog.pages]
        empty = np.empty((0, embeddings.dimensions), dtype=np.float32)
        self.matrix = np.concatenate([empty, *(by_key[key].rows for key in keys)])
        self.size = len(self.matrix)
        starts = accumulate((len(by_key[key].spans) for key in keys), initial=0)
        self.first_rows = dict(zip(keys, starts, strict=False))
        self.by_key = {
            key: PageVectors(spans := by_key[key].spans, self.matrix[start : start + len(spans)])
            for key, start in self.first_rows.items()
        }
        self._parts: WeakKeyDictionary[Catalog, Nearby] = WeakKeyDictionary()

    def encode(self, embedder: str) -> bytes:
        pages = {key: (own.spans, own.rows.tobytes()) for key, own in self.by_key.items()}
        return msgpack.encode(_Stored(embedder, pages))

    def within(self, catalog: Catalog) -> "Nearby":
        """Return the search of one catalog's pages, which may be only some of these."""
        if catalog not in self._parts:
            self._parts[catalog] = Nearby(proxy(self), proxy(catalog))
        return self._parts[catalog]


class Nearby:
    """Lists one catalog's rows in route order, so that a prefix is one run of that list."""

    def __init__(self, vectors: Vectors, catalog: Catalog) -> None:
        self._vectors, self._catalog = vectors, catalog
        self._keys = [page.key for page in catalog.pages]
        # A snapshot that has just been replaced may have a page that is no longer embedded.
        counts = [len(own.spans) if (own := vectors.by_key.get(key)) else 0 for key in self._keys]
        self._starts = [0, *accumulate(counts)]
        firsts = np.array([vectors.first_rows.get(key, 0) for key in self._keys], dtype=np.intp)
        shifts = np.repeat(firsts - np.array(self._starts[:-1], dtype=np.intp), counts)
        self._rows = np.arange(self._starts[-1]) + shifts

    def nearest(
        self, query: ParsedQuery, prefixes: Sequence[str], limit: int
    ) -> list[tuple[float, Passage]]:
        runs = [self._run(pages) for pages in map(self._catalog.under, prefixes) if pages]
        if not (runs := [(first, last) for first, last in runs if first < last]):
            return []
        # A long message is drawn towards its question.
        texts = [query.text, query.question] if len(query.parts) > 1 else [query.text]
        embeddings, matrix = self._vectors.embeddings, self._vectors.matrix
        if (meaning := embeddings.meaning(*texts)) is None:
            return []
        found: list[tuple[float, Passage]] = []
        for first, last in runs:
            rows = self._rows[first:last]
            low = rows.min()
            likeness = embeddings.likeness(matrix[low : rows.max() + 1], meaning)[rows - low]
            best = np.argpartition(-likeness, min(limit, len(likeness)) - 1)[:limit]
            found += [(float(likeness[n]), self._passage(first + n)) for n in best]
        return sorted((hit for hit in found if hit[0] > 0), key=lambda hit: -hit[0])

    def _run(self, pages: Sequence[Page]) -> Span:
        place = bisect_right(self._catalog.pages.numbers, pages[0].number) - 1
        return self._starts[place], self._starts[place + len(pages)]

    def _passage(self, n: int) -> Passage:
        place = bisect_right(self._starts, n) - 1
        key = self._keys[place]
        span = self._vectors.by_key[key].spans[n - self._starts[place]]
        return Passage(self._catalog.by_key(key), *span)
