"""Write the reference of a package's entry points, with each definition on one page only."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..markdown.writing import blocks, code, heading
from .jsdoc import is_hidden, jsdoc_text
from .modules import Loader, Modules
from .sections import members_of, section_of
from .symbols import NAMELESS, Scope, Symbol

_OWN_PAGE_METHODS, _PAGE_CHARS = 12, 200_000
_MOST_HEIRS = 4
"""How often a base's members may be repeated. With more heirs, it gets a section instead."""
_TYPE_KINDS = ("class", "interface", "type", "enum")
_USED_NAME = re.compile(r"(?<![\w$.])(typeof )?([\w$]++(?:\.[\w$]++)*+)")


class Page(NamedTuple):
    module: str
    """As it is imported."""
    part: str
    """The namespace or class that it is about, or nothing for the module's first page."""
    text: str


@dataclass(eq=False, slots=True)
class _Group:
    """The exports of an entry point, or of a namespace in it."""

    number: int
    module: str
    namespace: str
    scopes: Sequence[Scope]
    own: list[tuple[str, Symbol]] = field(default_factory=list)
    shared: list[tuple[str, Symbol]] = field(default_factory=list)
    """Those that an earlier group has."""


def write_reference(entries: Mapping[str, str], loader: Loader) -> tuple[list[Page], list[str]]:
    """Return the pages, and what they lack. `entries` has each module's file, the main first."""
    modules = Modules(loader)
    writer = _Writer(modules)
    for name, scopes in _scopes_by_module(entries, modules).items():
        writer.add(name, "", scopes)
    return list(writer.pages()), list(dict.fromkeys(modules.problems))


def _scopes_by_module(entries: Mapping[str, str], modules: Modules) -> dict[str, list[Scope]]:
    found: dict[str, list[Scope]] = defaultdict(list)
    for entry, path in entries.items():
        for file in modules.with_references(path):
            found[entry].append(file)
            for name, block in file.blocks:
                is_addition = not name or name.startswith(".")
                found[entry if is_addition else name].append(block)
                if not is_addition and not (file.imports or file.exports):
                    modules.ambient.setdefault(name, block)
    return found


class _Writer:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._groups: list[_Group] = []
        self._homes: dict[Symbol, _Group] = {}
        self._heirs: Counter[Symbol] = Counter()

    def add(self, module: str, namespace: str, scopes: Sequence[Scope]) -> None:
        """Add a group, which takes each of its exports that no earlier one has."""
        group = _Group(len(self._groups), module, namespace, scopes)
        self._groups.append(group)
        exports = [pair for scope in scopes for pair in self._modules.exports(scope).items()]
        # What also has a name of its own is listed under that.
        for name, symbol in sorted(exports, key=lambda pair: pair[0] == "default"):
            if not _is_hidden(symbol):
                (group.shared if symbol in self._homes else group.own).append((name, symbol))
                self._homes.setdefault(symbol, group)

    def pages(self) -> Iterator[Page]:
        for group in self._groups:  # It grows as it is read.
            for name, symbol in group.own:
                if symbol.inner:
                    self.add(group.module, _dotted(group, name, symbol), [symbol.inner])
        for group in self._groups:
            if group.own or (group.shared and not group.number):
                yield from self._pages_of(group)

    def _pages_of(self, group: _Group) -> Iterator[Page]:
        opening = jsdoc_text(group.scopes[0].comment)
        sections, size, part = [opening], 0, group.namespace
        aliases = {} if group.number else self._names_in_namespaces(group.module)
        for name, symbol in group.own:  # It grows, by the types that the exports use.
            members = members_of(lineage := self._lineage(symbol, group))
            dotted = _dotted(group, name, symbol)
            section = blocks(section_of(dotted, symbol, members, name, aliases.get(symbol, "")))
            self._take_used_types(lineage, group)
            if sum(own[0].kind == "method" for own in members.values()) >= _OWN_PAGE_METHODS:
                yield _page(group, dotted, [section])
                continue
            if size > _PAGE_CHARS:
                yield _page(group, part, sections)
                sections, size, part = [], 0, dotted
            sections.append(section)
            size += len(section)
        yield _page(group, part, [*sections, *self._shared(group)])

    def _names_in_namespaces(self, module: str) -> dict[Symbol, str]:
        """Return the names, such as `z.object`, that a module's exports have in its namespaces."""
        inner = (g for g in reversed(self._groups) if g.module == module and g.namespace)
        return {symbol: f"{g.namespace}.{name}" for g in inner for name, symbol in g.shared}

    def _lineage(self, symbol: Symbol, group: _Group) -> list[Symbol]:
        """Return a symbol, and those of its bases that readers have not met by this group."""
        lineage, seen = [symbol], {symbol}
        for owner in lineage:  # It grows as it is read.
            for declaration in owner.declarations:
                for name in declaration.bases:
                    # One that adds nothing only renames its base, which may be another package's.
                    base = self._modules.find(name, owner.scope, is_near=bool(declaration.members))
                    home = base and self._homes.get(base)
                    is_new = base not in seen and (not home or home.number > group.number)
                    if base and is_new and self._heirs[base] < _MOST_HEIRS:
                        self._heirs[base] += 1
                        seen.add(base)
                        lineage.append(base)
        return lineage

    def _take_used_types(self, lineage: list[Symbol], group: _Group) -> None:
        merged = set(lineage)
        for owner in lineage:
            parts = (part for own in owner.declarations for part in (own, *own.members))
            names = (name for part in parts for name in _USED_NAME.findall(part.signature))
            for is_value, name in dict.fromkeys(names):
                used = self._modules.find(name, owner.scope, is_near=True)
                if not used or used in self._homes or used in merged or _is_hidden(used):
                    continue
                if is_value or any(own.kind in _TYPE_KINDS for own in used.declarations):
                    self._homes[used] = group
                    group.own.append(("", used))

    def _shared(self, group: _Group) -> Iterator[str]:
        """Name the exports that are described elsewhere."""
        names = sorted((self._homes[symbol].number, name) for name, symbol in group.shared)
        yield heading(2, "Other exports") if names else ""
        for number, same in groupby(names, key=lambda pair: pair[0]):
            home, listed = self._groups[number], ", ".join(code(name) for _, name in same)
            yield f"Described under {code(home.namespace or home.module)}: {listed}."


def _page(group: _Group, part: str, sections: Iterable[str]) -> Page:
    title = f"{code(part)} in {code(group.module)}" if part else code(group.module)
    return Page(group.module, part, blocks([heading(1, title), *sections]) + "\n")


def _dotted(group: _Group, name: str, symbol: Symbol) -> str:
    """Name a symbol as code would. A default export, and an unexported type, has its own name."""
    if name in ("", "default") and symbol.declarations and symbol.name != NAMELESS:
        return symbol.name
    return f"{group.namespace}.{name}".lstrip(".")


def _is_hidden(symbol: Symbol) -> bool:
    comments = [declaration.comment for declaration in symbol.declarations]
    return any(comments) and all(is_hidden(comment) for comment in comments if comment)
