"""An index in a folder. `index.json` names a folder beside it, which holds the newest build."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from fanlight.capabilities.errors import SetupError

from ..pages.page import Location, Page
from ..pages.records import EMPTY, Buffer
from ..progress import Progress
from ..search.retrievers.base import Searcher
from ..search.retrievers.embedded import TantivyRetriever
from ..store.directory import checksum_of
from ..store.documents import DocumentFile, map_file
from ..store.snapshot import SourceFacts
from ..store.stores import code_version
from .manifest import FORMAT, Blob, Manifest, check_format, digest_of
from .storage import Entries

_HEAD, _LOCK, _DATA = "index.json", "index.lock", "data"
_BUILD = re.compile(r"build-[0-9a-f]{16}")


class _Head(Struct):
    format: int
    build: str
    manifest: Manifest
    checksums: dict[str, int]
    """Of each file of the build, so that half of a copy is never served."""


class FolderStorage:
    """Only `draft` writes to the folder."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.label, self._path, self._progress = str(path), path.expanduser().absolute(), progress

    def newest(self) -> str:
        return self._head().build

    def open(self) -> "_Build":
        while True:
            head = self._head()
            try:
                return _Build(self._verified(head), head)
            except (OSError, ValueError) as error:
                if self.newest() == head.build:  # Or else a new build has just removed this one.
                    cause = f"is damaged, or only partly copied: {error}"
                    raise SetupError(f"The index in {self.label} {cause}") from None

    @contextmanager
    def draft(self, sources: Sequence[SourceFacts]) -> Iterator["_Draft"]:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            self._require_own()
            with self._progress.lock(self._path / _LOCK):
                self._remove_old()
                folder = self._path / f"build-{secrets.token_hex(8)}"
                folder.mkdir()
                try:
                    with (folder / _DATA).open("wb") as data:
                        yield _Draft(folder, data, self._reusable())
                finally:
                    self._remove_old()
        except OSError as error:
            raise SetupError(f"Cannot write the index to {self.label}: {error}") from None

    def close(self) -> None:
        pass

    def _head(self) -> _Head:
        try:
            encoded = (self._path / _HEAD).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            advice = f"Build one with `fanlight index DOCS --to {self.label}`."
            raise SetupError(f"There is no index in {self.label}. {advice}") from None
        except OSError as error:
            raise SetupError(f"Cannot read the index in {self.label}: {error.strerror}.") from None
        check_format(encoded, self.label)
        try:
            return msgspec.json.decode(encoded, type=_Head)
        except ValueError as error:
            raise SetupError(f"The index in {self.label} is damaged: {error}") from None

    def _verified(self, head: _Head) -> Path:
        folder = self._path / head.build
        for name, checksum in head.checksums.items():
            if checksum_of(folder / name) != checksum:
                raise ValueError(f"{head.build}/{name} is not as it was written")
        return folder

    def _reusable(self) -> Path | None:
        with suppress(SetupError, OSError, ValueError):
            if (head := self._head()).manifest.writer == code_version():
                return self._verified(head)
        return None

    def _require_own(self) -> None:
        """Refuse a folder of someone's own files, whose `index.json` would be lost."""
        names = {entry.name for entry in self._path.iterdir()}
        own = any(map(_BUILD.fullmatch, names)) or _LOCK in names
        if not own and (others := sorted(n for n in names - {"lost+found"} if n[0] != ".")):
            raise SetupError(
                f"{self.label} holds {others[0]}. Build an index in a folder of its own."
            )

    def _remove_old(self) -> None:
        """Delete all builds but the newest. A gateway can go on reading one that it has open."""
        head = self._path / _HEAD
        # As text, so that a build of another format stays until this one has replaced it.
        named = head.read_text("ascii", "replace") if head.exists() else ""
        for entry in self._path.iterdir():
            if _BUILD.fullmatch(entry.name) and entry.name not in named:
                shutil.rmtree(entry)


class _Draft:
    def __init__(self, folder: Path, data: IO[bytes], last: Path | None) -> None:
        self._folder, self._data, self._last = folder, data, last

    def put(self, data: bytes) -> Location:
        return self._data.tell(), self._data.write(data)

    def index(self, source: SourceFacts, pages: Sequence[Page], entries: Entries) -> None:
        # A changed source is indexed afresh, since an index keeps the words of what it has dropped.
        name = _search_folder(source)
        if self._last and (self._last / name).exists():
            shutil.copytree(self._last / name, self._folder / name)
        else:
            TantivyRetriever().write(self._folder / name, entries(pages), ())

    def publish(self, manifest: Manifest) -> None:
        self._data.flush()
        folder, checksums = self._folder, {}
        for file in (path for path in sorted(folder.rglob("*")) if path.is_file()):
            if file.name.startswith("."):  # The search library's locks and notes.
                file.unlink()
                continue
            shutil.copymode(folder / _DATA, file)  # It lets only their owner read some.
            checksums[file.relative_to(folder).as_posix()] = checksum_of(file)
            _flush(file)
        head = folder / _HEAD
        head.write_bytes(msgspec.json.encode(_Head(FORMAT, folder.name, manifest, checksums)))
        _flush(head)
        head.replace(folder.parent / _HEAD)
        _flush(folder.parent)


class _Build:
    def __init__(self, folder: Path, head: _Head) -> None:
        self.name, self.manifest, self._folder = head.build, head.manifest, folder
        self.documents, self._data = DocumentFile(folder / _DATA), map_file(folder / _DATA)

    def parts(self, blob: Blob) -> Iterator[bytes]:
        return map(self.documents.read, blob)

    def open(self, blob: Blob) -> Buffer:
        return self._data[blob[0][0] : sum(blob[-1])] if blob else EMPTY

    def searcher(self, sources: Sequence[SourceFacts]) -> Searcher:
        return TantivyRetriever().open([self._folder / _search_folder(each) for each in sources])

    def check(self) -> None:
        return None


def _search_folder(source: SourceFacts) -> str:
    return digest_of(f"{source.name} {source.digest}")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
