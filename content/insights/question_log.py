"""The question log: JSON lines, in a file and the one before it. This is a stored format."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, PlainSerializer, ValidationError

from fanlight.capabilities import inject
from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import one_line
from ..search.questions import question_in
from ..search.ranking import Ranking
from ..settings import DocsSettings
from ..store.snapshot import Snapshot
from ..text.addresses import ADDRESS, masked
from ..text.english import is_everyday

log = logging.getLogger("fanlight.content")

VERSION = 1
FILE_BYTES = 8 * 1024 * 1024
QUESTION_CHARS = 300
_TOPIC_WORDS, _LOCK_SECONDS = 2, 1
_LONGEST_LINE = 64 * 1024
_VERSIONED = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{.*?"version":\s*(\d{1,9})')

Outcome: TypeAlias = Literal["answered", "incomplete", "declined"]
_Minute: TypeAlias = Annotated[AwareDatetime, PlainSerializer("{:%Y-%m-%dT%H:%MZ}".format)]


class Entry(BaseModel):
    """One question. Nothing in it tells who asked."""

    version: int = VERSION
    time: _Minute
    capability: str
    question: str
    """Without its story and pasted output."""
    outcome: Outcome
    missing: list[str]
    topic: list[str]
    nearest: str | None
    """A page's route."""
    scopes: tuple[str, ...] = ()
    """Those that it takes to see the sources that it may be about."""


_held: ContextVar[list[Entry] | None] = ContextVar("held", default=None)


@contextmanager
def held_entries() -> Iterator[list[Entry]]:
    """Gather the entries of the calls within, in place of logging them."""
    entries: list[Entry] = []
    token = _held.set(entries)
    try:
        yield entries
    finally:
        _held.reset(token)


class QuestionLog:
    """Appends questions to a file that processes share. A failed write never fails a call."""

    def __init__(self, settings: DocsSettings = inject()) -> None:
        path, self._is_failing = settings.question_log, False
        self.is_kept = path is not None
        if path is None:
            return
        self._path = path.expanduser().absolute()
        try:
            with self._locked():
                for file in files_of(self._path):
                    with file.open("rb") as stream:
                        _check(file, stream.readline(_LONGEST_LINE))
                self._append(b"")
        except OSError as error:
            raise SetupError(
                f"Cannot write the question log {path}: {error.strerror or error}."
            ) from error

    def entries(self) -> list[Entry]:
        is_there = self.is_kept and files_of(self._path)  # Someone may have deleted it.
        return [entry for entry in read_log(self._path) if entry] if is_there else []

    def record(
        self, capability: str, snapshot: Snapshot, results: Ranking, outcome: Outcome | None = None
    ) -> None:
        """Log a question. With no `outcome`, the ranking's confidence decides it."""
        if self.is_kept and results.query.terms:
            outcome = outcome or ("declined" if results.confidence == "none" else "answered")
            self.add(_entry(capability, snapshot, results, outcome))

    def add(self, entry: Entry) -> None:
        if (held := _held.get()) is not None:
            held.append(entry)
            return
        line = entry.model_dump_json(exclude=None if entry.scopes else {"scopes"}).encode() + b"\n"
        try:
            with self._locked():
                if self._append(line) >= FILE_BYTES:
                    self._path.replace(_older(self._path))
                    self._append(b"")
            self._is_failing = False
        except OSError as error:
            if not self._is_failing:
                log.warning("Questions are not being logged: %s", error)
            self._is_failing = True

    def _locked(self) -> FileLock:
        return FileLock(f"{self._path}.lock", timeout=_LOCK_SECONDS)

    def _append(self, line: bytes) -> int:
        """Give the file's new size."""
        with open(
            self._path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.seek(max(file.tell() - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")  # A line that was cut short must not spoil this one.
            file.write(line)
            return file.tell()


def files_of(path: Path) -> list[Path]:
    return [file for file in (_older(path), path) if file.exists()]


def read_log(path: Path) -> list[Entry | None]:
    """Return each entry, and None for a damaged line such as a full disk leaves."""
    return [entry for file in files_of(path) or [path] for entry in _read_file(file)]


def _read_file(file: Path) -> Iterator[Entry | None]:
    with file.open("rb") as stream:
        for number, line in enumerate(filter(bytes.strip, stream)):
            if number == 0 or _VERSIONED.match(line):
                _check(file, line)
            try:
                yield Entry.model_validate_json(line.decode("utf-8-sig", "replace"))
            except ValidationError:
                yield None


def _older(path: Path) -> Path:
    return path.with_name(f"{path.name}.1")


def _check(file: Path, line: bytes) -> None:
    found = _VERSIONED.match(line)
    if line.strip() and not found:
        raise SetupError(f"{file} is not a question log.")
    if found and int(found[1]) > VERSION:
        raise SetupError(f"{file} is a question log of version {int(found[1])}. Upgrade Fanlight.")


def _entry(capability: str, snapshot: Snapshot, results: Ranking, outcome: Outcome) -> Entry:
    query, nearest = results.query, results.hits[0].page if results.hits else None
    private = " ".join(ADDRESS.findall(" ".join(part.text for part in query.parts))).lower()
    hidden = set(re.findall(r"[^\W_]+", private))
    missing = [word for word in results.missing if word.lower() not in hidden]
    terms = sorted(query.asked, key=lambda term: (is_everyday(term.stems[0]), -term.worth))
    words = [term.word for term in terms if term.word not in hidden and not term.word.isdigit()]
    return Entry(
        time=datetime.now(UTC),
        capability=capability,
        question=one_line(masked(question_in(query.parts)), QUESTION_CHARS),
        outcome="incomplete" if missing and outcome == "answered" else outcome,
        missing=missing,
        topic=missing or words[:_TOPIC_WORDS],
        nearest=nearest.route_path if nearest else None,
        scopes=snapshot.scopes_for(nearest),
    )
