"""Find Python objects by name, loading each module as it is needed."""

import ast
import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

import griffe

from ..reading import Files

_MAX_ALIASES = 20
_DOC_COMMENT = re.compile(r"[ \t]*#: ?(.*)")
_TRAILING_DOC_COMMENT = re.compile(r"\s#: (.*)$")


class Parsed(NamedTuple):
    module: griffe.Module
    lines: list[str]


class Modules:
    """Finds a project's modules through `Files`, so that they pass the same checks as includes."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._parsed = cache(self._parse)

    def find(self, name: str, depth: int = 0) -> griffe.Object | None:
        """Return the object that a dotted name leads to, through any imports."""
        if depth > _MAX_ALIASES or not all(map(str.isidentifier, name.split("."))):
            return None
        owner, _, last = name.rpartition(".")
        if parsed := self._parsed(name):
            return parsed.module
        parent = self.find(owner, depth) if owner else None
        return self.member(parent, last, depth) if parent else None

    def member(self, parent: griffe.Object, name: str, depth: int = 0) -> griffe.Object | None:
        for owner in self.lineage(parent, depth):
            found = members_of(owner).get(name)
            if isinstance(found, griffe.Alias):
                return self.find(found.target_path, depth + 1)
            if found:
                return found
        for module in self._starred(parent, depth):
            if name in self.public_names(module) and (
                found := self.member(module, name, depth + 1)
            ):
                return found
        return None

    def public_names(self, module: griffe.Object) -> list[str]:
        """Return the names in a module's `__all__`, or else those that it defines itself."""
        if not isinstance(module, griffe.Module) or module.exports is None:
            return [name for name, member in module.members.items() if not member.is_alias]
        names = [name for name in module.exports if isinstance(name, str)]
        for other in module.exports:
            # As in `__all__ += other.__all__`.
            if not isinstance(other, str):
                source = self.find(other.canonical_path.removesuffix(".__all__"))
                names += [n for n in getattr(source, "exports", None) or () if isinstance(n, str)]
        return names

    def lineage(self, item: griffe.Object, depth: int = 0) -> list[griffe.Object]:
        """Return an object, and then the classes in the project that it inherits from."""
        found = [item]
        for owner in found:  # It grows as it is read.
            for base in _bases(owner) if len(found) < _MAX_ALIASES else ():
                if (parent := self._base(base, depth)) and parent not in found:
                    found.append(parent)
        return found

    def outside_bases(self, item: griffe.Object) -> list[str]:
        bases = (base for owner in self.lineage(item) for base in _bases(owner))
        return list(dict.fromkeys(base for base in bases if not self._base(base, 0)))

    def submodules(self, module: griffe.Object) -> list[str]:
        folder, name = posixpath.split(file_of(module))
        if not (module.is_module and name.startswith("__init__.")):
            return []
        names = {entry.partition(".")[0] for entry in self._files.entries(folder)}
        return sorted(n for n in names if n[:1] != "_" and self._parsed(f"{module.path}.{n}"))

    def doc_comment(self, item: griffe.Object) -> tuple[str, int]:
        """Return an attribute's `#:` lines or its descriptor's `doc=`, and their first line."""
        parsed, line = self._parsed(item.module.path), item.lineno or 0
        if not (parsed and item.is_attribute and line):
            return "", line
        if trailing := _TRAILING_DOC_COMMENT.search(parsed.lines[line - 1]):
            return trailing[1], line
        found: list[str] = []
        while line > 1 and (comment := _DOC_COMMENT.fullmatch(parsed.lines[line - 2])):
            found.append(comment[1])
            line -= 1
        return "\n".join(reversed(found)) or _doc_argument(item), line

    def _base(self, name: str, depth: int) -> griffe.Object | None:
        found = self.find(name, depth + _MAX_ALIASES // 4)
        return found if found and found.is_class else None

    def _starred(self, module: griffe.Object, depth: int) -> Iterator[griffe.Object]:
        for member in module.members.values():
            wildcard = member.wildcard if isinstance(member, griffe.Alias) else None
            if wildcard and (found := self.find(wildcard, depth + 1)):
                yield found

    def _parse(self, name: str) -> Parsed | None:
        top = name.partition(".")[0]
        for root in (*self._files.find(top), *self._files.find(f"{top}.py")):
            stem = posixpath.normpath(posixpath.join(root, name.replace(".", "/")))
            for ending in ("/__init__.py", "/__init__.pyi", ".py", ".pyi"):
                if parsed := self._files.parse(stem + ending, _Parser(name)):
                    return parsed
        return None


def members_of(item: griffe.Object) -> Mapping[str, griffe.Object | griffe.Alias]:
    """Return an object's members, with the functions that a stub declares by overloads alone."""
    overloads = item.overloads if isinstance(item, griffe.Module | griffe.Class) else {}
    return ChainMap(item.members, {name: some[0] for name, some in overloads.items() if some})


def file_of(item: griffe.Object) -> str:
    path = item.module.filepath
    return path.as_posix() if isinstance(path, Path) else ""


def _doc_argument(item: griffe.Object) -> str:
    for argument in getattr(getattr(item, "value", None), "arguments", ()):
        if isinstance(argument, griffe.ExprKeyword) and argument.name == "doc":
            with suppress(ValueError, SyntaxError):
                return cleandoc(str(ast.literal_eval(str(argument.value))))
    return ""


def _bases(item: griffe.Object) -> list[str]:
    bases = item.bases if isinstance(item, griffe.Class) else ()
    return [base if isinstance(base, str) else base.canonical_path for base in bases]


@dataclass(frozen=True)
class _Parser:
    """Parses the module of one name. Equal names make equal parsers, which share their results."""

    name: str

    def __call__(self, path: str, source: str) -> Parsed | None:
        *packages, last = self.name.split(".")
        parent = None
        for package in packages:
            parent = griffe.Module(package, filepath=Path(package, "__init__.py"), parent=parent)
        # An empty collection keeps griffe from following an import by itself.
        collection = griffe.ModulesCollection()
        try:
            module = griffe.visit(
                last, Path(path), source, parent=parent, modules_collection=collection
            )
        except SyntaxError as error:
            raise ValueError(f"Python cannot parse {path}: line {error.lineno}") from None
        return Parsed(module, source.split("\n"))
