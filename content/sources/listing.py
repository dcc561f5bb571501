"""The files of a docs folder at one moment."""

import errno
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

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
        """Permissions are often meant, unlike a failing disk or a lack of file handles."""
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
    """The settings of site generators, in the folder or beside it."""
    skills: dict[str, dict[str, Stamp]] = field(default_factory=dict)
    """For each folder that holds a skill, every file in and below it."""
    problems: list[Problem] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    folders: dict[Path, Stamp] = field(default_factory=dict, compare=False)
    """The real ones, the top first. A stamp changes when an entry comes, goes or is replaced."""

    def edited_since(self, earlier: "Listing") -> list[str] | None:
        """The pages whose stamps differ, or None if anything else does."""
        if (
            replace(self, pages=earlier.pages) != earlier
            or self.pages.keys() != earlier.pages.keys()
        ):
            return None
        return [path for path, stamp in self.pages.items() if stamp != earlier.pages[path]]

    @property
    def size(self) -> int:
        return sum(stamp.size for stamp in self.pages.values())
