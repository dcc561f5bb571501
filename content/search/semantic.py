"""Search by meaning. Chunks are embedded in the background, and search is lexical until then."""

import hashlib
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..cores import usable_cores
from ..progress import Progress
from ..settings import DocsSettings
from ..snapshot import Snapshot
from .embedder import Embedder, Vector, shared_embedder
from .model_files import DEFAULT_MODEL, local_model
from .vector_store import VectorStore
from .vectors import Vectors

log = logging.getLogger("fanlight.content")

_PROGRESS_SECONDS = 3
_AHEAD_PER_CORE = 8


class Semantic:
    """Embeds each new snapshot in the background."""

    def __init__(self, settings: DocsSettings) -> None:
        self._model = settings.semantic_model or DEFAULT_MODEL
        local_model(self._model)  # A wrong folder fails the start, not the background thread.
        self._directory = settings.cache_root / "vectors"
        self._changed = threading.Condition()
        self._wanted: Snapshot | None = None
        self._ready: Vectors | None = None
        self._stopped = False
        self._thread = threading.Thread(target=self._work, name="fanlight-embed", daemon=True)

    def follow(self, snapshot: Snapshot) -> None:
        """Start on this snapshot, and drop any work on an earlier one."""
        with self._changed:
            self._wanted = snapshot
            self._changed.notify_all()
        if self._thread.ident is None:
            self._thread.start()

    def of(self, snapshot: Snapshot) -> Vectors | None:
        ready = self._ready
        return ready if ready and ready.snapshot is snapshot else None

    def wait(self) -> None:
        """Block until the newest snapshot is embedded, or embedding has failed."""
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
            log.info("Loading the embedding model %s.", self._model)
            embedder = shared_embedder(self._model)
            with closing(VectorStore(self._directory, embedder.digest)) as store:
                while snapshot := self._next():
                    vectors = self._embed(snapshot, embedder, store)
                    with self._changed:
                        self._ready = vectors or self._ready
                        self._changed.notify_all()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            log.warning("Search stays lexical: cannot use the model %s (%s)", self._model, cause)
        finally:
            self.close()

    def _next(self) -> Snapshot | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._is_behind())
            return None if self._stopped else self._wanted

    def _embed(self, snapshot: Snapshot, embedder: Embedder, store: VectorStore) -> Vectors | None:
        vectors, progress = Vectors(snapshot, embedder, self._ready), Progress()
        # Each worker starts at a place of its own, so that they share the work through the store.
        start = os.getpid() * 7919 % max(len(vectors.lacking), 1)
        pages = vectors.lacking[start:] + vectors.lacking[:start]
        texts = (text for page in pages for text in vectors.texts_of(page))
        total, reported = sum(map(vectors.count, pages)), time.monotonic()
        with (
            progress.stage("embedding", total),
            closing(stored_vectors(texts, embedder, store)) as found,
        ):
            for page in pages:
                own = []
                for vector in islice(found, vectors.count(page)):
                    if self._stopped or self._wanted is not snapshot:
                        return None
                    own.append(vector)
                    progress.advance()
                vectors.fill(page, own)
                if not progress.has_bars and time.monotonic() - reported > _PROGRESS_SECONDS:
                    reported, done = time.monotonic(), progress.now.done
                    log.info("Embedded %d of %d passages; search is lexical so far.", done, total)
        log.info("Semantic search is ready, with %d passages.", vectors.size)
        return vectors


def stored_vector(text: str, embedder: Embedder, store: VectorStore) -> NDArray[np.float16]:
    (vector,) = stored_vectors([text], embedder, store)
    return vector


def stored_vectors(
    texts: Iterable[str], embedder: Embedder, store: VectorStore
) -> Generator[NDArray[np.float16], None, None]:
    """In order. What the store lacks is embedded on every core, a few texts ahead."""
    cores = usable_cores()
    ahead: deque[tuple[bytes, bytes | Future[Vector]]] = deque()

    def take() -> NDArray[np.float16]:
        key, data = ahead.popleft()
        if isinstance(data, Future):
            store.put(key, data := data.result().astype(np.float16).tobytes())
        return np.frombuffer(data, dtype=np.float16)

    threads = ThreadPoolExecutor(cores, "fanlight-embed")
    try:
        for text in texts:
            key = hashlib.sha256(text.encode()).digest()[:16]
            ahead.append((key, store.get(key) or threads.submit(embedder.embed, text)))
            if len(ahead) > _AHEAD_PER_CORE * cores:
                yield take()
        while ahead:
            yield take()
    finally:
        threads.shutdown(cancel_futures=True)
