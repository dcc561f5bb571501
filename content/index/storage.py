"""The interface of a place that holds an index. All of its methods block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeAlias

from ..pages.page import Documents, Location, Page
from ..pages.records import Buffer
from ..search.retrievers.base import Entry, Searcher
from ..store.snapshot import SourceFacts
from .manifest import Blob, Manifest

PART_BYTES = 1 << 20

Entries: TypeAlias = Callable[[Sequence[Page]], Iterable[Entry]]
"""Works out what is indexed of some pages."""


class Draft(Protocol):
    """A build that is being written. No gateway sees any of it before `publish`."""

    def put(self, data: bytes) -> Location:
        """Store some bytes."""

    def index(self, source: SourceFacts, pages: Sequence[Page], entries: Entries) -> None:
        """Make one source's pages searchable. Only those that are new need their entries."""

    def publish(self, manifest: Manifest) -> None:
        """Put this build in the place of the last."""


def put_blob(draft: Draft, parts: Iterable[bytes]) -> Blob:
    """Store something that may be large, in parts that one request can carry."""
    return [
        draft.put(part[start : start + PART_BYTES])
        for part in parts
        for start in range(0, len(part), PART_BYTES)
    ]


class Build(Protocol):
    """One published build, which never changes. A remote one raises `Busy` while it is away."""

    name: str
    manifest: Manifest

    @property
    def documents(self) -> Documents: ...

    def parts(self, blob: Blob) -> Iterator[bytes]: ...

    def open(self, blob: Blob) -> Buffer:
        """Return a blob for many small reads, none of which is a request."""

    def searcher(self, sources: Sequence[SourceFacts]) -> Searcher: ...

    def check(self) -> str | None:
        """Return why it cannot be served just now, in words that are safe to show anyone."""


class Storage(Protocol):
    """Holds the newest build. Its methods raise `SetupError`, or `Busy` while it is away."""

    label: str
    """Its location, without any password."""

    def newest(self) -> str:
        """Return the name of the build that is to be served."""

    def open(self) -> Build:
        """Open that build."""

    def draft(self, sources: Sequence[SourceFacts]) -> AbstractContextManager[Draft]:
        """Begin a build, which is thrown away unless it is published within the block."""

    def close(self) -> None: ...
