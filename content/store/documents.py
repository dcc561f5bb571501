"""The file that holds a source's parsed documents, one after another."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from msgspec import Raw, Struct, msgpack

from ..pages.documents import Document, Metadata
from ..pages.page import Loaded, Location
from ..pages.records import OpenFile

DOCUMENTS = "documents"

KEPT_DOCUMENTS = 1000
_HEADER_BYTES = {0xD9: 2, 0xDA: 3, 0xDB: 5}
"""Of a string in MessagePack, by its first byte."""


class _Start(Struct, array_like=True):
    """The first fields of a `Document`, left undecoded."""

    path: Raw
    kind: Raw
    front: Raw
    text: Raw


_decode, _decode_start = msgpack.Decoder(Document).decode, msgpack.Decoder(_Start).decode


def loaded(encoded: bytes) -> Loaded:
    return _decode(encoded), {}


def text_in(encoded: bytes | memoryview) -> memoryview:
    """Return a document's text in UTF-8, without a copy."""
    text = memoryview(_decode_start(encoded).text)
    return text[_HEADER_BYTES.get(text[0], 1) :]


def map_file(path: Path) -> memoryview:
    with path.open("rb") as file:
        is_empty = not os.fstat(file.fileno()).st_size
        return memoryview(b"" if is_empty else mmap(file.fileno(), 0, access=ACCESS_READ))


class DocumentFile:
    """The `Documents` in one file, which it can go on reading after that is deleted."""

    is_remote = False

    def __init__(self, path: Path) -> None:
        self.read = read = OpenFile(os.open(path, os.O_RDONLY)).read
        self._mapped = map_file(path)
        self.load = lru_cache(KEPT_DOCUMENTS)(lambda location: loaded(read(location)))

    def preload(self, locations: Sequence[Location]) -> None:
        pass

    def texts(self, locations: Sequence[Location]) -> list[memoryview]:
        return [text_in(self._mapped[offset : offset + length]) for offset, length in locations]


class DocumentWriter(ExitStack):
    """Takes new documents into a scratch file, so that a withheld one never reaches the store."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self._path = folder, folder / DOCUMENTS

    def __enter__(self) -> Self:
        self._file = self.enter_context(self._path.open("a+b"))
        self._scratch = self.enter_context(TemporaryFile(dir=self.folder))
        self.size = self._file.seek(0, os.SEEK_END)
        """The size of the file before this build. Locations past it lie in the scratch file."""
        return self

    def add(self, metadata: Metadata, encoded: bytes) -> None:
        metadata.location = self.size + self._scratch.tell(), len(encoded)
        self._scratch.write(encoded)

    def load(self, metadata: Metadata) -> Document:
        return _decode(self._read(metadata))

    def save(self, kept: Iterable[Metadata], *, afresh: bool) -> None:
        """Store the new ones among these, or with `afresh` all of them in a new file."""
        if afresh:
            self._path.unlink()
        with self._path.open("ab") as file:
            for metadata in kept:
                if afresh or metadata.location[0] >= self.size:
                    encoded = self._read(metadata)
                    metadata.location = file.tell(), len(encoded)
                    file.write(encoded)

    def _read(self, metadata: Metadata) -> bytes:
        offset, length = metadata.location
        if offset < self.size:
            return os.pread(self._file.fileno(), length, offset)
        self._scratch.flush()
        return os.pread(self._scratch.fileno(), length, offset - self.size)
