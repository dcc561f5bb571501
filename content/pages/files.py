"""Read the files of a docs folder into documents, and note what each one drew on."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..attempts import Attempt
from ..formats import format_of
from ..formats.marks import Origin
from ..formats.reading import Malformed, NoPage, Reading
from ..problems import Problem
from ..sources.decoding import Unreadable
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing, Stamp
from .documents import Document, parse

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ParsedFile:
    """The outcome of reading one file. A draft or an unreadable file has no document."""

    stamp: Stamp
    document: Document | None = None
    problems: tuple[Problem, ...] = ()
    omissions: tuple[Problem, ...] = ()
    """What is left out although nothing is broken."""
    needs: dict[str, Stamp | None] = field(default_factory=dict)
    """The other files that it looked for, and how each stood."""
    blocked: tuple[Blocked, ...] = ()
    """The file itself, or those that it includes."""


class Look:
    """One look at a folder. It asks the system about each file once, and parses each once."""

    def __init__(self, folder: Folder, listing: Listing) -> None:
        self.folder, self.listing = folder, listing
        self.parsed: dict[tuple[str, object], Any] = {}
        self._stamps: dict[str, Stamp | None] = dict(listing.configs)

    def stamp(self, path: str) -> Stamp | None:
        if path not in self._stamps:
            self._stamps[path] = self.listing.pages.get(path) or self.folder.stamp(path)
        return self._stamps[path]

    def is_current(self, file: ParsedFile) -> bool:
        """Whether the files that it drew on are as they were, and what was blocked still is."""
        return all(self.stamp(path) == seen for path, seen in file.needs.items()) and all(
            self._is_blocked(path, file.needs.get(path) or file.stamp) for path, _ in file.blocked
        )

    def unread(self, known: Mapping[str, ParsedFile]) -> list[str]:
        """The listed files, apart from those that are known and have not changed."""
        return sorted(
            path
            for path, stamp in self.listing.pages.items()
            if not (file := known.get(path))
            or file.stamp != stamp
            or ((file.needs or file.blocked) and not self.is_current(file))
        )

    def has_one_version_of(self, files: Mapping[str, ParsedFile]) -> bool:
        """Whether no file has gone or been replaced since it was read. An edit is neither."""
        pages = self.listing.pages
        read = [(path, f.stamp) for path, f in files.items() if f.stamp != pages.get(path)]
        included = [need for f in files.values() if f.needs for need in f.needs.items()]
        stamps = ((seen, self.stamp(path)) for path, seen in [*read, *included])
        return all((seen and seen.inode) == (now and now.inode) for seen, now in stamps)

    def read(self, path: str) -> ParsedFile:
        stamp = self.listing.pages[path]
        try:
            text = self.folder.read(path, stamp)
        except Unreadable as error:
            return skipped(path, stamp, error)
        except OSError as error:
            return ParsedFile(stamp, blocked=(Blocked.by(error, path),))
        others = _OtherFiles(self)
        with Attempt() as parsing:
            room = self.folder.max_file_bytes - len(text) * (not path.lower().endswith(".ipynb"))
            parsed = _parse(stamp, text, Reading(path, others, room))
        if parsing.error:
            parsed = skipped(path, stamp, f"it cannot be parsed ({parsing.error})")
        return replace(parsed, needs=others.needs, blocked=tuple(others.blocked))

    def _is_blocked(self, path: str, seen: Stamp) -> bool:
        try:
            with suppress(Unreadable):
                self.folder.read(path, seen, is_config=path in self.listing.configs)
        except OSError:
            return True
        return False


def skipped(path: str, stamp: Stamp, reason: object) -> ParsedFile:
    return ParsedFile(stamp, problems=(Problem(path, None, f"skipped: {reason}"),))


def _parse(stamp: Stamp, source: str, reading: Reading) -> ParsedFile:
    path, kind = reading.path, format_of(reading.path)
    assert kind
    try:
        text, front, header = kind.read(source, reading)
    except Malformed as error:
        return skipped(path, stamp, error)
    except NoPage as reason:
        return ParsedFile(stamp, omissions=(Problem(path, None, f"skipped: {reason}"),))
    faults = [Problem(path, 1, f"broken front matter: {front.fault}")] if front.fault else []
    if front.draft:
        return ParsedFile(stamp, None, tuple(faults), (Problem(path, None, "skipped: a draft"),))
    document = parse(path, front, header, reading.marks.remove(text))
    if not document.origins:  # It has no text, but its front matter may have links.
        document = replace(document, origins=(Origin(0, path, 1),))
    omissions = tuple(dict.fromkeys(reading.omissions))
    return ParsedFile(stamp, document, (*faults, *reading.faults), omissions)


class _OtherFiles:
    """The `Files` of one page. It notes how each of them stood."""

    def __init__(self, look: Look) -> None:
        self.needs: dict[str, Stamp | None] = {}
        self.blocked: list[Blocked] = []
        self._look, self._folder = look, look.folder

    @property
    def project(self) -> str | None:
        return self._folder.project

    def load(self, path: str, *, is_config: bool = False) -> str | None:
        stamp = self.needs.setdefault(path, self._look.stamp(path))
        try:
            return self._folder.read(path, stamp, is_config=is_config) if stamp else None
        except Unreadable:
            return None
        except OSError as error:
            self.blocked.append(Blocked.by(error, path))
            return None

    def parse(
        self, path: str, parser: Callable[[str, str], T], *, is_config: bool = False
    ) -> T | None:
        self.needs.setdefault(path, self._look.stamp(path))
        shared, key = self._look.parsed, (path, parser)
        if key not in shared and (text := self.load(path, is_config=is_config)) is not None:
            shared[key] = parser(path, text)
        result: T | None = shared.get(key)
        return result

    def config(self, path: str, parser: Callable[[str, str], T]) -> T | None:
        # Settings that cannot be parsed are reported once for the folder, not for each page.
        with suppress(ValueError):
            return self.parse(path, parser, is_config=True)
        return None

    def find(self, name: str) -> Sequence[str]:
        return self._folder.find(name)

    def entries(self, folder: str) -> Sequence[str]:
        return self._folder.entries(folder)

    def lies_outside(self, path: str) -> bool:
        return self._folder.lies_outside(path)
