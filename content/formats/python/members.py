"""Choose the members of a module or class that its reference shows."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import griffe

from ..marks import Place
from ..reading import Reading
from .modules import Modules, is_private, is_standard
from .parsing import file_of

_MAX_HEIRS = 3
_HELPER = re.compile(r"(?:\w+\.)*+(?:TypeVar|TypeVarTuple|ParamSpec|getLogger)\(")


@dataclass(frozen=True, slots=True)
class Choice:
    """Which members of a module or class to show, and how."""

    wants: Callable[[str], bool]
    """Of all that there are, by name."""
    listed: tuple[str, ...] | None = None
    """Exactly these."""
    undocumented: bool = False
    inherited: bool = False
    apart: Collection[str] = ()
    """The bases whose members are not repeated, by their own names or their dotted ones."""
    inherits_docstrings: bool = True
    imported: bool = False
    submodules: bool = False
    alphabetical: bool = False
    class_text: Literal["class", "init", "both"] = "class"
    style: Literal["sphinx", "mkdocstrings", "whole"] = "mkdocstrings"
    """Whose rules apply. `whole` is all that a module offers, where no generator has a say."""


class Members:
    def __init__(self, reading: Reading, modules: Modules) -> None:
        self._reading, self._modules = reading, modules

    def of(self, item: griffe.Object, choice: Choice) -> Iterator[tuple[str, griffe.Object]]:
        """Yield each member that gets a section, with the name that it has there."""
        if not (item.is_module or item.is_class):
            return
        for name in choice.listed if choice.listed is not None else self._names(item, choice):
            try:
                member = self._member(item, name)
            except ValueError as error:
                self._reading.omit(place_of(item), f"API reference left out: {error}", name)
                continue
            if member and (choice.listed is not None or self._is_shown(item, name, member, choice)):
                yield name, member
            elif not member and (choice.listed or name in (self._modules.exports(item) or ())):
                self._reading.omit_api(
                    place_of(item), item.imports.get(name, f"{item.path}.{name}")
                )

    def elsewhere(self, module: griffe.Object, choice: Choice, shown: Collection[str]) -> list[str]:
        """Return the exported names that get no section: modules, and what cannot be found."""
        names = self._modules.exports(module) or self._modules.imports(module, plain=False)
        return [name for name in names if choice.wants(name) and name not in shown]

    def with_shared_bases(
        self, members: list[griffe.Object], choice: Choice
    ) -> tuple[list[griffe.Object], Choice]:
        """Return the unlisted bases that many classes share, and a choice that repeats none."""
        heirs = Counter(base for member in members for base in self._modules.lineage(member)[1:])
        listed = set(members)
        shared = [base for base, n in heirs.items() if n > _MAX_HEIRS and base not in listed]
        apart = {item.path for item in (*members, *shared) if item.is_class}
        return list(filter(has_public_members, shared)), replace(choice, apart=apart)

    def owners(self, item: griffe.Object, choice: Choice) -> list[griffe.Object]:
        """Return a class, and the bases whose members are shown as its own."""
        lineage = self._modules.lineage(item)[1:] if choice.inherited else []
        apart = (base for base in lineage if base.name in choice.apart or base.path in choice.apart)
        left_out = {ancestor for base in apart for ancestor in self._modules.lineage(base)}
        return [item, *(base for base in lineage if base not in left_out)]

    def missing_bases(self, item: griffe.Object, choice: Choice) -> list[str]:
        """Return the bases whose members would be shown if their source were at hand."""
        bases = (pair for owner in self.owners(item, choice) for pair in self._modules.bases(owner))
        names = (name for name, base in bases if not base and "." in name and not is_standard(name))
        return [name for name in dict.fromkeys(names) if name.split(".")[-1] not in choice.apart]

    def docstring(self, item: griffe.Object, *, inherits: bool) -> tuple[str, Place]:
        modules, items = self._modules, [item]
        if inherits and item.parent and item.parent.is_class:
            others = (base.members.get(item.name) for base in modules.lineage(item.parent)[1:])
            items += [other for other in others if isinstance(other, griffe.Object)]
        for version in (version for each in items for version in modules.versions(each)):
            overloads = version.overloads if isinstance(version, griffe.Function) else None
            for docstring in (each.docstring for each in (version, *(overloads or ()))):
                if docstring and docstring.value:
                    return docstring.value, Place(file_of(version), docstring.lineno or 1)
        return "", place_of(item)

    def _member(self, item: griffe.Object, name: str) -> griffe.Object | None:
        return self._modules.member(item, name) or self._modules.find(f"{item.path}.{name}")

    def _names(self, item: griffe.Object, choice: Choice) -> list[str]:
        modules = self._modules
        if item.is_class:
            names = [
                name for owner in self.owners(item, choice) for name in modules.own_names(owner)
            ]
        elif (exports := modules.exports(item)) is None:
            plain = choice.imported or (choice.style == "whole" and item.is_init_module)
            names = [*modules.own_names(item), *modules.imports(item, plain=plain)]
        else:
            names = [*exports, *(modules.own_names(item) if choice.style == "mkdocstrings" else ())]
        names += modules.submodules(item) if choice.submodules else []
        if choice.class_text != "class":
            names = [name for name in names if name != "__init__"]
        wanted = list(filter(choice.wants, dict.fromkeys(names)))
        return sorted(wanted) if choice.alphabetical else wanted

    def _is_shown(
        self, owner: griffe.Object, name: str, member: griffe.Object, choice: Choice
    ) -> bool:
        if member.is_module:
            return choice.submodules
        text = self.docstring(member, inherits=choice.inherits_docstrings)[0]
        if ":meta private:" in text:
            return False
        is_foreign = owner.is_module and member.module.path != owner.path
        if choice.style == "sphinx" and is_foreign and not choice.imported:
            # What a public module defines is described there, unless `__all__` claims it.
            is_claimed = self._modules.exports(owner) is not None
            if not (is_claimed or is_private(member.module.path)):
                return False
        if choice.style == "whole" and not text:
            is_helper = _HELPER.match(str(getattr(member, "value", "")))
            is_claimed = name == "__call__" or name in (self._modules.exports(owner) or ())
            return is_claimed or not (name.startswith("_") or is_helper)
        own = (m for m in member.members.values() if isinstance(m, griffe.Object))
        return choice.undocumented or bool(text) or any(m.docstring for m in own if member.is_class)


def has_public_members(item: griffe.Object) -> bool:
    return any(not name.startswith("_") for name in item.members)


def place_of(item: griffe.Object) -> Place:
    return Place(file_of(item), item.lineno or 1)
