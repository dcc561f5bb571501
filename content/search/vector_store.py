"""Vectors by the hash of their text, in a file that all workers and folders share."""

import logging
import sqlite3
from pathlib import Path

from ..checksums import seal, unseal

log = logging.getLogger("fanlight.content")

_FORMAT = 2


class VectorStore:
    """For one thread. If the file cannot be used, vectors last only as long as the process."""

    def __init__(self, directory: Path, model_digest: str) -> None:
        path = directory / f"{model_digest}-v{_FORMAT}.sqlite"
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = _connect_or_replace(path)
        except (OSError, sqlite3.Error) as error:
            self._fall_back(error)

    def get(self, key: bytes) -> bytes | None:
        row = self._run("SELECT CAST(vector AS BLOB) FROM vectors WHERE key = ?", key)
        data = unseal(row[0] or b"") if row else None
        return data[len(key) :] if data and data.startswith(key) else None

    def put(self, key: bytes, vector: bytes) -> None:
        # With its key, since a damaged table can also lead to another text's vector.
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", key, seal(key + vector))

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: bytes) -> tuple[bytes] | None:
        try:
            rows = self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self._database.close()
            self._fall_back(error)
            return None
        return rows[0] if rows else None

    def _fall_back(self, error: Exception) -> None:
        log.warning("Cannot use the cache, so embeddings are kept in memory: %s", error)
        self._database = _connect(":memory:")


def _connect_or_replace(path: Path) -> sqlite3.Connection:
    try:
        return _connect(path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
    path.unlink()
    return _connect(path)


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, isolation_level=None)
    try:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
        )
    except sqlite3.Error:
        database.close()
        raise
    return database
