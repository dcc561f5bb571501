"""The one door to the disk: which files may be served, and their text."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from .markdown.decoding import Unreadable, decode
from .markdown.syntax import is_markdown
from .options import ContentError, ContentOptions

Stamp: TypeAlias = tuple[int, int, int]
"""A file's modification time and change time in nanoseconds, and its size."""

_PRIVATE_NAMES = frozenset({"node_modules", "_drafts"})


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

    markdown: dict[str, Stamp] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


class Folder:
    def __init__(self, options: ContentOptions) -> None:
        self.root = Path(options.root).expanduser().absolute()
        self.max_file_bytes = options.max_file_bytes
        self._is_excluded = _matcher(options.exclude)

    def scan(self) -> Listing:
        if not self.root.is_dir():
            reason = "is a file, not a folder" if self.root.exists() else "does not exist"
            raise ContentError(f"The docs folder {self.root} {reason}.")
        listing = Listing()
        for path, entry in self._walk(str(self.root), "", listing.problems, follow_links=True):
            if not is_markdown(path):
                listing.others.add(path)
            elif stamp := _stamp(entry):
                listing.markdown[path] = stamp
        if not listing.markdown:
            raise ContentError(f"The docs folder {self.root} holds no .md or .mdx files.")
        return listing

    def locate(self, path: str) -> Path | None:
        """The real file behind a path in the folder, unless it must not be served."""
        real = self._inside(path)
        # A link called `notes.txt` must not hand out a draft as a plain file.
        if real is None or (is_markdown(real.name) and not is_markdown(path)):
            return None
        return real if os.path.isfile(real) else None  # noqa: PTH113 (never raises)

    def stamp(self, path: str) -> Stamp | None:
        real = self.locate(path)
        return _stamp(real) if real else None

    def read(self, path: str) -> str:
        real = self.locate(path)
        if real is None:
            raise Unreadable("it is not a file in the folder")
        try:
            with real.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                if size > self.max_file_bytes:
                    raise Unreadable(f"its {size:,} bytes exceed the {self.max_file_bytes:,} limit")
                return unicodedata.normalize("NFC", decode(file.read(size)))
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from error

    def _walk(
        self, directory: str, prefix: str, problems: list[Problem], *, follow_links: bool
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            with os.scandir(directory) as scan:
                entries = list(scan)
        except OSError as error:
            problems.append(Problem(prefix or ".", None, f"skipped: {error.strerror}"))
            return
        for entry in entries:
            path = prefix + entry.name
            if _is_private(entry.name):
                continue
            if not entry.name.isprintable() and _has_unsafe_character(entry.name):
                problems.append(Problem(ascii(path), None, "skipped: its name is not clean UTF-8"))
            elif entry.is_symlink() and not self._may_follow(path):
                if is_markdown(path) and not self._is_excluded(path):
                    problems.append(Problem(path, None, "skipped: it links to no servable file"))
            elif entry.is_file():
                if not self._is_excluded(path):
                    yield path, entry
            elif entry.is_dir() and not self._is_excluded(path + "/"):
                # Links are followed one level deep, so that no set of them can make a loop.
                if not entry.is_symlink():
                    yield from self._walk(
                        entry.path, path + "/", problems, follow_links=follow_links
                    )
                elif follow_links:
                    yield from self._walk(entry.path, path + "/", problems, follow_links=False)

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


def _is_private(name: str) -> bool:
    return name.startswith(".") or name.lower() in _PRIVATE_NAMES


def _has_unsafe_character(name: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in name)


def _stamp(file: Path | os.DirEntry[str]) -> Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise ContentError(f"An exclude pattern is not valid: {error}") from error
    return spec.match_file
