"""Embed each text once. Vectors are kept by its hash, in a file that workers and sources share."""

import hashlib
import logging
import sqlite3
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...endpoints import EndpointError
from .embedder import Embedder

log = logging.getLogger("fanlight.content")

Matrix: TypeAlias = NDArray[np.float32]

RETRY_SECONDS = 5

_UNRELATED = (
    "How long does bread dough take to rise?",
    "The treaty was signed after a long siege.",
    "Which planet has the most moons?",
    "Set the option in the configuration file.",
    "Dividends are paid into the account each quarter.",
    "She scored twice in the second half.",
)


class Embeddings:
    """Compares texts by meaning. Making one may load the model, which blocks."""

    def __init__(self, embedder: Embedder, cache_root: Path) -> None:
        self._embedder = embedder
        self.problem: str | None = None
        """Why the last query was not embedded, in words that anyone may read."""
        self._resting_until = 0.0
        queries, passages = (
            np.array(embedder.embed(_UNRELATED, as_queries=q)) for q in (True, False)
        )
        self.dimensions: int = passages.shape[1]
        name = hashlib.sha256(f"{embedder.identity} {self.dimensions}".encode()).hexdigest()[:24]
        self._path: Path | None = cache_root / "vectors" / f"{name}.sqlite"
        # The cosine of unrelated texts is near 0 for some models, and 0.7 for others.
        self._floor = float((queries @ passages.T)[~np.eye(len(_UNRELATED), dtype=bool)].mean())

    def meaning(self, *queries: str) -> Matrix | None:
        """Return one vector for some queries together, or None while the model is away."""
        if time.monotonic() < self._resting_until:
            return None
        try:
            vectors = self._embedder.embed(queries, as_queries=True)
        except EndpointError as error:
            if not self.problem:
                log.warning("Search is lexical for now: %s", error)
            # Otherwise every search would wait out a model that has hung.
            self._resting_until = time.monotonic() + max(error.pause, RETRY_SECONDS)
            self.problem = error.summary
            return None
        self.problem = None
        total = np.array(vectors).sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), dtype=np.float32)

    def likeness(self, rows: Matrix, meaning: Matrix) -> Matrix:
        """Score each row against a query's vector, from about 0 for unrelated to 1."""
        return np.asarray((rows @ meaning - self._floor) / (1 - self._floor), dtype=np.float32)

    def of(self, texts: Sequence[str]) -> Matrix:
        """Return a row for each passage. Those that the cache lacks are embedded as one batch."""
        keys = [hashlib.sha256(text.encode()).digest()[:16] for text in texts]
        marks = ",".join("?" * len(keys))
        rows = self._run(
            f"SELECT key, CAST(vector AS BLOB) FROM vectors WHERE key IN ({marks})", [keys]
        )
        found = {key: row[4:] for key, row in rows if row and _sealed(key, row[4:]) == row}
        if lacking := {
            key: text for key, text in zip(keys, texts, strict=True) if key not in found
        }:
            vectors = np.array(self._embedder.embed(list(lacking.values())), dtype=np.float16)
            found |= zip(lacking, (vector.tobytes() for vector in vectors), strict=True)
            sealed = [(key, _sealed(key, found[key])) for key in lacking]
            self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", sealed)
        return np.array([np.frombuffer(found[key], np.float16) for key in keys], dtype=np.float32)

    def _run(self, statement: str, runs: Sequence[Sequence[bytes]]) -> list[tuple[bytes, bytes]]:
        """Run a statement with each set of values. If that fails, the work is only slower."""
        if (path := self._path) is None:
            return []
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=30)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # Each row has a checksum.
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)"
                )
                return [row for values in runs for row in database.execute(statement, values)]
        except (OSError, sqlite3.OperationalError) as error:
            log.warning("Cannot use the cache, so embeddings are kept in memory: %s", error)
            self._path = None
        except sqlite3.DatabaseError:
            path.unlink(missing_ok=True)  # It is damaged.
        return []


def _sealed(key: bytes, vector: bytes) -> bytes:
    """Put a checksum in front. It covers the key, since damage can lead to another text's row."""
    return zlib.crc32(key + vector).to_bytes(4) + vector
