"""The manifest of an index, which names all else that one build holds."""

import hashlib
from typing import NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from fanlight.capabilities.errors import SetupError

from ..pages.page import Location
from ..store.snapshot import SourceFacts

FORMAT = 1
"""It must change with any record that an index holds, and with how text is cut into terms."""

Blob: TypeAlias = list[Location]
"""The parts of something that may be large."""


class StoredFile(NamedTuple):
    """An image, a download, or a file of a skill."""

    blob: Blob
    size: int
    digest: str


class StoredSource(Struct):
    facts: SourceFacts
    files: Blob
    """A table of its `StoredFile`s, by path and by the folder of each skill."""
    pages: Blob
    """Its `SourcePages`, if some caller may need a catalog that was not built."""


class Manifest(Struct):
    writer: str
    """A digest of the code that wrote it. Only the same code reuses its parts."""
    sources: list[StoredSource]
    whole: Blob
    public: Blob
    """The catalogs of all sources, and of those that need no scope."""
    vectors: Blob
    excluded: list[str]
    """The `digest_of` each pattern in `exclude`, which may name what is not published."""


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class _Versioned(Struct):
    format: int


def check_format(encoded: bytes, label: str) -> None:
    """Raise `SetupError` unless some JSON is of the format that this release reads."""
    try:
        found = msgspec.json.decode(encoded, type=_Versioned).format
    except ValueError:
        raise SetupError(f"{label} is not an index of Fanlight's, or is damaged.") from None
    if found != FORMAT:
        raise SetupError(
            f"The index in {label} has format {found}, and this release reads format {FORMAT}. "
            "Upgrade Fanlight, or build the index with this release."
        )
