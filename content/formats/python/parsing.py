"""Parse one module with griffe, and add what griffe does not read."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import griffe

from .syntax import Rewritten, for_this_python

TYPE_STATEMENT = "type statement"
_DOC_COMMENT = re.compile(r"[ \t]*#: ?(.*)")
_TRAILING_DOC_COMMENT = re.compile(r"\s#: (.*)$")


@dataclass(frozen=True)
class ModuleParser:
    """Parses the module of one name. Equal names make equal parsers, which share their results."""

    name: str

    def __call__(self, path: str, source: str) -> griffe.Module | str:
        """Return the module, or else why it cannot be parsed."""
        with suppress(SyntaxError, RecursionError):
            return self._visit(path, Rewritten(source, {}))
        try:
            return self._visit(path, for_this_python(source))
        except SyntaxError as error:
            return f"Python cannot parse {path}: line {error.lineno}"
        except RecursionError:
            return f"Python cannot parse {path}: it is nested too deeply"

    def _visit(self, path: str, text: Rewritten) -> griffe.Module:
        *packages, last = self.name.split(".")
        parent = None
        for package in packages:
            parent = griffe.Module(package, filepath=Path(package, "__init__.py"), parent=parent)
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return griffe.visit(
                last,
                Path(path),
                text.source,
                parent=parent,
                extensions=griffe.Extensions(_Additions(text)),
                # An empty collection keeps griffe from following an import by itself.
                modules_collection=griffe.ModulesCollection(),
            )


def file_of(item: griffe.Object) -> str:
    path = item.module.filepath
    return path.as_posix() if isinstance(path, Path) else ""


def type_parameters(item: griffe.Object) -> str:
    """Return the brackets that follow a generic's name, if it has any."""
    written = item.extra[__name__].get("type_parameters")
    return f"[{written}]" if written else ""


def reexported(module: griffe.Object) -> list[str]:
    """Return the names that a module imports in the form `x as x`."""
    return list(module.extra[__name__].get("reexported", ()))


class _Additions(griffe.Extension):
    def __init__(self, text: Rewritten) -> None:
        self._lines, self._type_parameters = text.source.split("\n"), text.type_parameters
        self._defined: dict[str, griffe.Object] = {}

    def on_instance(self, *, node: Any, obj: griffe.Object, agent: Any, **_: Any) -> None:
        if obj.is_module or not (owner := obj.parent):
            return
        removed = self._type_parameters.get(node.lineno)
        own = ", ".join(map(ast.unparse, getattr(node, "type_params", ())))
        obj.extra[__name__]["type_parameters"] = removed or own
        if obj.is_type_alias or (removed is not None and isinstance(node, ast.Assign)):
            obj.labels.add(TYPE_STATEMENT)
        if obj.is_attribute or obj.is_type_alias:
            obj.docstring = self._doc_comment(node) or obj.docstring or _doc_argument(node)
        if agent.current.is_function and isinstance(obj, griffe.Attribute):
            given = (p.annotation for p in agent.current.parameters if p.name == str(obj.value))
            obj.annotation = obj.annotation or next(given, None)
        if agent.current.is_function and (declared := self._defined.get(obj.path)):
            # What `__init__` assigns does not replace what the class declares.
            declared.docstring = declared.docstring or obj.docstring
            owner.set_member(obj.name, declared)
        else:
            self._defined[obj.path] = obj

    def on_function_instance(self, *, func: griffe.Function, agent: Any, **_: Any) -> None:
        # A stub declares a function by its overloads alone.
        overloads = agent.current.overloads
        if isinstance(overloads, dict) and overloads.get(func.name, [None])[:1] == [func]:
            func.overloads = overloads[func.name]
            agent.current.set_member(func.name, func)

    def on_module_members(self, *, node: Any, mod: griffe.Module, **_: Any) -> None:
        names = mod.extra[__name__]["reexported"] = []
        for statement in _statements(node):
            match statement:
                case ast.ImportFrom(_, aliases) | ast.Import(aliases):
                    names += [alias.name for alias in aliases if alias.asname == alias.name]
                case ast.Assign([ast.Name("__all__")], ast.Call() | ast.ListComp()):
                    mod.exports = None  # It is computed, so the usual rules stand in for it.
                case ast.Assign([ast.Tuple(parts)]):
                    for part in parts:
                        if isinstance(part, ast.Name) and part.id not in mod.members:
                            mod.set_member(part.id, griffe.Attribute(part.id, lineno=part.lineno))
                case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__"), verb), [value])):
                    _change_exports(mod, verb, value)

    def _doc_comment(self, node: ast.stmt) -> griffe.Docstring | None:
        """Return the `#:` comment beside an assignment, or the lines of one above it."""
        line = node.lineno
        if not isinstance(node, ast.FunctionDef) and (
            trailing := _TRAILING_DOC_COMMENT.search(self._lines[line - 1])
        ):
            return griffe.Docstring(trailing[1], lineno=line)
        found: list[str] = []
        while line > 1 and (comment := _DOC_COMMENT.fullmatch(self._lines[line - 2])):
            found.append(comment[1])
            line -= 1
        return griffe.Docstring("\n".join(["", *reversed(found)]), lineno=line) if found else None


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements of a module's own scope."""
    for child in ast.iter_child_nodes(node):
        yield child
        if isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _statements(child)


def _change_exports(module: griffe.Module, verb: str, value: ast.expr) -> None:
    if module.exports is None:
        return
    names = griffe.safe_get__all__(ast.Assign([], value), module)
    if verb == "remove":
        module.exports = [name for name in module.exports if name not in names]
    elif verb in ("append", "extend"):
        module.exports += names


def _doc_argument(node: ast.stmt) -> griffe.Docstring | None:
    """Return the `doc=` that a descriptor is given."""
    for keyword in getattr(getattr(node, "value", None), "keywords", ()):
        match keyword:
            case ast.keyword("doc", ast.Constant(str(text))):
                return griffe.Docstring(text, lineno=keyword.lineno)
    return None
