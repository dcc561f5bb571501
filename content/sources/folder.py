"""A folder on disk as a source of docs: which of its files may be served, and their text."""

import copy
import errno
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Self

from fanlight.capabilities.errors import SetupError

from ..formats import reader_for
from ..settings import DocsSettings
from .decoding import Unreadable, decode
from .source import Blocked, Listing, Problem, Stamp

_PRIVATE_NAMES = frozenset({"node_modules", "_drafts"})
_BAD_ROOTS = {FileNotFoundError: "does not exist", NotADirectoryError: "is a file, not a folder"}
_MOST_MARKS = 1000
_LONG_RUN = re.compile(rf"(?<![^\w\x00-\u02ff])[^\w\x00-\u02ff]{{{_MOST_MARKS},}}")


class Folder:
    """The `Source` for a folder. Nothing outside it, private or excluded can be read through it."""

    def __init__(self, settings: DocsSettings) -> None:
        assert settings.docs is not None
        self.root = settings.docs.expanduser().absolute()
        self.max_file_bytes = settings.max_file_bytes
        self._is_excluded = _matcher(settings.exclude)

    def pinned(self) -> Self:
        """The folder that the root leads to now, wherever a link to it points later."""
        pinned = copy.copy(self)
        pinned.root = Path(os.path.realpath(self.root))
        return pinned

    def scan(self) -> Listing:
        listing = Listing()
        try:
            self._list(os.path.realpath(self.root), "", listing, follow_links=True)
        except OSError as error:
            reason = _BAD_ROOTS.get(type(error), f"cannot be read: {error.strerror}")
            raise SetupError(f"The docs folder {self.root} {reason}.") from error
        if not listing.pages:
            raise SetupError(f"The docs folder {self.root} holds no .md or .mdx files.")
        return listing

    def locate(self, path: str) -> Path | None:
        real = self._servable(path)
        return real if real and os.path.isfile(real) else None  # noqa: PTH113 (never raises)

    def stamp(self, path: str) -> Stamp | None:
        real = self.locate(path)
        try:
            return _stamp(real) if real else None
        except OSError:
            return None

    def read(self, path: str, seen: Stamp) -> str:
        real = self._servable(path)
        if real is None:
            raise Unreadable("it is not a file in the folder")
        with real.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_ino != seen.inode:
                raise OSError(errno.ESTALE, "Another file has taken its place")
            if (size := status.st_size) > self.max_file_bytes:
                raise Unreadable(f"its {size:,} bytes exceed the {self.max_file_bytes:,} limit")
            return _composed(decode(file.read(size)))

    def _list(self, directory: str, prefix: str, listing: Listing, *, follow_links: bool) -> None:
        with os.scandir(directory) as scan:
            entries = [entry for entry in scan if not _is_private(entry.name)]
        for entry in entries:
            path = prefix + entry.name
            try:
                self._add(entry, path, listing, follow_links=follow_links)
            except OSError as error:
                listing.blocked.append(Blocked.by(error, path))

    def _add(
        self, entry: os.DirEntry[str], path: str, listing: Listing, *, follow_links: bool
    ) -> None:
        problems = listing.problems
        if not entry.name.isprintable() and _has_unsafe_character(entry.name):
            problems.append(Problem(ascii(path), None, "skipped: its name is not clean UTF-8"))
        elif entry.is_symlink() and not self._may_follow(path):
            if reader_for(path) and not self._is_excluded(path):
                problems.append(Problem(path, None, "skipped: it links to no servable file"))
        elif entry.is_file() and not self._is_excluded(path):
            if reader_for(path):
                listing.pages[path] = _stamp(entry)
            else:
                listing.others.add(path)
        elif entry.is_dir() and not self._is_excluded(path + "/"):
            # Links are followed one level deep, so that no set of them can make a loop.
            if not entry.is_symlink():
                self._list(entry.path, path + "/", listing, follow_links=follow_links)
            elif follow_links:
                self._list(os.path.realpath(entry), path + "/", listing, follow_links=False)

    def _servable(self, path: str) -> Path | None:
        real = self._inside(path)
        # A link called `notes.txt` must not hand out a draft as a plain file.
        return None if real and reader_for(real.name) and not reader_for(path) else real

    def _may_follow(self, link: str) -> bool:
        target = self._inside(link)
        if target is None or not os.path.exists(target):  # noqa: PTH110 (never raises)
            return False
        return not (self.root / link).parent.resolve().is_relative_to(target)

    def _inside(self, path: str) -> Path | None:
        if "\0" in path or not self._allows(path):
            return None
        root = os.path.realpath(self.root).rstrip(os.sep) + os.sep
        real = os.path.realpath(root + path)
        if not real.startswith(root) or not self._allows(real[len(root) :].replace(os.sep, "/")):
            return None
        return Path(real)

    def _allows(self, path: str) -> bool:
        return not any(map(_is_private, path.split("/"))) and not self._is_excluded(path)


def _composed(text: str) -> str:
    # Normalising sorts each run of combining marks, in quadratic time.
    for run in () if text.isascii() else _LONG_RUN.findall(text):
        if sum(map(bool, map(unicodedata.combining, run))) > _MOST_MARKS:
            raise Unreadable(f"it stacks over {_MOST_MARKS:,} combining marks")
    return unicodedata.normalize("NFC", text)


def _is_private(name: str) -> bool:
    return name.startswith(".") or name.lower() in _PRIVATE_NAMES


def _has_unsafe_character(name: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in name)


def _stamp(file: os.PathLike[str]) -> Stamp:
    status = os.stat(file)  # noqa: PTH116 (a listing's own `stat` has no inode on Windows)
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise SetupError(f"An exclude pattern is not valid: {error}") from error
    return spec.match_file
