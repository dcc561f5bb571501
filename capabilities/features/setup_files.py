"""Read the files that set a gateway up, so that all its workers see the same contents."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

SetupFiles: TypeAlias = dict[Path, bytes | None]
"""Each file's contents, or None for one that did not exist."""

_kept: SetupFiles | None = None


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
    if key not in files:
        files[key] = read(path) if path.exists() else None
    return files[key]
