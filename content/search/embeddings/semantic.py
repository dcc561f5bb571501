"""Embed the docs in the background. Search is lexical until that is done."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...endpoints import EndpointError
from ...pages.catalog import Catalog
from ...pages.page import Page
from ...pages.records import EMPTY, Buffer
from ...progress import Progress
from ..passages import passage_spans
from .cache import RETRY_SECONDS, Embeddings, Matrix
from .embedder import Embedder
from .vectors import PageVectors, Vectors, centred, decode_vectors, passage_texts

log = logging.getLogger("fanlight.content")

BATCH = 32
_PROGRESS_SECONDS = 3


class Semantic:
    """Embeds each new catalog in a thread of its own."""

    def __init__(self, embedder: Embedder, cache_root: Path, *, retries: bool) -> None:
        """With `retries`, it waits for a model that is away, for as long as that takes."""
        self._embedder, self._cache_root, self._retries = embedder, cache_root, retries
        self._embeddings: Embeddings | None = None
        self._failure: EndpointError | None = None
        self._changed = threading.Condition()
        self._wanted: Catalog | None = None
        self._ready: Vectors | None = None
        self._stored, self._stopped = EMPTY, False
        self._thread = threading.Thread(target=self._work, name="fanlight-embed", daemon=True)

    @property
    def problem(self) -> str | None:
        """Return why search is lexical, if the model is away. Anyone may read it."""
        failure, embeddings = self._failure, self._embeddings
        cause = failure.summary if failure else embeddings.problem if embeddings else None
        return cause and f"{cause} Search is lexical."

    def follow(self, catalog: Catalog, stored: Buffer = EMPTY) -> None:
        """Start on this catalog, and drop any work on an earlier one. `stored` may have it done."""
        with self._changed:
            self._wanted, self._stored = catalog, stored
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
            while catalog := self._next():
                vectors = self._attempt(catalog)
                with self._changed:
                    self._ready = vectors or self._ready
                    self._changed.notify_all()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            log.warning("Search stays lexical: cannot use the model %s (%s)", self._embedder, cause)
        finally:
            self.close()

    def _attempt(self, catalog: Catalog) -> Vectors | None:
        """Embed a catalog. If the model is away, wait a while, and give nothing."""
        try:
            self._embeddings = self._embeddings or Embeddings(self._embedder, self._cache_root)
            vectors, self._failure = self._embed(catalog, self._embeddings), None
        except EndpointError as error:
            if not self._retries:
                raise
            if not self._failure:
                log.warning("Search is lexical for now: %s", error)
            self._failure = error
            with self._changed:
                self._changed.wait_for(lambda: self._stopped, max(error.pause, RETRY_SECONDS))
            return None
        return vectors

    def _next(self) -> Catalog | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._is_behind())
            return None if self._stopped else self._wanted

    def _embed(self, catalog: Catalog, embeddings: Embeddings) -> Vectors | None:
        by_key, progress = dict(self._ready.by_key) if self._ready else {}, Progress()
        by_key |= decode_vectors(self._stored, self._embedder.identity)
        lacking = [page for page in catalog.pages if page.key not in by_key]
        # Each worker starts at a place of its own, so that they share the work through the cache.
        start = os.getpid() * 7919 % max(len(lacking), 1)
        pages, reported = lacking[start:] + lacking[:start], time.monotonic()
        rows = _rows(pages, embeddings)
        with progress.stage("embedding", len(pages)):
            for page in catalog.preloading(pages):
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
