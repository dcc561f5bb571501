"""Write the reference of an object and its members, one section for each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

import griffe

from ..markdown.writing import blocks, code, fenced, heading
from ..marks import Place, Reference, Target
from ..reading import Reading
from .docstrings import docstring_text, is_rst
from .members import Choice, Members, has_public_members, place_of
from .modules import Modules
from .signatures import signature

_MAX_DEPTH = 5
_INHERITED_NAMES_PER_SECTION = 20


class DocstringPlace(NamedTuple):
    """Where a docstring stands."""

    place: Place
    level: int
    """Of its section's heading."""
    scopes: tuple[str, ...]
    """The dotted names from which its references start, the innermost first."""
    owner: griffe.Object
    is_rst: bool


Convert: TypeAlias = Callable[[DocstringPlace, str], str]


class _Section(NamedTuple):
    item: griffe.Object
    name: str
    """The dotted name by which it is imported."""
    level: int
    above: tuple[griffe.Object, ...] = ()


class ApiWriter:
    def __init__(self, reading: Reading, modules: Modules, convert: Convert) -> None:
        self._reading, self._modules, self._convert = reading, modules, convert
        self._members = Members(reading, modules)
        self._written: dict[str, griffe.Object] = {}
        """What has a section, by its anchor."""

    def write(
        self, item: griffe.Object, name: str, level: int, choice: Choice, more: str = ""
    ) -> str:
        """Write an object's API reference. `more` is Markdown that follows the docstring."""
        self._written.clear()
        # A module at the top has no heading, so its members take its level.
        text = blocks(self._parts(_Section(item, name, level - item.is_module), choice, more))
        names = islice(self._inherited_names(), _INHERITED_NAMES_PER_SECTION * len(self._written))
        return "".join(map(self._reading.marks.add, names)) + text

    def summary(self, item: griffe.Object, level: int) -> str:
        text, place = self._members.docstring(item, inherits=False)
        first = " ".join(text.partition("\n\n")[0].split())
        return self._convert(DocstringPlace(place, level, (item.module.path,), item, True), first)

    def _parts(self, section: _Section, choice: Choice, more: str = "") -> Iterator[str]:
        item, name, level, above = section
        self._written[name] = item
        parts = [*self._opening(section, choice), *self._texts(section, choice), more]
        if not self._reading.reserve(sum(map(len, parts))):
            raise ValueError("it makes the page too large")
        yield from parts
        if len(above) >= _MAX_DEPTH or item in above:
            return
        members = dict(self._members.of(item, choice))
        named = [(f"{name}.{last}", member) for last, member in members.items()]
        if item.is_class and choice.inherited:
            yield self._other_members(item, choice)
        elif item.is_module and choice.style == "whole" and choice.listed is None:
            others = self._members.elsewhere(item, choice, members)
            links = (self._link(f"{name}.{last}", f"{name}.{last}") for last in others)
            yield f"It also exports {', '.join(links)}." if others else ""
            shared, choice = self._members.with_shared_bases(list(members.values()), choice)
            named += [(base.path, base) for base in shared]
        for dotted, member in named:
            inner = _Section(member, dotted, level + 1, (*above, item))
            yield from self._parts(inner, replace(choice, listed=None))

    def _inherited_names(self) -> Iterator[Target]:
        """Let `Subclass.method` lead to the section of the base's method, if it has none itself."""
        anchors = {item: anchor for anchor, item in reversed(self._written.items())}
        for name, item in self._written.items():
            seen = set(item.members)
            for base in self._modules.lineage(item)[1:]:
                for last, member in base.members.items():
                    anchor = anchors.get(member) if isinstance(member, griffe.Object) else None
                    if anchor and last not in seen and f"{name}.{last}" not in self._written:
                        for owner in dict.fromkeys((name, item.path)):
                            yield Target("object", f"{owner}.{last}", anchor)
                seen.update(base.members)

    def _opening(self, section: _Section, choice: Choice) -> Iterator[str]:
        item, name, level, above = section
        names = dict.fromkeys((name, item.path, *self._modules.other_names(item)))
        targets = "".join(self._reading.marks.add(Target("object", n, name)) for n in names)
        if item.is_module and not above:
            yield f'{targets}<a id="{name}"></a>'
            return
        shown = ".".join(name.split(".")[-2:]) if above and above[-1].is_class else name
        yield targets + heading(level, code(shown), name)
        if not item.is_module:
            # Nobody chose to publish such a value, and it may be a password.
            hides_text = choice.style == "whole" and not item.docstring
            declared = signature(item, name.split(".")[-1], self._modules, hides_text=hides_text)
            yield "" if declared.isidentifier() else fenced(declared, "python")
        if isinstance(item, griffe.Class) and item.bases:
            found = zip(item.bases, self._modules.bases(item), strict=True)
            links = (self._link(str(as_is), to.path if to else path) for as_is, (path, to) in found)
            yield "Bases: " + ", ".join(links)

    def _link(self, shown: str, name: str) -> str:
        return self._reading.marks.refer(Reference("object", (name,), code(shown)), code(shown))

    def _other_members(self, item: griffe.Object, choice: Choice) -> str:
        """Name the bases whose members are not listed under a class."""
        missing = self._members.missing_bases(item, choice)
        for base in missing:
            message = f"inherited members left out: the project has no {base}"
            self._reading.omit(place_of(item), message)
        links = [code(base) for base in missing]
        if choice.style == "whole":
            owners = self._members.owners(item, choice)
            apart = (base for base in self._modules.lineage(item) if base not in owners)
            links += [
                self._link(base.name, base.path) for base in apart if has_public_members(base)
            ]
        return f"It also has the members of {', '.join(links)}." if links else ""

    def _texts(self, section: _Section, choice: Choice) -> Iterator[str]:
        item, name, level, _ = section
        docstring = partial(self._members.docstring, inherits=choice.inherits_docstrings)
        owners = [item]
        init = item.members.get("__init__") if item.is_class else None
        if isinstance(init, griffe.Function) and choice.class_text != "class":
            has_text = docstring(init, inherits=False)[0]
            owners = [item] * (choice.class_text == "both" or not has_text) + [init] * bool(
                has_text
            )
        outer, top = name.rpartition(".")[0], name.partition(".")[0]
        scopes = (name, outer, outer.rpartition(".")[0], item.module.path, top)
        for owner in owners:
            text, place = docstring(owner)
            if text:
                as_rst = choice.style == "sphinx" or is_rst(text)
                convert = partial(
                    self._convert, DocstringPlace(place, level, scopes, owner, as_rst)
                )
                yield docstring_text(text, owner, convert, reads_fields=as_rst)
