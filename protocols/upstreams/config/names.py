"""Names for upstream tools that every client, shell and program can use unchanged."""

import hashlib
import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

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
    kinds: tuple[str, ...] = ()
    """The patterns, such as `@writes`, that mean it whatever it is called."""
    is_shaped: bool = True
    """Whether `prefix` and `rename` apply."""

    @cached_property
    def unshaped(self) -> "Naming":
        return replace(self, is_shaped=False)

    @cached_property
    def renamed(self) -> str | None:
        rename = self.entry.policy.rename if self.is_shaped else {}
        return next((rename[old] for old in rename if self.unshaped.is_called(old)), None)

    @property
    def group(self) -> str:
        if self.is_shaped and (prefix := self.entry.policy.prefix) is not None:
            return identifier(prefix).rstrip("_")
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
        if self.renamed:
            return self.renamed
        if self.entry.has_siblings:
            return self.qualified
        return self.original.removeprefix(f"{self.entry.manual}.")

    @property
    def is_exact(self) -> bool:
        return identifier(self.preferred) == self.preferred

    @property
    def aliases(self) -> set[str]:
        """Return the names that programs written for the upstream or UTCP Code-Mode use."""
        others = {self.preferred, identifier(self.renamed or self.qualified)}
        return others - {identifier(self.preferred)}

    @cached_property
    def usual_name(self) -> str:
        """Return the capability's name, if no other has it."""
        return "_".join(self.path(()))

    def is_called(self, name: str) -> bool:
        return name in (self.original, identifier(self.original), self.qualified, self.usual_name)

    def matches(self, pattern: str, listed: str) -> bool:
        """Return whether a pattern means this tool, under its old name or its new one.

        A wildcard never matches its server's name, or `read*` would choose every tool of `reader`.
        """
        if pattern in (listed, *self.kinds, self.unshaped.usual_name):
            return True
        own = filter(None, (self.original, self.renamed))
        names, patterns = (
            {n for name in own for n in (name, identifier(name))},
            self.readings(pattern),
        )
        return any(fnmatchcase(name, p) for name in names for p in patterns)

    def is_given_away(self, pattern: str) -> bool:
        """Return whether a pattern is the name that `rename` gives to another tool."""
        return bool(self.readings(pattern) & {*self.entry.policy.rename.values()} - {self.renamed})

    def readings(self, pattern: str) -> set[str]:
        """Return the pattern as it is, and without any manual or server that it spells out."""
        patterns = {pattern}
        for owner in filter(
            None, (self.entry.policy.prefix and self.group, self.entry.manual, self.entry.server)
        ):
            prefixes = [f"{name}{joint}" for name in (owner, identifier(owner)) for joint in "._"]
            patterns |= {each.removeprefix(prefix) for each in patterns for prefix in prefixes}
        return patterns

    def path(self, taken: Container[str]) -> tuple[str, ...]:
        """Return any prefix and the tool's name, with a digest if the two joined are taken."""
        start, plain = f"{self.group}_" if self.group else "", identifier(self.preferred)
        plain = plain if start else re.sub(r"^(?=\d)", "_", plain)
        room = _LONGEST - len(start)
        seed = f"{self.entry.name}\0{self.original}"
        tool = plain if plain.strip("_") and plain not in _RESERVED else ""
        while not 0 < len(tool) <= room or start + tool in taken:
            tool = _marked(plain if plain.strip("_") else "tool", room, seed)
            seed += "\0"
        return (self.group, tool) if start else (tool,)


def identifier(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"\W", "_", "".join(letters), flags=re.ASCII)


def _marked(name: str, room: int, seed: str) -> str:
    digest = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
    return f"{name[: room - _MARK]}_{digest}"[: min(room, len(name) + _MARK)]
