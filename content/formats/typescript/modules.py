"""Follow imports and re-exports from a name to its declarations."""

from collections.abc import Iterator
from typing import Protocol

from ...text.decoding import Unreadable
from .parsing import parse
from .symbols import NAMELESS, Link, Scope, Symbol


class Loader(Protocol):
    """Gives the files of a package, and of those that it imports."""

    def resolve(self, module: str, importer: str) -> str | None:
        """Return the path of the file that an import names."""

    def load(self, path: str) -> str:
        """Return a file's text, or raise `Unreadable`."""

    def label(self, path: str) -> str:
        """Name a file for readers."""


class Modules:
    """Parses each file when it is first needed."""

    def __init__(self, loader: Loader) -> None:
        self.problems: list[str] = []
        self.ambient: dict[str, Scope] = {}
        """The modules that `declare module` blocks make."""
        self._loader = loader
        self._files: dict[str, Scope] = {}
        self._exports: dict[Scope, dict[str, Symbol]] = {}
        self._wholes: dict[Scope, Symbol] = {}
        self._following: set[tuple[Scope, Link]] = set()

    def file(self, path: str) -> Scope:
        if path not in self._files:
            label = self._loader.label(path)
            try:
                scope = parse(path, self._loader.load(path))
            except Unreadable as error:
                scope = Scope(path)
                self.problems.append(f"{label} is left out: {error}")
            if scope.unparsed:
                self.problems.append(f"{label} cannot be parsed at line {min(scope.unparsed)}")
            self._files[path] = scope
        return self._files[path]

    def with_references(self, path: str) -> list[Scope]:
        """Return a file, and all that its `/// <reference path>` lines bring in."""
        paths, seen = [path], {path}
        for importer in paths:  # It grows as it is read.
            for reference in self.file(importer).references:
                found = self._loader.resolve(f"./{reference}", importer)
                if found and found not in seen:
                    seen.add(found)
                    paths.append(found)
        return list(map(self.file, paths))

    def exports(self, scope: Scope) -> dict[str, Symbol]:
        if scope not in self._exports:
            found = self._exports[scope] = {}
            for name, symbol in self._exported(scope):
                found.setdefault(name, symbol)
        return self._exports[scope]

    def find(self, name: str, scope: Scope, *, is_near: bool = False) -> Symbol | None:
        """Return what a dotted name means in a scope. `is_near` keeps to the scope's package."""
        first, *rest = name.split(".")
        for outer in scope.outwards():
            link = outer.imports.get(first)
            if link and is_near and not (link.module or ".").startswith("."):
                return None
            if symbol := outer.symbols.get(first) or (link and self._follow(link, outer)):
                for part in rest:
                    if not (member := symbol.inner and self._export(symbol.inner, part)):
                        return None
                    symbol = member
                return symbol
        return None

    def _exported(self, scope: Scope) -> Iterator[tuple[str, Symbol]]:
        if scope.assigned and (whole := self.find(scope.assigned, scope)):
            yield from [("default", whole)] if whole.declarations else ()
            yield from self.exports(whole.inner).items() if whole.inner else ()
        for name, link in scope.exports.items():
            if symbol := self._follow(link, scope):
                yield name, symbol
            else:
                self._note_if_absent(
                    link.module or scope.imports.get(link.name, link).module, scope
                )
        if scope.exports_all:
            yield from (pair for pair in scope.symbols.items() if pair[0] != NAMELESS)
        for name in scope.stars:
            self._note_if_absent(name, scope)
            if module := self._module(name, scope):
                yield from [pair for pair in self.exports(module).items() if pair[0] != "default"]

    def _export(self, scope: Scope, name: str) -> Symbol | None:
        """Return one export. Its own line comes first, since modules may import each other."""
        link = scope.exports.get(name)
        return self._follow(link, scope) if link else self.exports(scope).get(name)

    def _follow(self, link: Link, scope: Scope) -> Symbol | None:
        if (scope, link) in self._following:
            return None
        self._following.add((scope, link))
        try:
            if link.module is None:
                return self.find(link.name, scope)
            if not (module := self._module(link.module, scope)):
                return None
            if link.name != "*":
                return self._export(module, link.name)
            if module.assigned:
                return self.find(module.assigned, module)
            return self._wholes.setdefault(module, Symbol(link.module, module, inner=module))
        finally:
            self._following.remove((scope, link))

    def _module(self, name: str, importer: Scope) -> Scope | None:
        if name in self.ambient:
            return self.ambient[name]
        path = self._loader.resolve(name, importer.path)
        return self.file(path) if path else None

    def _note_if_absent(self, name: str | None, importer: Scope) -> None:
        if name and not self._module(name, importer):
            self.problems.append(f"what it exports from {name} is left out: that has no types here")
