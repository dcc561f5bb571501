"""Write the section of one definition, with a section for each of its members."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..markdown.writing import code, fenced, heading
from .jsdoc import jsdoc_text
from .symbols import NAMELESS, Declaration, Symbol


def section_of(
    dotted: str, symbol: Symbol, members: Mapping[str, list[Declaration]], export: str, alias: str
) -> Iterator[str]:
    """Yield its blocks. `export` is its exported name and `alias` a second one, or nothing."""
    yield _heading(2, dotted, alias)
    own_name = dotted.rpartition(".")[2]
    for part in _described(symbol.declarations):
        yield part.replace(NAMELESS, own_name) if symbol.name == NAMELESS else part
    if symbol.inner and not symbol.declarations:
        yield "A namespace, which holds the exports of a module."
    if export == "default":
        yield "This is the default export."
    elif not export:
        yield "It is not exported, but exports use it."
    shown = {id(m) for d in symbol.declarations if d.shows_members for m in d.members}
    for name, own in members.items():
        is_plain = own[0].kind == "property" and id(own[0]) in shown and not own[0].comment
        if not is_plain:
            yield _heading(3, f"{dotted}.{name}")
            yield from _described(own)


def members_of(lineage: Sequence[Symbol]) -> dict[str, list[Declaration]]:
    """Return each member's overloads, from the first in the lineage that has it."""
    found: dict[str, list[Declaration]] = {}
    for owner in lineage:
        own = defaultdict(list)
        for member in (member for each in owner.declarations for member in each.members):
            own[member.name].append(member)
        found |= {name: own[name] for name in own if name not in found}
    return found


def _described(declarations: Sequence[Declaration]) -> Iterator[str]:
    """Yield the signatures with their comments. Overloads with no comment share a block."""
    runs: list[list[Declaration]] = []
    for declaration in declarations:
        if not runs or declaration.comment not in ("", runs[-1][0].comment):
            runs.append([])
        runs[-1].append(declaration)
    for run in runs:
        yield fenced("\n".join(dict.fromkeys(d.signature for d in run)), "ts")
        yield jsdoc_text(run[0].comment)


def _heading(level: int, name: str, alias: str = "") -> str:
    names = ", ".join(map(code, filter(None, (name, alias))))
    return heading(level, names, re.sub(r"[^\w.$]+", "-", name).strip("-"))
