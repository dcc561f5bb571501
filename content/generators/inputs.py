"""All that the generators' rules depend on besides paths: settings, front matter and the time."""

import math
import os
import re
import time
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fanlight.capabilities.errors import SetupError

from ..formats.configs import read_config
from ..formats.markdown.front_keys import FrontMatter
from ..formats.markdown.front_matter import split_front_matter
from ..formats.markdown.syntax import is_markdown
from ..problems import Problem
from ..sources.folder import Folder
from ..sources.listing import Stamp
from ..text.decoding import Unreadable, decode

_MOST_BYTES = 10 * 1024 * 1024
_NO_FRONT_MATTER = FrontMatter()


class Seen(NamedTuple):
    """What the rules have looked at, by paths from the docs folder."""

    stamps: dict[str, Stamp | None]
    names: list[tuple[str, str, int, list[str]]]
    """Each has a folder, a pattern, its flags, and the names that it matched."""
    next_change: float
    """The time at which a page is next published or expires."""


class Inputs:
    """Gives what a rule asks for, and remembers it so as to tell when the answer is out of date.

    Files have absolute paths. They may lie above the docs folder, but not outside its project.
    """

    def __init__(self, folder: Folder) -> None:
        self.docs = folder.root.as_posix()
        self.fronts: dict[str, FrontMatter] = {}
        """The front matter of the pages that have been read."""
        self.warnings: list[Problem] = []
        self._folder = folder
        self._stamps: dict[str, Stamp | None] = {}
        self._texts: dict[str, str | None] = {}
        self._names: dict[tuple[str, re.Pattern[str]], list[str]] = {}
        self._now, self._next_change = time.time(), math.inf

    def seen(self) -> Seen:
        stamps = {self.relative(file): stamp for file, stamp in self._stamps.items()}
        names = [(self.relative(f), p.pattern, p.flags, n) for (f, p), n in self._names.items()]
        return Seen(stamps, names, self._next_change)

    def still_gives(self, seen: Seen) -> bool:
        """Return whether all that the rules looked at is as it was."""
        stamps = (self._stamp(self._absolute(path)) == was for path, was in seen.stamps.items())
        names = (
            self._list(self._absolute(folder), re.compile(pattern, flags)) == were
            for folder, pattern, flags, were in seen.names
        )
        return time.time() < seen.next_change and all(stamps) and all(names)

    def text(self, file: str | None) -> str | None:
        """Return a file's text, or None if there is no such file."""
        if not file:
            return None
        if file not in self._texts:
            stamp = self._stamps[file] = self._stamp(file)
            try:
                if stamp and stamp.size > _MOST_BYTES:
                    raise Unreadable("it is too large")
                self._texts[file] = stamp and decode(Path(file).read_bytes())
            except (OSError, Unreadable) as error:
                raise undecided(f"{file} cannot be read ({error})") from None
        return self._texts[file]

    def first(self, folder: str, names: tuple[str, ...]) -> str | None:
        """Return the first of these files that a folder holds."""
        files = (f"{folder}/{name}" for name in names)
        return next((file for file in files if self.text(file) is not None), None)

    def settings(self, file: str | None, *withholding: str) -> dict[str, Any]:
        """Return a file's settings. It may be broken only if it has none of `withholding`."""
        text = self.text(file)
        if not file or not text:
            return {}
        try:
            data = read_config(self.relative(file), text)
        except ValueError as error:
            if any(key.lower() in text.lower() for key in withholding):
                raise undecided(str(error)) from None
            self.warnings.append(Problem(self.relative(file), None, f"not used: {error}"))
            return {}
        return data if isinstance(data, dict) else {}

    def names(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        """Return the names in a folder that a pattern matches."""
        names = self._list(folder, pattern)
        if not self.is_in_docs(folder):  # The docs folder's own listing is watched already.
            self._names[folder, pattern] = names
        return names

    def front(self, file: str) -> FrontMatter:
        """Return a page's front matter, even if the page is not served."""
        if file not in self.fronts and is_markdown(file):
            try:
                self.fronts[file] = split_front_matter(self.text(file) or "")[0]
            except SetupError:
                fault = "it cannot be read"
                self.fronts[file] = FrontMatter(fault=fault, fields={"cascade": ""})
        return self.fronts.get(file, _NO_FRONT_MATTER)

    def has_passed(self, moment: datetime) -> bool:
        if moment.timestamp() > self._now:
            self._next_change = min(self._next_change, moment.timestamp())
            return False
        return True

    def is_in_docs(self, file: str) -> bool:
        return f"{file}/".startswith(self.docs.rstrip("/") + "/")

    def relative(self, file: str) -> str:
        """Return a file's path from the docs folder."""
        return os.path.relpath(file, self.docs).replace(os.sep, "/")

    def _absolute(self, path: str) -> str:
        return os.path.normpath(f"{self.docs}/{path}")

    def _stamp(self, file: str) -> Stamp | None:
        is_there = os.path.isfile(file) and self._folder.is_in_bounds(file)  # noqa: PTH113
        try:
            return Stamp.of(Path(file)) if is_there else None
        except OSError:
            return None

    def _list(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        try:
            names = os.listdir(folder) if self._folder.is_in_bounds(folder) else []  # noqa: PTH208
        except OSError:
            return []
        return sorted(filter(pattern.fullmatch, names))


def undecided(cause: object, folder: str = "") -> SetupError:
    where = f" in {folder}" if folder else ""
    return SetupError(f"Cannot tell which pages are published{where}: {cause}.")
