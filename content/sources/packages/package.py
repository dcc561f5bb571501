"""What a package of either language gives, and the limits on its size."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import MIB

from ..folder import is_private_path
from ..listing import Stamp

MAX_FILES, MAX_BYTES = 100_000, 500 * MIB
_NEVER_ENTERED = frozenset({".git", "node_modules", "__pycache__"})

Files: TypeAlias = Mapping[str, Path]
"""Files on disk, by their paths in a package."""


class Unavailable(SetupError):
    """A package, or a part of it, cannot be had. The message is safe to show anyone."""


class Lacking(Unavailable):
    """Asking again would give the same answer."""


class Repository(NamedTuple):
    url: str
    directory: str = ""
    """Of the package, in a repository that holds several."""


class Api(NamedTuple):
    pages: dict[str, str]
    """By their paths in the `api` folder."""
    origin: str
    gaps: list[str]
    sources: Files = {}
    """The files that the pages draw on."""


class Package(ABC):
    """An installed or unpacked package. Making one is cheap, since it reads nothing until asked."""

    is_local: bool = False
    """Whether it is a link to a folder that someone edits."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def version(self) -> str: ...

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @property
    @abstractmethod
    def repository(self) -> Repository | None:
        """Return the public https repository that its metadata names."""

    @abstractmethod
    def stamp(self) -> object:
        """Return a value that changes when the package does."""

    @abstractmethod
    def files(self) -> Files: ...

    @abstractmethod
    def readme(self) -> tuple[str, bytes] | None:
        """Return the suffix that its README is read by, and the bytes."""

    @abstractmethod
    def api(self, docs: Files, max_file_bytes: int) -> Api:
        """Write its API reference, which need not repeat the one in its `docs`."""

    def watched_files(self) -> list[Path]:
        """Return the files that may change without an install."""
        files = self.files().items() if self.is_local else ()
        return [file for path, file in files if not is_private_path(path)]


def files_in(root: Path) -> dict[str, Path]:
    """List a folder's regular files. No link is followed, and no environment entered."""
    found: dict[str, Path] = {}
    waiting = [(str(root), "")]
    while waiting:
        folder, prefix = waiting.pop()
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        for name, entry in () if prefix and "pyvenv.cfg" in entries else entries.items():
            if entry.is_file(follow_symlinks=False):
                found[prefix + name] = Path(entry.path)
            elif entry.is_dir(follow_symlinks=False) and name not in _NEVER_ENTERED:
                waiting.append((entry.path, f"{prefix}{name}/"))
        require_within_limits(len(found), 0)
    return dict(sorted(found.items()))


def require_within_limits(files: int, size: int) -> None:
    if files > MAX_FILES:
        raise Lacking(f"it holds over {MAX_FILES:,} files")
    if size > MAX_BYTES:
        raise Lacking(f"it holds over {MAX_BYTES // MIB:,} MiB")


def stamps(files: Iterable[Path]) -> list[Stamp]:
    return [Stamp.of(file) for file in files if file.exists()]
