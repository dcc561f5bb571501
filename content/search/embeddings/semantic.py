"""Embed the docs in the background. Search is lexical until that is done."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...pages.catalog import Catalog
from ...pages.page import Page
from ...progress import Progress
from ..passages import passage_spans
from .cache import Embeddings, Matrix
from .embedder import Embedder
from .vectors import PageVectors, Vectors, centred, passage_texts

log = logging.getLogger("fanlight.content")

BATCH = 32
_PROGRESS_SECONDS = 3


class Semantic:
    """Embeds each new catalog in a thread of its own."""

    def __init__(self, embedder: Embedder, cache_root: Path) -> None:
        self._embedder, self._cache_root = embedder, cache_root
        self._changed = threading.Condition()
        self._wanted: Catalog | None = None
        self._ready: Vectors | None = None
        self._stopped = False
        self._thread = threading.Thread(target=self._work, name="fanlight-embed", daemon=True)

    def follow(self, catalog: Catalog) -> None:
        """Start on this catalog, and drop any work on an earlier one."""
        with self._changed:
            self._wanted = catalog
            self._changed.notify_all()
        if self._thread.ident is None:
            self._thread.start()

    def of(self, catalog: Catalog) -> Vectors | None:
        ready = self._ready
        return ready if ready and ready.catalog is catalog else None

    def wait(self) -> None:
        """Block until the newest catalog is embedded, or embedding has failed."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or not self._is_behind())

    def close(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            # The model's native code must not be running as the interpreter exits.
            self._thread.join(timeout=2)

    def _is_behind(self) -> bool:
        return self._wanted is not None and self.of(self._wanted) is None

    def _work(self) -> None:
        try:
            embeddings = Embeddings(self._embedder, self._cache_root)
            while catalog := self._next():
                vectors = self._embed(catalog, embeddings)
                with self._changed:
                    self._ready = vectors or self._ready
                    self._changed.notify_all()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            log.warning("Search stays lexical: cannot use the model %s (%s)", self._embedder, cause)
        finally:
            self.close()

    def _next(self) -> Catalog | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._is_behind())
            return None if self._stopped else self._wanted

    def _embed(self, catalog: Catalog, embeddings: Embeddings) -> Vectors | None:
        by_key, progress = dict(self._ready.by_key) if self._ready else {}, Progress()
        lacking = [page for page in catalog.pages if page.key not in by_key]
        # Each worker starts at a place of its own, so that they share the work through the cache.
        start = os.getpid() * 7919 % max(len(lacking), 1)
        pages, reported = lacking[start:] + lacking[:start], time.monotonic()
        rows = _rows(pages, embeddings)
        with progress.stage("embedding", len(pages)):
            for page in pages:
                spans, own = passage_spans(page.document), []
                for row in islice(rows, len(spans)):
                    if self._stopped or self._wanted is not catalog:
                        return None
                    own.append(row)
                by_key[page.key] = PageVectors(spans, centred(np.array(own)))
                progress.advance()
                if not progress.has_bars and time.monotonic() - reported > _PROGRESS_SECONDS:
                    reported, done = time.monotonic(), progress.now.done
                    log.info("Embedded %d of %d pages; search is lexical so far.", done, len(pages))
        vectors = Vectors(catalog, embeddings, by_key)
        log.info("Semantic search is ready, with %d passages.", vectors.size)
        return vectors


def _rows(pages: Sequence[Page], embeddings: Embeddings) -> Iterator[Matrix]:
    texts = (text for page in pages for text in passage_texts(page))
    while batch := list(islice(texts, BATCH)):
        yield from embeddings.of(batch)
