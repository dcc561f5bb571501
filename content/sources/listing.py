"""The files of a docs folder at one moment."""

import errno
import hashlib
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from ..problems import Problem

SKILL_FILE = "SKILL.md"


class Stamp(NamedTuple):
    """What tells one state of a file from another."""

    modified_ns: int
    changed_ns: int
    size: int
    inode: int

    @classmethod
    def of(cls, file: os.PathLike[str]) -> Self:
        status = os.stat(file)  # noqa: PTH116 (a listing's own `stat` has no inode on Windows)
        return cls(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


class Blocked(NamedTuple):
    """A file or folder that the system would not read. That may pass, so it is tried again."""

    path: str
    errno: int

    @classmethod
    def by(cls, error: OSError, path: str) -> Self:
        return cls(path, error.errno or errno.EIO)

    @property
    def is_denied(self) -> bool:
        """Return whether permissions are the cause. Those are often meant, unlike a bad disk."""
        return self.errno in (errno.EACCES, errno.EPERM)

    @property
    def problem(self) -> Problem:
        return Problem(self.path, None, f"skipped: {os.strerror(self.errno)}")


@dataclass(slots=True)
class Listing:
    """The servable files at one moment, by their path in the folder."""

    pages: dict[str, Stamp] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)
    configs: dict[str, Stamp] = field(default_factory=dict)
    """The settings files that pages are read with, in the folder or beside it."""
    markers: set[str] = field(default_factory=set)
    """The files and folders whose names suggest a site generator, even if they are not served."""
    links: dict[str, str] = field(default_factory=dict)
    """For a file that a symbolic link leads to, its own path."""
    ignored: set[str] = field(default_factory=set)
    """What git ignores. A folder has a final slash, and is not entered."""
    skills: dict[str, dict[str, Stamp]] = field(default_factory=dict)
    """For each folder that holds a skill, every file in and below it."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    """What is missing, although no file is at fault."""
    blocked: list[Blocked] = field(default_factory=list)
    folders: dict[Path, Stamp] = field(default_factory=dict)
    """The real ones, the top first. A stamp changes when an entry comes, goes or is replaced."""

    def digest(self, pages: Collection[str] | None = None) -> str:
        """Return a digest of the listing. With `pages`, an edit to any other leaves it alone."""
        stamps = self.pages if pages is None else {path: self.pages.get(path) for path in pages}
        large = sorted(self.pages), stamps, self.others, self.skills, self.configs
        # These can hold a name that is not valid UTF-8.
        odd: list[Iterable[Any]] = [self.markers, self.links.items(), self.ignored, self.blocked]
        rest = ascii([*(sorted(part) for part in odd), self.problems, self.warnings]).encode()
        return hashlib.sha256(msgspec.msgpack.encode(large, order="sorted") + rest).hexdigest()

    def has_same_entries(self, root: Path) -> bool:
        """Return whether no file has come, gone or been replaced. It looks only at the folders."""
        with suppress(OSError):
            same = (Stamp.of(folder) == seen for folder, seen in self.folders.items())
            return next(iter(self.folders)) == root and all(same)
        return False
