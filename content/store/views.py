"""The snapshots of one moment: one for each set of sources that some caller may see."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from fanlight.capabilities.calls.callers import Caller

from ..pages.records import EMPTY, Buffer
from ..settings import SourceSettings
from .snapshot import Snapshot, SourceFacts

Access: TypeAlias = frozenset[frozenset[str]]
"""The sources' sets of scopes that a caller holds. It alone decides which sources it sees."""

PUBLIC: Access = frozenset()


def access_to(sources: Iterable[SourceSettings | SourceFacts]) -> Access:
    """Return the access that sees all of these sources."""
    return frozenset(frozenset(source.scopes) for source in sources if source.scopes)


class Views(NamedTuple):
    """Each snapshot is built from its own sources alone, so that no other can show in it."""

    full: Access
    snapshots: Mapping[Access, Snapshot]
    """Always that of `PUBLIC`, and that of `full`."""
    vectors: Buffer = EMPTY
    """The pages' embeddings, if they were worked out ahead of time."""

    @property
    def whole(self) -> Snapshot:
        return self.snapshots[self.full]

    def access_of(self, caller: Caller) -> Access:
        return frozenset(filter(caller.holds, self.full)) if self.full else PUBLIC
