"""Names for upstream tools that every client, shell and program can use unchanged."""

import hashlib
import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .entries import Entry

# The longest tool name that the common model APIs take.
_LONGEST, _LONGEST_GROUP, _MARK = 64, 40, 7
# JavaScript looks these up on any object that it awaits or encodes.
_RESERVED = ("then", "toJSON")


@dataclass(frozen=True)
class Naming:
    """One tool's names. `original` is the upstream's own."""

    entry: Entry
    original: str

    @property
    def group(self) -> str:
        group = re.sub(r"^(?=\d)|^$", "_", identifier(self.entry.manual))
        is_usable = len(group) <= _LONGEST_GROUP and group not in _RESERVED
        return group if is_usable else _marked(group, _LONGEST_GROUP, group)

    @property
    def qualified(self) -> str:
        """Return the name within its manual that UTCP gives it, which includes any MCP server's."""
        manual, server = self.entry.manual, self.entry.server
        name = self.original
        if server and not name.startswith(f"{server}."):
            name = f"{server}.{name}"
        return name.removeprefix(f"{manual}.")

    @property
    def preferred(self) -> str:
        if self.entry.has_siblings:
            return self.qualified
        return self.original.removeprefix(f"{self.entry.manual}.")

    @property
    def is_exact(self) -> bool:
        return identifier(self.preferred) == self.preferred

    @property
    def aliases(self) -> set[str]:
        """Return the names that programs written for the upstream or UTCP Code-Mode use."""
        others = {self.preferred, identifier(self.qualified)}
        return others - {identifier(self.preferred)}

    def matches(self, pattern: str, listed: str) -> bool:
        """Return whether a pattern means this tool. A wildcard never matches its server's name.

        Otherwise `read*` would choose every tool of a server named `reader`.
        """
        names, patterns = (self.original, identifier(self.original)), self.readings(pattern)
        return pattern == listed or any(fnmatchcase(name, p) for name in names for p in patterns)

    def readings(self, pattern: str) -> set[str]:
        """Return the pattern as it is, and without any manual or server that it spells out."""
        patterns = {pattern}
        for owner in filter(None, (self.entry.manual, self.entry.server)):
            prefixes = [f"{name}{joint}" for name in (owner, identifier(owner)) for joint in "._"]
            patterns |= {each.removeprefix(prefix) for each in patterns for prefix in prefixes}
        return patterns

    def path(self, taken: Container[str]) -> tuple[str, str]:
        """Return a `(manual, tool)` whose joined name is free, adding a digest where needed."""
        group, plain = self.group, identifier(self.preferred)
        room = _LONGEST - len(group) - 1
        seed = f"{self.entry.name}\0{self.original}"
        tool = plain if plain.strip("_") and plain not in _RESERVED else ""
        while not 0 < len(tool) <= room or f"{group}_{tool}" in taken:
            tool = _marked(plain if plain.strip("_") else "tool", room, seed)
            seed += "\0"
        return group, tool


def identifier(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"\W", "_", "".join(letters), flags=re.ASCII)


def _marked(name: str, room: int, seed: str) -> str:
    digest = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
    return f"{name[: room - _MARK]}_{digest}"[: min(room, len(name) + _MARK)]
