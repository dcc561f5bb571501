"""Read the files that set a gateway up, so that all its workers see the same contents."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeAlias

from ..errors import SetupError

logger = logging.getLogger("fanlight.settings")

LOOK_SECONDS = 0.25

SetupFiles: TypeAlias = dict[Path, bytes | None]
"""Each file's contents, or None for one that did not exist."""
Stamp: TypeAlias = tuple[int, ...]

_kept: SetupFiles | None = None
_followed: ContextVar[dict[Path, Stamp] | None] = ContextVar("followed", default=None)


@contextmanager
def keep_setup_files(files: SetupFiles) -> Iterator[SetupFiles]:
    """Take each setup file from `files` during the block, and add it there when first read."""
    global _kept
    _kept = files
    try:
        yield files
    finally:
        _kept = None


def read_setup_file(path: Path, read: Callable[[Path], bytes] = Path.read_bytes) -> bytes | None:
    """Return the contents of a settings, upstreams or dotenv file, or None if it does not exist."""
    files, key = {} if _kept is None else _kept, path.absolute()
    if (stamps := _followed.get()) is not None:
        files, stamps[key] = {}, stamp_of(key)
    if key not in files:
        files[key] = read(path) if path.exists() else None
    return files[key]


def stamp_of(path: Path) -> Stamp:
    """Return a value that changes when a file is edited, replaced or removed."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


class Follower:
    """Calls `reload` whenever a setup file that it has read changes.

    For a mistake, `reload` must change nothing and raise `SetupError`.
    """

    def __init__(self, label: str, reload: Callable[[], Awaitable[None]]) -> None:
        self.problem: str | None = None
        """For the health report. The cause may quote the file, so only the log has it."""
        self._label, self._reload = label, reload
        self._stamps: dict[Path, Stamp] = {}

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        # A worker that replaces another was given the files as they were at the start.
        await self._load()
        task = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _follow(self) -> None:
        last = self._stamps
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            now = {path: stamp_of(path) for path in self._stamps}
            # A file that is still changing may be half written.
            if now == last != self._stamps:
                await self._load()
            last = now

    async def _load(self) -> None:
        self._stamps = {}
        reset = _followed.set(self._stamps)
        try:
            await self._reload()
            self.problem = None
        except Exception as error:
            self.problem = f"{self._label} has a mistake, so its last good contents are in force."
            logger.error("%s %s", self.problem, error, exc_info=not isinstance(error, SetupError))
        finally:
            _followed.reset(reset)
