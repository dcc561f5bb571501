"""Compare a query by meaning with short texts, which are embedded in the background."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...endpoints import EndpointError
from .cache import Embeddings, Matrix
from .embedder import Embedder
from .semantic import BATCH

log = logging.getLogger("fanlight.content")

_RETRY_SECONDS = 30
_Embedded = tuple[Embeddings, Matrix] | None


class Phrases:
    """Scores texts against a query, waiting up to `patience` seconds for their embeddings."""

    def __init__(self, embedder: Embedder, cache_root: Path, patience: float | None) -> None:
        self._embedder, self._cache_root, self._patience = embedder, cache_root, patience
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fanlight-phrases")
        self._stopped = False
        self.prepare = lru_cache(maxsize=16)(self._start)

    def likeness(self, query: str, texts: tuple[str, ...]) -> Sequence[float]:
        """Score each text, from about 0 for unrelated to 1. Give none until they are ready."""
        embedding = self.prepare(texts)
        if not wait([embedding], self._patience).done or not (embedded := embedding.result()):
            return ()
        embeddings, rows = embedded
        meaning = embeddings.meaning(query)
        return () if meaning is None else list(embeddings.likeness(rows, meaning).tolist())

    def close(self) -> None:
        self._stopped = True
        self._thread.shutdown(wait=False)

    def _start(self, texts: tuple[str, ...]) -> Future[_Embedded]:
        return self._thread.submit(self._embed, texts)

    def _embed(self, texts: tuple[str, ...]) -> _Embedded:
        if self._stopped or not texts:
            return None
        try:
            embeddings = Embeddings(self._embedder, self._cache_root)
            starts = range(0, len(texts), BATCH)
            parts = [embeddings.of(texts[n : n + BATCH]) for n in starts if not self._stopped]
        except EndpointError as error:
            log.warning("Tools are found by words for now: %s", error)
            retry = threading.Timer(max(error.pause, _RETRY_SECONDS), self.prepare.cache_clear)
            retry.daemon = True
            retry.start()
            return None
        except Exception as error:
            cause, self._stopped = str(error).strip().partition("\n")[0], True
            message = "Tools are found by words: cannot use the model %s (%s)"
            log.warning(message, self._embedder, cause)
        return None if self._stopped else (embeddings, np.concatenate(parts))
