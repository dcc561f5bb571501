"""Write the reference of an object and its members, one section for each."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import griffe

from ..markdown.writing import blocks, code, fenced, heading
from ..marks import Place, Reference, Target
from ..reading import Reading
from .docstrings import docstring_text
from .modules import Modules, file_of, members_of
from .signatures import signature

_MAX_DEPTH = 5


class DocstringPlace(NamedTuple):
    """Where a docstring stands."""

    place: Place
    level: int
    """Of its section's heading."""
    scopes: tuple[str, ...]
    """The dotted names from which its references start, the innermost first."""


Convert: TypeAlias = Callable[[str, DocstringPlace], str]


@dataclass(frozen=True, slots=True)
class Choice:
    """Which members of a module or class to show, and how."""

    wants: Callable[[str], bool]
    """Of all that there are, by name."""
    listed: tuple[str, ...] | None = None
    """Exactly these."""
    undocumented: bool = False
    inherited: bool = False
    submodules: bool = False
    alphabetical: bool = False
    class_text: Literal["class", "init", "both"] = "class"
    is_sphinx: bool = False


class ApiWriter:
    def __init__(self, reading: Reading, modules: Modules, convert: Convert) -> None:
        self._reading, self._modules, self._convert = reading, modules, convert

    def write(
        self, item: griffe.Object, name: str, level: int, choice: Choice, more: str = ""
    ) -> str:
        """Write an object's API reference. `more` is Markdown that follows the docstring."""
        return blocks(self._parts(item, name, name, level, choice, more, ()))

    def summary(self, item: griffe.Object, level: int) -> str:
        text, place = self._docstring(item)
        first = " ".join(text.partition("\n\n")[0].split())
        return self._convert(first, DocstringPlace(place, level, (item.module.path,)))

    def _parts(
        self,
        item: griffe.Object,
        name: str,
        shown: str,
        level: int,
        choice: Choice,
        more: str,
        above: tuple[griffe.Object, ...],
    ) -> Iterator[str]:
        marks = self._reading.marks
        has_section = not item.is_module or bool(above)
        targets = "".join(marks.add(Target("object", n, name)) for n in {name: 0, item.path: 0})
        parts = [targets + heading(level, code(shown), name)] if has_section else []
        if not has_section:
            level -= 1
            parts.append(f'{targets}<a id="{name}"></a>')
        if not item.is_module:
            declared = signature(item, name.rpartition(".")[2], self._modules)
            parts += [fenced(declared, "python")] if not declared.isidentifier() else []
        if isinstance(item, griffe.Class) and item.bases:
            parts.append("Bases: " + ", ".join(map(self._base, item.bases)))
        parts += [*self._texts(item, name, level, choice), more]
        if not self._reading.reserve(sum(map(len, parts))):
            raise ValueError("it makes the page too large")
        yield from parts
        if len(above) >= _MAX_DEPTH or item in above:
            return
        if choice.inherited and item.is_class:
            yield self._outside(item)
        for member_name, member in self._members(item, choice):
            is_top = member.is_module or not (above or has_section)
            dotted = f"{name}.{member_name}"
            label = dotted if is_top or item.is_module else ".".join(dotted.split(".")[-2:])
            inner = replace(choice, listed=None)
            yield from self._parts(member, dotted, label, level + 1, inner, "", (*above, item))

    def _base(self, base: str | griffe.Expr) -> str:
        path = base if isinstance(base, str) else base.canonical_path
        return self._reading.marks.refer(
            Reference("object", (path,), code(str(base))), code(str(base))
        )

    def _outside(self, item: griffe.Object) -> str:
        standard = {*sys.stdlib_module_names, "typing_extensions"}
        bases = self._modules.outside_bases(item)
        bases = [base for base in bases if "." in base and base.partition(".")[0] not in standard]
        place = Place(file_of(item), item.lineno or 1)
        for base in bases:
            self._reading.omit(place, f"inherited members left out: the project has no {base}")
        return f"It also has the members of {', '.join(map(code, bases))}." if bases else ""

    def _texts(self, item: griffe.Object, name: str, level: int, choice: Choice) -> Iterator[str]:
        owners = [item]
        init = item.members.get("__init__") if item.is_class else None
        if isinstance(init, griffe.Function) and init.docstring and choice.class_text != "class":
            owners = [item, init] if choice.class_text == "both" else [init]
        scopes = (name, name.rpartition(".")[0], item.module.path, name.partition(".")[0])
        for owner in owners:
            text, place = self._docstring(owner, inherits=choice.is_sphinx)
            setting = DocstringPlace(place, level, scopes)

            def convert(prose: str, setting: DocstringPlace = setting) -> str:
                return self._convert(prose, setting)

            if text:
                yield docstring_text(text, owner, convert, reads_fields=choice.is_sphinx)

    def _docstring(self, item: griffe.Object, *, inherits: bool = False) -> tuple[str, Place]:
        versions = [item]
        if inherits and item.parent and item.parent.is_class:
            others = (base.members.get(item.name) for base in self._modules.lineage(item.parent))
            versions += [other for other in others if isinstance(other, griffe.Object)]
        for version in versions:
            comment, line = self._modules.doc_comment(version)
            if comment:
                return comment, Place(file_of(version), line)
            if (docstring := version.docstring) and docstring.value:
                return docstring.value, Place(file_of(version), docstring.lineno or 1)
        return "", Place(file_of(item), item.lineno or 1)

    def _members(self, item: griffe.Object, choice: Choice) -> Iterator[tuple[str, griffe.Object]]:
        modules = self._modules
        if not (item.is_module or item.is_class):
            return
        for name in choice.listed if choice.listed is not None else self._names(item, choice):
            member = modules.member(item, name) or modules.find(f"{item.path}.{name}")
            if choice.listed is not None:
                if member:
                    yield name, member
                else:
                    self._reading.omit_api(self._docstring(item)[1], f"{item.path}.{name}")
            elif member and self._is_shown(member, choice):
                yield name, member

    def _names(self, item: griffe.Object, choice: Choice) -> list[str]:
        if item.is_module:
            names = self._modules.public_names(item)
            if not choice.is_sphinx:
                names += [name for name, member in item.members.items() if not member.is_alias]
            names += self._modules.submodules(item) if choice.submodules else []
        else:
            owners = self._modules.lineage(item) if choice.inherited else [item]
            names = [name for owner in owners for name in members_of(owner)]
        if choice.class_text != "class":
            names = [name for name in names if name != "__init__"]
        wanted = list(filter(choice.wants, dict.fromkeys(names)))
        return sorted(wanted) if choice.alphabetical else wanted

    def _is_shown(self, member: griffe.Object, choice: Choice) -> bool:
        if member.is_module:
            return choice.submodules
        text = self._docstring(member, inherits=choice.is_sphinx)[0]
        if ":meta private:" in text:
            return False
        own = (m for m in member.members.values() if isinstance(m, griffe.Object))
        return choice.undocumented or bool(text) or any(m.docstring for m in own if member.is_class)
