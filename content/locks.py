"""Take turns with other processes at a folder of the cache."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

from .progress import Progress


def lock(file: Path, progress: Progress) -> AbstractContextManager[object]:
    """Wait for the lock until the work is stopped. Leaving the result's block releases it."""
    from filelock import FileLock, Timeout

    wanted = FileLock(file)
    while True:
        with suppress(Timeout):
            return wanted.acquire(timeout=0.1)
        progress.advance(0)
