"""What a TypeScript file declares, imports and exports."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

NAMELESS = "_default"
"""Stands for the name that a default export lacks."""


class Link(NamedTuple):
    """Where a name leads."""

    module: str | None
    """As an import spells it, or None for the file's own names."""
    name: str
    """It may have dots. `*` is the whole module."""


class Declaration(NamedTuple):
    """One declaration of a name. An overloaded function has several."""

    name: str
    kind: str
    """Such as `class`, `function` or `property`."""
    signature: str
    comment: str
    """Its JSDoc comment as written."""
    members: tuple["Declaration", ...] = ()
    bases: tuple[str, ...] = ()
    shows_members: bool = True
    """Whether the signature holds them."""


@dataclass(eq=False, slots=True)
class Symbol:
    """A name with all its declarations, which TypeScript merges."""

    name: str
    scope: "Scope"
    declarations: list[Declaration] = field(default_factory=list)
    inner: "Scope | None" = None
    """What it holds, if it is a namespace or a module."""


@dataclass(eq=False, slots=True)
class Scope:
    """A file, a namespace, or a `declare module` block."""

    path: str
    parent: "Scope | None" = None
    symbols: dict[str, Symbol] = field(default_factory=dict)
    imports: dict[str, Link] = field(default_factory=dict)
    exports: dict[str, Link] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    """The modules of `export *`."""
    assigned: str | None = None
    """The name after `export =`."""
    exports_all: bool = True
    """Declarations are exported without the keyword, unless a statement lists the exports."""
    blocks: list[tuple[str, "Scope"]] = field(default_factory=list)
    """Its `declare module` blocks by their names, and `declare global` ones with no name."""
    references: list[str] = field(default_factory=list)
    """The paths of `/// <reference path>`."""
    comment: str = ""
    unparsed: list[int] = field(default_factory=list)
    """The lines at which the parser could not follow."""

    def symbol(self, name: str) -> Symbol:
        return self.symbols.setdefault(name, Symbol(name, self))

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent
