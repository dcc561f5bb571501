"""Names for upstream tools that every client, shell and program can use unchanged."""

import hashlib
import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .config.entries import Entry

# The longest tool name that the common model APIs take.
_LONGEST, _LONGEST_GROUP, _MARK = 64, 40, 7


@dataclass(frozen=True)
class Naming:
    """One tool's names. `original` is the upstream's own."""

    entry: Entry
    original: str

    @property
    def group(self) -> str:
        group = re.sub(r"^(?=\d)|^$", "_", identifier(self.entry.manual))
        return group if len(group) <= _LONGEST_GROUP else _marked(group, _LONGEST_GROUP, group)

    @property
    def qualified(self) -> str:
        """The name within its manual that UTCP gives it, which includes any MCP server's."""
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
    def spellings(self) -> set[str]:
        """Every way that an operator might write this tool in a list."""
        short = {self.original, self.preferred, self.qualified}
        short |= set(map(identifier, short))
        groups = (self.entry.manual, self.group)
        return short | {f"{g}{joint}{name}" for g in groups for joint in "._" for name in short}

    def matching(self, patterns: tuple[str, ...], *more: str) -> set[str]:
        names = self.spellings.union(more) if patterns else set()
        return {p for p in patterns if p in names or any(fnmatchcase(n, p) for n in names)}

    def path(self, taken: Container[str]) -> tuple[str, str]:
        """`(manual, tool)`, such that `manual_tool` is free. A mark depends on the tool alone."""
        group, plain = self.group, identifier(self.preferred)
        room = _LONGEST - len(group) - 1
        seed = f"{self.entry.name}\0{self.original}"
        tool = plain
        while len(tool) > room or not tool.strip("_") or f"{group}_{tool}" in taken:
            tool = _marked(plain if plain.strip("_") else "tool", room, seed)
            seed += "\0"
        return group, tool


def identifier(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"\W", "_", "".join(letters), flags=re.ASCII)


def _marked(name: str, room: int, seed: str) -> str:
    digest = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
    return f"{name[: room - _MARK]}_{digest}"[: min(room, len(name) + _MARK)]
