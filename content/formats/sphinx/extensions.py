"""What a project's `conf.py` and its own extensions add to Sphinx. Their code is only parsed."""

import ast
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..configs import SPHINX
from ..reading import Reading

_MAX_EXTENSIONS = 100
_LIKE = {
    "Cmdoption": "option",
    "CodeBlock": "code-block",
    "LiteralInclude": "literalinclude",
    "PyFunction": "function",
    "PyMethod": "method",
    "PyClasslike": "class",
}
"""Sphinx's classes that an extension may build a directive on, with their own directives."""


class ObjectType(NamedTuple):
    """A kind of thing that a project defines and refers to, such as Django's settings."""

    has_text: bool
    """Whether its directive describes the thing. If not, it only marks the spot."""
    is_program: bool = False
    """Whether the options that follow belong to it."""


@dataclass(slots=True)
class Extensions:
    names: list[str] = field(default_factory=list)
    types: dict[str, ObjectType] = field(default_factory=dict)
    """By the name of their directive."""
    roles: dict[str, str] = field(default_factory=dict)
    """For each role, the type that it refers to."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """For each directive, the one of Sphinx's that it works like."""
    has_other_projects: bool = False
    """Whether a label that is not here may be another project's."""


def read_extensions(reading: Reading) -> Extensions:
    own = reading.nearest_config(SPHINX, _parse) or Extensions()
    found = Extensions(own.names, has_other_projects=own.has_other_projects)
    for part in (*_modules(own.names[:_MAX_EXTENSIONS], reading), own):
        found.types |= part.types
        found.roles |= part.roles
        found.synonyms |= part.synonyms
    return found


def _modules(names: list[str], reading: Reading) -> Iterator[Extensions]:
    for name in names:
        top, stem = name.partition(".")[0], name.replace(".", "/")
        if top != "sphinx" and all(map(str.isidentifier, name.split("."))):
            roots = (*reading.files.find(top), *reading.files.find(f"{top}.py"))
            paths = (f"{root}/{stem}{end}" for root in roots for end in (".py", "/__init__.py"))
            parsed = (reading.files.parse(posixpath.normpath(path), _parse) for path in paths)
            yield next(filter(None, parsed), Extensions())


def _parse(path: str, source: str) -> Extensions:
    found = Extensions()
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return found
    bases = {n.name: n.bases[0] for n in nodes if isinstance(n, ast.ClassDef) and n.bases}
    sets_program = "std:program" in source
    for node in nodes:
        match node:
            case (
                ast.Assign([ast.Name("extensions")], value)
                | ast.AnnAssign(ast.Name("extensions"), _, ast.expr() as value)
                | ast.AugAssign(ast.Name("extensions"), _, value)
                | ast.Call(ast.Attribute(ast.Name("extensions"), "append" | "extend"), [value])
                | ast.Call(ast.Attribute(_, "setup_extension"), [value])
            ):
                found.names += filter(None, map(_text, ast.walk(value)))
            case ast.Name("intersphinx_mapping", ast.Store()):
                found.has_other_projects = True
            case ast.Call(ast.Attribute(_, "add_crossref_type" | "add_object_type" as method)):
                named = dict(zip(("directivename", "rolename"), node.args, strict=False))
                named |= {keyword.arg or "": keyword.value for keyword in node.keywords}
                if name := _text(named.get("directivename")).lower():
                    has_text = method == "add_object_type"
                    found.types[name] = ObjectType(has_text, has_text and sets_program)
                    found.roles[_text(named.get("rolename")).lower() or name] = name
            case ast.Call(ast.Attribute(_, "add_directive"), [directive, ast.expr() as kind, *_]):
                base = ast.unparse(bases.get(ast.unparse(kind), kind)).rpartition(".")[2]
                if base in _LIKE:
                    found.synonyms[_text(directive).lower()] = _LIKE[base]
    return found


def _text(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
