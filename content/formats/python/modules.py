"""Find Python objects by name, loading each module as it is needed."""

import posixpath
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import griffe

from ..reading import Files
from .parsing import ModuleParser, file_of, reexported

T = TypeVar("T")

_MAX_BASES, _MAX_PARTS = 100, 30
_STANDARD = frozenset({*sys.stdlib_module_names, "typing_extensions"})


class Modules:
    """Finds a project's modules through `Files`, so that they pass the same checks as includes.

    A module with a stub is read from the stub, and its source adds what the stub lacks.
    A look-up that meets a file which cannot be parsed raises `ValueError`.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._module, self._roots = cache(self._load), cache(self._find_roots)
        self._known: dict[Hashable, Any] = {}

    def find(self, name: str) -> griffe.Object | None:
        """Return the object that a dotted name leads to, through any imports."""
        parts = name.split(".")
        if len(parts) > _MAX_PARTS or not all(map(str.isidentifier, parts)):
            return None
        owner, _, last = name.rpartition(".")
        try:
            parent = self.find(owner) if owner else None
        except ValueError:  # A module can be read although its package cannot.
            if module := self._any_module(name):
                return module
            raise
        # Each file that is looked for is watched from then on, so a class's members ask for none.
        module = None if parent and not parent.is_init_module else self._any_module(name)
        return module or (self.member(parent, last) if parent else None)

    def member(self, parent: griffe.Object, name: str) -> griffe.Object | None:
        return self._once((parent, name), None, lambda: next(self._candidates(parent, name), None))

    def own_names(self, item: griffe.Object) -> list[str]:
        """Return the names that a module or class defines itself."""
        members = chain.from_iterable(version.members.items() for version in self.versions(item))
        return list(dict.fromkeys(name for name, member in members if not member.is_alias))

    def exports(self, module: griffe.Object) -> dict[str, None] | None:
        """Return the names in a module's `__all__`, in order, or None if it has none."""
        return self._once(("exports", module), None, lambda: self._exports(module))

    def imports(self, module: griffe.Object, *, plain: bool) -> list[str]:
        """Return the names that a module re-exports: `x as x`, and `*` from its own package.

        With `plain`, any name from its own package counts.
        """

        def names() -> Iterator[str]:
            top = module.path.partition(".")[0]
            for version in self.versions(module):
                yield from reexported(version)
                if plain:
                    yield from (n for n, to in version.imports.items() if to.startswith(f"{top}."))
            for other in self._starred(module):
                if other.path.partition(".")[0].lstrip("_") == top.lstrip("_"):
                    yield from self.exports(other) or (
                        *self.own_names(other),
                        *self.imports(other, plain=plain and other.is_init_module),
                    )

        return self._once(("imports", module, plain), [], lambda: list(dict.fromkeys(names())))

    def other_names(self, item: griffe.Object) -> Iterator[str]:
        """Yield an object's names in the packages above its module, where they re-export it."""
        package = item.module.path
        inner = item.path.removeprefix(package)
        while inner and (package := package.rpartition(".")[0]):
            with suppress(ValueError):
                # Only members are tried, which spares looking for a file of each name.
                found = self.find(package)
                for name in inner.split(".")[1:]:
                    found = found and self.member(found, name)
                if found is item:
                    yield package + inner

    def versions(self, item: griffe.Object) -> list[griffe.Object]:
        """Return an object, and if it is a stub's, then the same object in the source."""
        path = item.module.path
        twin: griffe.Object | None = None
        if file_of(item).endswith(".pyi"):
            with suppress(ValueError):
                twin = self._module(path, ".py")
                for name in item.path.removeprefix(path).split(".")[1:]:
                    twin = twin and self.member(twin, name)
        return [item, twin] if twin and twin is not item else [item]

    def lineage(self, item: griffe.Object) -> list[griffe.Object]:
        """Return an object, and then the classes that it inherits from, in Python's order."""

        def merge() -> list[griffe.Object]:
            bases = [base for _, base in self.bases(item) if base and base is not item]
            lines = [self.lineage(base) for base in bases]
            try:
                merged = griffe.c3linear_merge(*lines, bases)
            except ValueError:  # Python would refuse this order.
                merged = list(chain.from_iterable(lines))
            return list(dict.fromkeys([item, *merged]))[:_MAX_BASES]

        return self._once(("lineage", item), [item], merge)

    def bases(self, item: griffe.Object) -> Iterator[tuple[str, griffe.Object | None]]:
        """Yield the dotted name of each of a class's bases, with the class if it can be found."""
        for base in item.bases if isinstance(item, griffe.Class) else ():
            name, found = base if isinstance(base, str) else base.canonical_path, None
            if name == item.path:  # As in `class Request(Request)`.
                name = item.module.imports.get(item.name, name)
            with suppress(ValueError):
                found = self._used_in(item.module, name)
            yield name, found if found and found.is_class else None

    def submodules(self, module: griffe.Object) -> list[str]:
        folder, name = posixpath.split(file_of(module))
        if not (module.is_module and name.startswith("__init__.")):
            return []
        names = {entry.partition(".")[0] for entry in self._files.entries(folder)}
        return sorted(name for name in names if name.isidentifier() and name[0] != "_")

    def _once(self, key: Hashable, meanwhile: T, work: Callable[[], T]) -> T:
        """Work something out once. A look-up that leads back to itself gets `meanwhile`."""
        if key not in self._known:
            self._known[key] = meanwhile
            try:
                self._known[key] = work()
            except ValueError:
                del self._known[key]
                raise
            except RecursionError:
                del self._known[key]
                raise ValueError("a chain of imports or bases is too long") from None
        result: T = self._known[key]
        return result

    def _candidates(self, parent: griffe.Object, name: str) -> Iterator[griffe.Object]:
        for owner in chain.from_iterable(map(self.versions, self.lineage(parent))):
            found = owner.members.get(name)
            if isinstance(found, griffe.Alias):
                yield from filter(None, [self.find(found.target_path)])
            elif found:
                yield self._renamed(found) or found
        for module in self._starred(parent):
            exports = self.exports(module)
            if name[0] != "_" if exports is None else name in exports:
                yield from filter(None, [self.member(module, name)])

    def _used_in(self, module: griffe.Object, name: str) -> griffe.Object | None:
        """Find a name that a module uses. griffe leaves it short if `*` or `from .` brought it."""
        if is_standard(name):
            return None
        return (self.find(name) if "." in name else None) or self.find(f"{module.path}.{name}")

    def _renamed(self, item: griffe.Object) -> griffe.Object | None:
        """Return the function or class that a bare `new = old` gives another name."""
        value = getattr(item, "value", None)
        is_top = "module-attribute" in item.labels
        is_bare = not (item.docstring or getattr(item, "annotation", None))
        is_name = isinstance(value, griffe.ExprName | griffe.ExprAttribute)
        if not (value and is_name and is_bare and (is_top or "class-attribute" in item.labels)):
            return None
        found = self._used_in(item.module, value.canonical_path)
        return found if found and (found.is_function or (found.is_class and is_top)) else None

    def _exports(self, module: griffe.Object) -> dict[str, None] | None:
        lists = (getattr(version, "exports", None) for version in self.versions(module))
        if (written := next((found for found in lists if found is not None), None)) is None:
            return None
        names: dict[str, None] = {}
        for entry in written:
            if isinstance(entry, str):
                names |= dict.fromkeys([entry] * entry.isidentifier())
            elif isinstance(entry, griffe.Expr):  # As in `__all__ += other.__all__`.
                other = self._used_in(module, entry.canonical_path.removesuffix(".__all__"))
                names |= (other and self.exports(other)) or {}
        return names

    def _starred(self, module: griffe.Object) -> list[griffe.Object]:
        def find() -> list[griffe.Object]:
            members = (m for version in self.versions(module) for m in version.members.values())
            names = (member.wildcard for member in members if isinstance(member, griffe.Alias))
            return list(filter(None, map(self.find, filter(None, names))))

        return self._once(("starred", module), [], find) if module.is_module else []

    def _any_module(self, name: str) -> griffe.Module | None:
        return self._module(name, ".pyi") or self._module(name, ".py")

    def _find_roots(self, top: str) -> list[str]:
        return [root for end in ("", ".py", ".pyi") for root in self._files.find(top + end)]

    def _load(self, name: str, suffix: str) -> griffe.Module | None:
        """Return a module's source or stub, from the first root that has either."""
        for root in self._roots(name.partition(".")[0]):
            stem = posixpath.normpath(posixpath.join(root, name.replace(".", "/")))
            for path in (f"{stem}/__init__", stem):
                parsed = self._files.parse(path + suffix, ModuleParser(name))
                if isinstance(parsed, str):
                    raise ValueError(parsed)
                if parsed or (
                    suffix == ".pyi" and self._files.parse(f"{path}.py", ModuleParser(name))
                ):
                    return parsed
        return None


def is_standard(name: str) -> bool:
    """Return whether a dotted name leads into Python's own library."""
    return "." in name and name.partition(".")[0] in _STANDARD


def is_private(name: str) -> bool:
    return any(part.startswith("_") for part in name.split("."))
