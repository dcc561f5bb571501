"""The store for a gateway with no Redis, in a file that outlasts the process."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from fanlight.capabilities import Busy, Caller
from fanlight.capabilities.calls.ports import Share
from fanlight.capabilities.errors import SetupError

from .shares import Room, holders_of, no_room, room_for

logger = logging.getLogger("fanlight.state")

T = TypeVar("T")

VERSION = 1
_SCHEMA = (
    # A value with no expiry is permanent, and one with no pool counts against no share.
    "CREATE TABLE entries (key TEXT PRIMARY KEY, expiry, pool, holder, size, value NOT NULL)",
    "CREATE INDEX by_expiry ON entries (expiry)",
    "CREATE INDEX by_pool ON entries (pool, size)",
    "CREATE INDEX by_holder ON entries (holder, size)",
    f"PRAGMA user_version = {VERSION}",
)
_BETWEEN = "FROM entries WHERE key BETWEEN ? AND ?"
_LOCK_SECONDS = 5
_UNUSABLE = "The gateway cannot use its state folder. Its operator can set --state-dir."


class SqliteStore:
    """Keeps values in a file that processes may share, created when first needed."""

    def __init__(self, path: Path) -> None:
        self.problem: str | None = None
        """Set while the last use of the file has failed."""
        self._path = path
        # A write waits for the disk. One thread keeps that off the loop, and the writes in order.
        self._thread = ThreadPoolExecutor(1, "fanlight-state")

    def check(self) -> None:
        """Refuse a file that this release cannot read, and delete what has expired in it."""
        try:
            if self._exists():
                with self._transaction():
                    pass
        except sqlite3.OperationalError:
            pass  # It is locked or read-only, which matters only to a call that needs it.
        except sqlite3.Error as error:
            raise SetupError(f"Cannot use the state file {self._path}: {error}.") from None

    async def aclose(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)

    async def get(self, key: str) -> bytes | None:
        return await self._if_created(lambda db: _value(db, key))

    async def set(self, key: str, value: bytes, seconds: float, share: Share) -> None:
        room = room_for(value, share)

        def write(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM entries WHERE key = ?", [key])
            _make_room(db, room, share)
            row = key, time.time() + seconds, room.pool, room.holder, room.size, value
            db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", row)

        await self._run(write)

    async def setdefault(self, key: str, value: bytes, seconds: float | None = None) -> bytes:
        def write(db: sqlite3.Connection) -> bytes:
            row = key, seconds and time.time() + seconds, value
            db.execute("INSERT OR IGNORE INTO entries (key, expiry, value) VALUES (?, ?, ?)", row)
            return _value(db, key) or value

        return await self._run(write)

    async def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        def write(db: sqlite3.Connection) -> bool:
            if is_unchanged := _value(db, key) == old:
                db.execute("INSERT OR REPLACE INTO entries (key, value) VALUES (?, ?)", (key, new))
            return is_unchanged

        return await self._run(write)

    async def append(self, key: str, value: bytes, most: int) -> None:
        def write(db: sqlite3.Connection) -> None:
            (last,) = db.execute(f"SELECT max(key) {_BETWEEN}", _list_bounds(key)).fetchone()
            number = int(last.rpartition("#")[2]) + 1 if last else 1
            db.execute(
                "INSERT INTO entries (key, value) VALUES (?, ?)", (_item(key, number), value)
            )
            db.execute(f"DELETE {_BETWEEN}", (_item(key, 0), _item(key, max(number - most, 0))))

        await self._run(write)

    async def read_list(self, key: str) -> list[bytes]:
        def read(db: sqlite3.Connection) -> list[bytes]:
            rows = db.execute(f"SELECT value {_BETWEEN} ORDER BY key", _list_bounds(key))
            return [value for (value,) in rows]

        return await self._if_created(read) or []

    async def pop(self, key: str) -> bytes | None:
        def take(db: sqlite3.Connection) -> bytes | None:
            value = _value(db, key)
            db.execute("DELETE FROM entries WHERE key = ?", [key])
            return value

        return await self._if_created(take)

    async def keys(self, kind: str, caller: Caller) -> list[str]:
        def read(db: sqlite3.Connection) -> list[str]:
            query = "SELECT key FROM entries WHERE holder IN (?, ?) ORDER BY expiry DESC"
            return [key for (key,) in db.execute(query, holders_of(kind, caller))]

        return await self._if_created(read) or []

    def _exists(self) -> bool:
        return os.access(self._path, os.F_OK)  # `Path.exists` raises in a folder that is closed.

    async def _if_created(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        return await self._run(work) if self._exists() else None

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def in_transaction() -> T:
            with self._transaction() as db:
                return work(db)

        try:
            result = await asyncio.wrap_future(self._thread.submit(in_transaction))
        except (OSError, sqlite3.Error) as error:
            if not self.problem:
                logger.error("Cannot use the state file %s: %s.", self._path, error)
            self.problem = _UNUSABLE
            raise Busy(_UNUSABLE, retry_after=30) from None
        self.problem = None
        return result

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Lock the file, with nothing expired in it. A write is on the disk when the block ends."""
        if not self._path.exists():
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
        db = sqlite3.connect(self._path, timeout=_LOCK_SECONDS, isolation_level=None)
        with closing(db), db:
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            _check_version(db)
            db.execute("DELETE FROM entries WHERE expiry <= ?", [time.time()])
            yield db


def _check_version(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise sqlite3.DatabaseError(
            f"it is version {version}, and this release reads up to {VERSION}. "
            "Upgrade Fanlight, or choose another --state-dir"
        )
    if version == 0:
        for statement in _SCHEMA:
            db.execute(statement)


def _value(db: sqlite3.Connection, key: str) -> bytes | None:
    row = db.execute("SELECT value FROM entries WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def _item(key: str, number: int) -> str:
    """Return the key of one value of a list. They sort in the order of their numbers."""
    return f"{key}#{number:015}"


def _list_bounds(key: str) -> tuple[str, str]:
    return _item(key, 0), _item(key, 10**15 - 1)


def _make_room(db: sqlite3.Connection, room: Room, share: Share) -> None:
    """Keep the accounts that `MemoryStore` keeps, or raise `Busy`."""

    def used(column: str, group: str) -> float:
        query = f"SELECT total(size) FROM entries WHERE {column} = ?"
        return float(db.execute(query, [group]).fetchone()[0])

    is_crowded = not share.may_drop and used("pool", room.pool) > room.pool_limit / 2
    holder_limit = room.crowded_limit if is_crowded else room.holder_limit
    bounds = ("holder", room.holder, holder_limit), ("pool", room.pool, room.pool_limit)
    for column, group, limit in bounds:
        while used(column, group) > max(limit - room.size, 0):
            if not share.may_drop:
                raise no_room(share)
            oldest = f"SELECT key FROM entries WHERE {column} = ? ORDER BY expiry LIMIT 1"
            db.execute(f"DELETE FROM entries WHERE key = ({oldest})", [group])
