"""Find the names that a Python package offers, and the definition behind each."""

import ast
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import resolve_name
from typing import Literal, NamedTuple


class Definition(NamedTuple):
    module: str
    name: str
    kind: Literal["class", "function", "data"]
    is_documented: bool = False
    methods: int = 0
    """How many public ones it has."""
    bases: tuple[str, ...] = ()


@dataclass(slots=True)
class Outline:
    """The top level of one module, from its source and its stub."""

    name: str
    is_package: bool
    has_docstring: bool = False
    defined: dict[str, Definition] = field(default_factory=dict)
    imported: dict[str, str] = field(default_factory=dict)
    """The dotted name that each stands for."""
    offered: list[str] = field(default_factory=list)
    """What it exports if it has no `__all__`."""
    stars: list[str] = field(default_factory=list)
    listed: list[str] | None = None
    """Its `__all__`, if that is written out."""
    computes_all: bool = False
    is_parsed: bool = True

    def read(self, source: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            self.is_parsed = False
            return
        self.has_docstring |= bool(ast.get_docstring(tree))
        for node in _statements(tree.body):
            self._add(node)

    def _add(self, node: ast.AST) -> None:
        match node:
            case ast.ClassDef(name=name, bases=bases, body=body):
                methods = {n.name for n in body if isinstance(n, _FUNCTIONS) and n.name[0] != "_"}
                names = tuple(ast.unparse(base).partition("[")[0] for base in bases)
                is_documented = bool(ast.get_docstring(node))
                self._define(
                    Definition(self.name, name, "class", is_documented, len(methods), names)
                )
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                # Of several overloads, only the last may have the docstring.
                if is_documented := bool(ast.get_docstring(node)):
                    self.defined.pop(name, None)
                self._define(Definition(self.name, name, "function", is_documented))
            case (
                ast.Assign(targets=[ast.Name(name), *_], value=value)
                | ast.AnnAssign(target=ast.Name(name), value=value)
                | ast.AugAssign(target=ast.Name(name), value=value)
                | ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__" as name)), [value]))
            ):
                if name == "__all__":
                    self._list(value)
                else:
                    self._define(Definition(self.name, name, "data"), _is_of_interest(value))
            case ast.Import(names=aliases):
                self.imported |= {alias.asname: alias.name for alias in aliases if alias.asname}
            case ast.ImportFrom():
                self._import(node)

    def _define(self, definition: Definition, is_offered: bool = True) -> None:
        self.defined.setdefault(definition.name, definition)
        self.offered += [definition.name] * is_offered

    def _list(self, value: ast.expr | None) -> None:
        items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
        names = [str(item.value) for item in items if isinstance(item, ast.Constant)]
        self.listed = [*(self.listed or ()), *names]
        self.computes_all |= len(names) < len(items)

    def _import(self, node: ast.ImportFrom) -> None:
        package = self.name if self.is_package else self.name.rpartition(".")[0]
        if node.level > package.count(".") + bool(package):
            return
        module = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            if alias.name == "*":
                self.stars.append(module)
                continue
            name = alias.asname or alias.name
            self.imported.setdefault(name, f"{module}.{alias.name}")
            is_own = self.is_package and module.partition(".")[0] == package.partition(".")[0]
            self.offered += [name] * (is_own or alias.asname == alias.name)


_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


class Names:
    """Follows imports from module to module."""

    def __init__(self, outline_of: Callable[[str], Outline | None]) -> None:
        self._outline_of = outline_of
        self._exports: dict[str, dict[str, None]] = {}

    def exports(self, module: str) -> Iterable[str]:
        if module not in self._exports and (outline := self._outline_of(module)):
            names = self._exports[module] = dict.fromkeys(outline.listed or ())
            if outline.listed is None or outline.computes_all:
                starred = [name for star in outline.stars for name in self.exports(star)]
                names |= dict.fromkeys(n for n in (*outline.offered, *starred) if n[0] != "_")
        return self._exports.get(module, ())

    def find(self, module: str, name: str, seen: frozenset[str] = frozenset()) -> Definition | None:
        """Return what a name, which may have dots, means in a module."""
        outline, dotted = self._outline_of(module), f"{module}.{name}"
        if not outline or dotted in seen:
            return None
        first, dot, rest = name.partition(".")
        if first in outline.imported:
            owner, _, last = (outline.imported[first] + dot + rest).rpartition(".")
            if found := self.find(owner, last, seen | {dotted}):
                return found
        stars = (star for star in outline.stars if name in self.exports(star))
        starred = (self.find(star, name, seen | {dotted}) for star in stars)
        return outline.defined.get(name) or next(filter(None, starred), None)

    def ancestors(self, definition: Definition) -> list[Definition]:
        """Return the classes that a class inherits from."""
        found = [definition]
        for owner in found:  # It grows as it is read.
            bases = (self.find(owner.module, base) for base in owner.bases)
            found += [base for base in bases if base and base not in found]
        return found[1:]


def _statements(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the statements of a module, with those under a condition, except a script's."""
    for node in body:
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            continue
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _statements(ast.iter_child_nodes(node))
        else:
            yield node


def _is_of_interest(value: ast.expr | None) -> bool:
    """Return whether a variable is more than a logger or a type variable."""
    called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
    return not called.endswith(("getLogger", "TypeVar", "ParamSpec", "TypeVarTuple"))
