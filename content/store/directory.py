"""A folder of the cache, which processes change in turn and check before they trust it."""

import logging
import os
import shutil
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TypeAlias, TypeVar

from msgspec import msgpack

from ..progress import Progress
from ..sources.listing import Stamp
from .documents import map_file

log = logging.getLogger("fanlight.content")
T = TypeVar("T")

_CHECKSUMS, _LOCK = "checksums", "directory.lock"
_Checksums: TypeAlias = dict[str, tuple[Stamp, int]]


class Directory:
    """Holds files with their checksums. Change it only under its lock, from `unseal` to `seal`.

    A file is replaced or added to, and never altered, so whoever has one open can go on reading.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checksums: _Checksums = {}

    def lock(self, progress: Progress) -> AbstractContextManager[object]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)
        os.utime(self.path)  # A folder that goes unused is deleted.
        return progress.lock(self.path / _LOCK)

    def verify(self) -> bool:
        """Return whether it is sealed and whole. If it is not, empty it."""
        if (self.path / _CHECKSUMS).exists():
            with suppress(OSError, ValueError):
                written = self._checksums = self.read(_CHECKSUMS, _Checksums)
                # Only a file whose stamp differs is read, as all are after the cache was copied.
                found = self._measure()
                if written and _sums(found) == _sums(written):
                    if found != written:
                        self._save(found)
                    return True
            log.warning("The cache is damaged, and is being built again.")
        self.clear()
        return False

    def is_altered(self) -> bool:
        """Return whether another process has written to it. A deleted file can still be read."""
        for name, (stamp, _) in self._checksums.items():
            with suppress(OSError):
                if Stamp.of(self.path / name) != stamp:
                    return True
        return False

    def map(self, name: str) -> memoryview:
        """Return a file's bytes, which workers share."""
        return map_file(self.path / name)

    def read(self, name: str, kind: type[T]) -> T:
        return msgpack.decode(self.map(name), type=kind)

    def write(self, name: str, value: object) -> None:
        self.write_bytes(name, [msgpack.encode(value)])

    def write_bytes(self, name: str, parts: Iterable[bytes]) -> None:
        draft = self.path / f"{name}.draft"
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(self.path / name)

    def unseal(self) -> None:
        """Mark it as unfinished, so that it is built again if this process is killed."""
        (self.path / _CHECKSUMS).unlink(missing_ok=True)

    def seal(self, *, extended: str = "") -> None:
        """Record the checksums. The `extended` file has only grown, so its start is not read."""
        self._save(self._measure(extended))

    def clear(self) -> None:
        self._checksums = {}
        for entry in self.path.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != _LOCK:
                entry.unlink()

    def _save(self, checksums: _Checksums) -> None:
        self.write(_CHECKSUMS, checksums)
        self._checksums = checksums

    def _measure(self, extended: str = "") -> _Checksums:
        found: _Checksums = {}
        for file in self.path.rglob("*"):
            name = file.relative_to(self.path).as_posix()
            if name == _CHECKSUMS or file.suffix == ".lock" or not file.is_file():
                continue
            stamp, (before, checksum) = Stamp.of(file), self._checksums.get(name, (None, 0))
            if before and name == extended:
                checksum = checksum_of(file, before.size, checksum)
            elif stamp != before:
                checksum = checksum_of(file)
            found[name] = stamp, checksum
        return found


def _sums(checksums: _Checksums) -> dict[str, int]:
    return {name: checksum for name, (_, checksum) in checksums.items()}


def checksum_of(file: Path, start: int = 0, checksum: int = 0) -> int:
    with file.open("rb") as opened:
        opened.seek(start)
        while block := opened.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
