"""Give the scoped and relative references of a Markdown docstring their full names."""

import re
from contextlib import suppress

import griffe

from ..markdown.structure import read_structure
from ..markdown.syntax import apply_edits, covers
from .modules import Modules

_REFERENCE = re.compile(r"(?<![\w\]\\])\[(?P<words>[^\[\]]{1,200}+)\]\[(?P<name>[\w.]*+)\]")
_DEFINITION = re.compile(r"^ {0,3}\[([\w.]++)\]:", re.MULTILINE)


def with_full_names(prose: str, owner: griffe.Object, modules: Modules) -> str:
    """Complete each `[words][name]` that names something in its owner's scope."""
    if "][" not in prose:
        return prose
    code, defined = read_structure(prose, mdx=False).code, set(_DEFINITION.findall(prose))
    edits = []
    for match in _REFERENCE.finditer(prose):
        name = match["name"] or match["words"].strip("`")
        if name not in defined and not covers(code, match.start()):
            with suppress(ValueError):
                if found := _find(name, owner, modules):
                    edits.append((*match.span("name"), found.path))
    return apply_edits(prose, edits)


def _find(name: str, owner: griffe.Object, modules: Modules) -> griffe.Object | None:
    parts, bare = owner.path.split("."), name.lstrip(".")
    if dots := len(name) - len(bare):  # One dot is the owner, and each further one its parent.
        return modules.find(".".join([*parts[: len(parts) + 1 - dots], *[bare] * bool(bare)]))
    scopes = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    found = next(filter(None, (modules.find(f"{scope}.{name}") for scope in scopes)), None)
    # A full name wins over a member that happens to be called like its package.
    return None if found and name.partition(".")[0] == parts[0] else found
