"""The question log: JSON lines, in a file and the one before it. This is a stored format."""

import logging
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from fanlight.capabilities import inject
from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import one_line
from ..search.ranking import Ranking
from ..settings import DocsSettings
from ..text.english import is_everyday

log = logging.getLogger("fanlight.content")

VERSION = 1
FILE_BYTES = 8 * 1024 * 1024
_QUESTION_CHARS, _TOPIC_WORDS, _LOCK_SECONDS = 300, 2, 1
_LONGEST_LINE = 64 * 1024
_VERSIONED = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{.*?"version":\s*(\d{1,9})')
_ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]++@[A-Za-z][\w-]*+(?:\.[\w-]++)+|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w:])(?=[a-fA-F:]{0,30}\d)(?:[\da-fA-F]{0,4}:){3,7}[\da-fA-F]{1,4}\b"
)


class Entry(BaseModel):
    """One question. Nothing in it tells who asked."""

    version: int = VERSION
    time: str
    capability: str
    question: str
    """Without its story and pasted output."""
    outcome: Literal["answered", "incomplete", "declined"]
    missing: list[str]
    topic: list[str]
    nearest: str | None
    """A page's route."""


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

    def record(self, capability: str, results: Ranking) -> None:
        if not (self.is_kept and results.query.terms):
            return
        line = _entry(capability, results).model_dump_json().encode() + b"\n"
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


def read_entries(file: Path) -> Iterator[Entry | None]:
    """Yield each entry of a log, and None for a damaged line such as a full disk leaves."""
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


def _entry(capability: str, results: Ranking) -> Entry:
    query = results.query
    said = " ".join(part.text for part in query.parts if part.role in ("earlier", "question"))
    private = " ".join(_ADDRESS.findall(" ".join(part.text for part in query.parts))).lower()
    hidden = set(re.findall(r"[^\W_]+", private))
    missing = [word for word in results.missing if word.lower() not in hidden]
    terms = sorted(query.asked, key=lambda term: (is_everyday(term.stems[0]), -term.worth))
    words = [term.word for term in terms if term.word not in hidden and not term.word.isdigit()]
    return Entry(
        time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%MZ"),
        capability=capability,
        question=one_line(_ADDRESS.sub("[address]", said), _QUESTION_CHARS),
        outcome="declined"
        if results.confidence == "none"
        else "incomplete"
        if missing
        else "answered",
        missing=missing,
        topic=missing or words[:_TOPIC_WORDS],
        nearest=results.hits[0].page.route_path if results.hits else None,
    )
