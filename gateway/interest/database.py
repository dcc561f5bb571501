"""The SQLite file: opening it, upgrading it, and transactions that replicas can share."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError

from .schema import APPLICATION_ID, STEPS, VERSION

logger = logging.getLogger("fanlight.interest")

LOCK_SECONDS = 10


class Transaction:
    """Runs statements that take named parameters. All of them see the same `:now`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.now = time.time()

    def run(self, sql: str, **values: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, {"now": self.now, **values})

    def value(self, sql: str, **values: object) -> Any:
        """Return the first column of the first row, or None."""
        row = self.run(sql, **values).fetchone()
        return row[0] if row else None


class Database:
    """Opens the sign-up database. Each transaction connects anew, so any thread may start one."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()

    @classmethod
    def open(cls, path: Path, *, create: bool) -> Self:
        """Bring the file to this release's version, or say why it cannot be used."""
        database = cls(path)
        try:
            if not database.path.exists():
                if not create:
                    raise FileNotFoundError("there is no such file")
                database.path.parent.mkdir(parents=True, exist_ok=True)
                database.path.touch(mode=0o600)
            with database._begin() as transaction:
                for step in STEPS[_version_of(transaction) :]:
                    for statement in step:
                        transaction.run(statement)
                    transaction.run(f"PRAGMA application_id = {APPLICATION_ID}")
                    transaction.run(f"PRAGMA user_version = {VERSION}")
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Cannot use the interest database {database.path}: {error}."
            ) from None
        return database

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Begin a transaction, one at a time. Its writes are on the disk when the block ends."""
        try:
            with self._begin() as transaction:
                _version_of(transaction)  # A newer replica may have upgraded the file.
                yield transaction
        except sqlite3.OperationalError as error:
            logger.error("Cannot use the interest database %s: %s.", self.path, error)
            raise Busy("The list cannot be reached now. Try again soon.", retry_after=30) from None

    @contextmanager
    def _begin(self) -> Iterator[Transaction]:
        uri = f"{self.path.as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None)
        with closing(connection), connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = EXTRA")
            # With this and no write-ahead log, a deleted address is gone from the file.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield Transaction(connection)


def _version_of(transaction: Transaction) -> int:
    if not transaction.value("SELECT count(*) FROM sqlite_master"):
        return 0
    if transaction.value("PRAGMA application_id") != APPLICATION_ID:
        raise sqlite3.OperationalError("it belongs to another program; choose another file")
    version: int = transaction.value("PRAGMA user_version")
    if version > VERSION:
        raise sqlite3.OperationalError(
            f"its schema is version {version}, and this release reads up to {VERSION}; "
            "upgrade Fanlight"
        )
    return version
