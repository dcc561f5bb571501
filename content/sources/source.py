"""What a source of docs offers: a listing of its files, and the text of each."""

import errno
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, Self


class Stamp(NamedTuple):
    """What tells one state of a file from another."""

    modified_ns: int
    changed_ns: int
    size: int
    inode: int


class Blocked(NamedTuple):
    """A file or folder that the system would not read. That may pass, so it is tried again."""

    path: str
    errno: int

    @classmethod
    def by(cls, error: OSError, path: str) -> Self:
        return cls(path, error.errno or errno.EIO)

    @property
    def is_denied(self) -> bool:
        """Permissions are often meant, unlike a failing disk or a lack of file handles."""
        return self.errno in (errno.EACCES, errno.EPERM)

    @property
    def problem(self) -> "Problem":
        return Problem(self.path, None, f"skipped: {os.strerror(self.errno)}")


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in a file. It never stops the rest from being served."""

    file: str
    line: int | None
    message: str
    target: str | None = None
    """Of a broken link or include."""

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.message}"


@dataclass(slots=True)
class Listing:
    """The servable files at one moment, by their path in the folder."""

    pages: dict[str, Stamp] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(stamp.size for stamp in self.pages.values())


class Source(Protocol):
    """Where the docs' files come from. Paths are relative to it, with forward slashes."""

    @property
    def root(self) -> Path:
        """Names it in messages and in the cache."""

    def pinned(self) -> Self:
        """The source as it is now, even if another version takes its place later."""

    def scan(self) -> Listing:
        """List the files that may be served, or raise `SetupError`."""

    def locate(self, path: str) -> Path | None:
        """The real file behind a path, unless it must not be served."""

    def stamp(self, path: str) -> Stamp | None: ...

    def read(self, path: str, seen: Stamp) -> str:
        """The text of the very file that was seen.

        `Unreadable` is the file's own fault, and lasts until it changes. An `OSError` may pass.
        """
