"""The sources that callers have added, which all replicas share. This is a stored format."""

import re
from collections.abc import Callable

import msgspec

from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.errors import SetupError

from ..settings import SourceSettings

VERSION = 1
ADDABLE = re.compile(r"(?:web:)?https?://[^/@\s]++(?:[/#?]\S*)?|(?:pypi|npm):\S+")
"""The locations, with no login, that keep to `Source.public_only` or the operator's registry."""
_KEY = "sources:added"


class _Versioned(msgspec.Struct):
    version: int


class _Entry(msgspec.Struct):
    name: str
    location: str
    scopes: tuple[str, ...]


class _Record(_Versioned):
    sources: list[_Entry]


class AddedSources:
    """Reads and changes the list. Its methods raise `Busy` while the store is away."""

    def __init__(self, store: LastingStore) -> None:
        self._store = store

    async def read(self) -> list[SourceSettings]:
        return _decoded(await self._store.get(_KEY))

    async def change(
        self, edit: Callable[[list[SourceSettings]], list[SourceSettings]]
    ) -> list[SourceSettings]:
        """Store an edited list. If another replica has been quicker, edit its list instead."""
        while True:
            sources = edit(_decoded(before := await self._store.get(_KEY)))
            entries = [_Entry(own.name, str(own.location), own.scopes) for own in sources]
            if await self._store.swap(_KEY, before, msgspec.json.encode(_Record(VERSION, entries))):
                return sources


def _decoded(stored: bytes | None) -> list[SourceSettings]:
    if stored is None:
        return []
    if (version := msgspec.json.decode(stored, type=_Versioned).version) > VERSION:
        raise SetupError(f"The list of added sources is of version {version}. Upgrade Fanlight.")
    entries = msgspec.json.decode(stored, type=_Record).sources
    return [SourceSettings(**msgspec.structs.asdict(entry)) for entry in entries]
