"""The chunks of a snapshot as vectors, and those nearest to a query."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..formats.markdown.syntax import Span
from ..index.passages import chunks, heading_at, trails, words_of
from ..index.queries import ParsedQuery
from ..index.search_index import Chunk
from ..pages.page import Page
from ..snapshot import Snapshot
from .embedder import Embedder, Vector


class Vectors:
    """The embedded chunks of one snapshot. It is ready once each `lacking` page is filled in."""

    def __init__(self, snapshot: Snapshot, embedder: Embedder, last: "Vectors | None") -> None:
        """It takes from the last one the rows of the pages that have not changed."""
        self.snapshot, self._embedder = snapshot, embedder
        self._spans: list[Span] = []
        self._pages: list[Page] = []
        # Chunks are in page order, so the pages under a prefix are one run of rows.
        self._rows: dict[int, slice] = {}
        known = last._rows if last else {}
        for page in snapshot.pages:
            spans = (
                last._spans[known[page.key]]
                if last and page.key in known
                else chunks(page.document)
            )
            self._rows[page.key] = slice(len(self._spans), len(self._spans) + len(spans))
            self._spans += spans
            self._pages += [page] * len(spans)
        self._matrix = np.empty((len(self._spans), embedder.dimensions), dtype=np.float32)
        for key, rows in self._rows.items():
            if last and key in known:
                self._matrix[rows] = last._matrix[known[key]]
        self.lacking = [page for page in snapshot.pages if page.key not in known]

    @property
    def size(self) -> int:
        return len(self._spans)

    def texts_of(self, page: Page) -> Iterator[str]:
        document, above = page.document, trails(page.document)
        for start, end in self._spans[self._rows[page.key]]:
            place = " > ".join([page.title, *above[heading_at(document, start)]])
            about = "" if start else document.front.description
            yield " ".join(f"{place}: {about} {words_of(document, start, end)}".split())

    def count(self, page: Page) -> int:
        """Of its chunks."""
        return len(self._spans[self._rows[page.key]])

    def fill(self, page: Page, vectors: Sequence[NDArray[np.float16]]) -> None:
        # A chunk means more with its page: each vector moves halfway to the page's centre.
        own = np.array(vectors, dtype=np.float32)
        centre = own.sum(axis=0)
        self._matrix[self._rows[page.key]] = (own + centre / np.linalg.norm(centre)) / 2

    def nearest(self, query: ParsedQuery, prefix: str, limit: int) -> list[tuple[float, Chunk]]:
        pages = self.snapshot.under(prefix)
        if not pages:
            return []
        first, last = self._rows[pages[0].key].start, self._rows[pages[-1].key].stop
        similarity = self._matrix[first:last] @ self._meaning(query)
        similarity = (similarity - self._embedder.floor) / (1 - self._embedder.floor)
        best = np.argpartition(-similarity, min(limit, len(similarity)) - 1)[:limit]
        found = [(float(similarity[row]), self._chunk(first + row)) for row in best]
        return sorted((hit for hit in found if hit[0] > 0), key=lambda hit: -hit[0])

    def _chunk(self, row: int) -> Chunk:
        return Chunk(self._pages[row], *self._spans[row])

    def _meaning(self, query: ParsedQuery) -> Vector:
        """That of the whole message, drawn towards its question."""
        vector = self._embedder.query(query.text)
        if len(query.parts) > 1:
            vector = vector + self._embedder.query(query.question)
        return vector / float(np.linalg.norm(vector))
