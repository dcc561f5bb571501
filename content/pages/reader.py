"""Read one file of a source into a document, and note the other files that it drew on."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from ..formats import ReadAs, format_named, format_of
from ..formats.markdown.front_matter import split_front_matter
from ..formats.markdown.syntax import is_markdown
from ..formats.marks import Origin
from ..formats.reading import Malformed, NoPage, Reading
from ..problems import Attempt, Problem
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing, Stamp
from ..text.decoding import Unreadable, composed, decode, decoded
from .documents import Document, Metadata, metadata_of, parse
from .named_files import named_files

T = TypeVar("T")


class Version(NamedTuple):
    """One state of a file. While the stamp holds, the file need not be read to know its digest."""

    stamp: Stamp
    digest: bytes


class ParsedFile(msgspec.Struct, array_like=True, gc=False):
    """The outcome of reading one file. A file that gives no page has no metadata."""

    inputs: dict[str, Version | None] = {}
    """The file itself, and each that it looked for, with None for one that was not there."""
    refused: tuple[str, ...] = ()
    """The inputs that it was not allowed to include."""
    generator: str | None = None
    read_as: ReadAs | None = None
    metadata: Metadata | None = None
    parts: tuple[str, ...] = ()
    """The paths of the further pages that the file gives."""
    whole: str | None = None
    """For one of those, the path of its file. It has no inputs of its own."""
    named: tuple[str, ...] = ()
    """The paths that it may mean as OpenAPI documents, or as pictures that no listing has."""
    completed: tuple[bytes, Metadata] | None = None
    """If it refers to other pages: a digest of the links to them, and the document with those."""
    problems: tuple[Problem, ...] = ()
    omissions: tuple[Problem, ...] = ()
    """What is left out although nothing is broken."""
    warnings: tuple[Problem, ...] = ()
    """The encodings that had to be guessed."""
    withheld: tuple[Problem, ...] = ()
    """The passages that are not published."""
    blocked: tuple[Blocked, ...] = ()
    """The inputs that the system would not read."""
    has_crashed: bool = False
    """Whether a parser failed on it. That may be the machine's fault, so each start tries again."""

    @property
    def served(self) -> Metadata | None:
        return self.completed[1] if self.completed else self.metadata


Outcome: TypeAlias = tuple[str, ParsedFile, bytes]
"""A page's path, what reading it gave, and its encoded document if it has one."""


class ReadingRules(NamedTuple):
    """What a reader must know of the folder's site generators."""

    generators: Mapping[str, str | None]
    """Their names, by the start of their files' paths, the longest first."""
    barred: frozenset[str] = frozenset()
    """The files that no page may include."""
    read_as: Mapping[str, ReadAs] = {}

    def generator(self, path: str) -> str | None:
        return next(
            (name for start, name in self.generators.items() if path.startswith(start)), None
        )


class Reader:
    """Reads the files of one listing. A file that several pages draw on is parsed once."""

    def __init__(self, folder: Folder, listing: Listing, rules: ReadingRules) -> None:
        self.folder, self.listing, self.rules = folder, listing, rules
        self.parsed: dict[tuple[str, object], tuple[Version | None, Any]] = {}
        self._stamps: dict[str, Stamp | None] = dict(listing.configs)

    def read(self, path: str) -> list[Outcome]:
        """Return what a file gives: its own page, and then any others."""
        files, read_as = _PageFiles(self), self.rules.read_as.get(path)
        outcomes = [(path, file := ParsedFile(), b"")]
        is_guess = read_as is not None and read_as.is_guess
        with Attempt() as attempt:
            try:
                outcomes = self._parse(path, files.read(path), files)
            except (Unreadable, Malformed) as error:
                skipped = (Problem(path, None, f"skipped: {error}"),)
                is_fault = isinstance(error, Malformed) or not is_guess
                file.problems, file.omissions = (skipped, ()) if is_fault else ((), skipped)
            except NoPage as reason:
                file.omissions = () if is_guess else (Problem(path, None, f"skipped: {reason}"),)
            except OSError as error:
                files.blocked.append(Blocked.by(error, path))
            msgspec.msgpack.encode(outcomes[0][1])  # It fails on half a surrogate pair.
        if attempt.error:
            problem = Problem(path, None, f"skipped: it cannot be parsed ({attempt.error})")
            outcomes = [(path, ParsedFile(problems=(problem,), has_crashed=True), b"")]
        file = outcomes[0][1]
        file.inputs, file.refused = files.inputs, tuple(filter(self.is_barred, files.inputs))
        file.blocked, file.warnings = tuple(files.blocked), tuple(files.warnings)
        file.generator, file.read_as = self.rules.generator(path), read_as
        return outcomes

    def is_current(self, path: str, file: ParsedFile) -> bool:
        """Return whether a file would be read as it was, and bring its stamps up to date."""
        rules = self.rules.generator(path), self.rules.read_as.get(path)
        if file.blocked or not file.inputs or (file.generator, file.read_as) != rules:
            return False
        for name, seen in file.inputs.items():
            if (stamp := self.stamp(name)) != (seen and seen.stamp):
                if not (stamp and seen and self.digest(name, stamp) == seen.digest):
                    return False
                file.inputs[name] = Version(stamp, seen.digest)
        return len(file.inputs) == 1 or file.refused == tuple(filter(self.is_barred, file.inputs))

    def download(self, path: str) -> bytes | None:
        """Return a page's file without what it withholds, or None if that cannot be done."""
        kind, files = format_of(path), _PageFiles(self)
        with Attempt():
            if kind and kind.publish:
                text = decode(data := files.read(path))
                shown = kind.publish(text, self._reading(path, files, self.folder.max_file_bytes))
                return data if shown == text else shown.encode()
        return None

    def stamp(self, path: str) -> Stamp | None:
        if path not in self._stamps:
            self._stamps[path] = self.listing.pages.get(path) or self.folder.stamp(path)
        return self._stamps[path]

    def digest(self, path: str, stamp: Stamp) -> bytes | None:
        """Return the digest of a file's bytes, or None if they cannot be read."""
        try:
            return _digest(self.folder.read(path, stamp, is_config=path in self.listing.configs))
        except (Unreadable, OSError):
            return None

    def is_barred(self, path: str) -> bool:
        barred = self.rules.barred
        if not barred or not self.stamp(path):
            return False
        return path in barred or self.folder.real_path(path) in barred

    def _parse(self, path: str, data: bytes, files: "_PageFiles") -> list[Outcome]:
        read_as = self.rules.read_as.get(path)
        kind = format_named(read_as.format) if read_as else format_of(path)
        assert kind
        # Most of a notebook or a PDF is pictures, which take up no room in its page.
        room = self.folder.max_file_bytes - (0 if kind.name in ("ipynb", "pdf") else len(data))
        reading = self._reading(path, files, room)
        text, front, header, parts = kind.read(data, reading)
        document = parse(path, front, header, reading.marks.remove(text))
        if not document.origins:  # It has no text, but its front matter may have links.
            document = replace(document, origins=(Origin(0, path, 1),))
        outcomes = [_outcome(document)]
        for part in parts:
            unmarked = reading.marks.remove(part.text)
            outcomes.append(_outcome(parse(f"{path}/{part.name}", part.front, "", unmarked), path))
        faults = [Problem(path, 1, f"broken front matter: {front.fault}")] if front.fault else []
        file = outcomes[0][1]
        file.parts = tuple(name for name, *_ in outcomes[1:])
        file.named = named_files(document, with_images=bool(self.folder.only))
        file.problems, file.withheld = (*faults, *reading.faults), tuple(reading.withheld)
        file.omissions = tuple(dict.fromkeys(reading.omissions))
        return outcomes

    def _reading(self, path: str, files: "_PageFiles", room: int) -> Reading:
        generator, drafts = self.rules.generator(path), self.folder.settings.drafts
        operations = read_as.operations if (read_as := self.rules.read_as.get(path)) else ()
        return Reading(path, files, room, generator=generator, drafts=drafts, operations=operations)


class _PageFiles:
    """The `Files` that one page may draw on. It notes the version of each that is asked for."""

    def __init__(self, reader: Reader) -> None:
        self.inputs: dict[str, Version | None] = {}
        self.blocked: list[Blocked] = []
        self.warnings: list[Problem] = []
        self._reader, self._folder = reader, reader.folder

    @property
    def project(self) -> str | None:
        return self._folder.project

    def read(self, path: str, *, is_config: bool = False) -> bytes:
        if not (stamp := self._note(path)):
            raise Unreadable("it is not a file in the folder")
        data = self._folder.read(path, stamp, is_config=is_config)
        self.inputs[path] = Version(stamp, _digest(data))
        return data

    def decode(self, path: str, data: bytes) -> str:
        text, guess = decoded(data)
        if guess:
            message = f"not valid Unicode, so read as {guess}; to be sure, save it as UTF-8"
            self.warnings.append(Problem(path, None, message))
        return composed(text)

    def load(self, path: str, *, is_config: bool = False) -> str | None:
        if not self._note(path) or (not is_config and self._reader.is_barred(path)):
            return None
        try:
            text = self.decode(path, self.read(path, is_config=is_config))
        except Unreadable:
            return None
        except OSError as error:
            self.blocked.append(Blocked.by(error, path))
            return None
        # The folder's own drafts are barred already, but those of the project have not been read.
        may_be_draft = is_markdown(path) and not self._folder.settings.drafts
        return None if may_be_draft and split_front_matter(text)[0].draft else text

    def parse(
        self, path: str, parser: Callable[[str, str], T], *, is_config: bool = False
    ) -> T | None:
        shared, key = self._reader.parsed, (path, parser)
        if key not in shared:
            if (text := self.load(path, is_config=is_config)) is None:
                return None
            shared[key] = self.inputs[path], parser(path, text)
        result: T
        self.inputs[path], result = shared[key]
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

    def _note(self, path: str) -> Stamp | None:
        """Record that the page depends on a file, even if it is missing or cannot be read."""
        stamp = self._reader.stamp(path)
        self.inputs.setdefault(path, stamp and Version(stamp, b""))
        return stamp


def _outcome(document: Document, whole: str | None = None) -> Outcome:
    file = ParsedFile(metadata=metadata_of(document), whole=whole)
    return document.path, file, msgspec.msgpack.encode(document)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
