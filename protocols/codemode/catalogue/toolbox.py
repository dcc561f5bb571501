"""The names by which a program reaches the capabilities that its caller may use."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from fanlight.capabilities.definition.contracts import AnyCapability, AnyContract

from .signatures import Signature

if TYPE_CHECKING:
    from .finder import Finder

_NAMED_INTERFACE = re.compile(r"""__getToolInterface\(\s*(["'])([\w.-]+)\1\s*\)""", re.ASCII)


class Toolbox:
    """The tools that one audience's programs can call, by every name that reaches them."""

    def __init__(self, capabilities: Sequence[AnyCapability]) -> None:
        contracts = [c.contract for c in capabilities if c.contract.sandbox]
        self._names: dict[str, str] = {}
        self.signatures: list[Signature] = []
        plain = {contract.name for contract in contracts if len(contract.path) == 1}
        registered = {contract.name for contract in contracts}
        for contract in contracts:
            path = self._free_path(contract, plain, registered)
            self._names[".".join(path)] = contract.name
            self.signatures.append(Signature(contract, path))
        self._by_name = {signature.contract.name: signature for signature in self.signatures}
        self.listed = " ".join(self._names)
        self.groups = list(dict.fromkeys(_identifier(c.path[0]) for c in contracts if c.path[1:]))
        for contract in contracts:
            for path in (contract.path, *contract.aliases):
                self._names.setdefault(".".join(path), contract.name)

    def name_of(self, dotted: str) -> str:
        """Return the capability that a program's name means. An unknown one is refused later."""
        if name := self._names.get(dotted):
            return name
        respelt = ".".join(map(_identifier, dotted.split(".")))
        return self._names.get(respelt) or dotted.replace(".", "_")

    def signature_of(self, name: str) -> Signature | None:
        return self._by_name.get(name)

    @cached_property
    def finder(self) -> "Finder":
        from .finder import Finder  # Most gateways are never asked, and need not load tantivy.

        return Finder(self.signatures)

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        """Return what is embedded for each tool."""
        from .words import spaced

        return tuple(f"{spaced(s.contract.path[-1])}: {s.gist}" for s in self.signatures)

    def interfaces_for(self, code: str) -> dict[str, str]:
        """Return the interfaces that a program may ask for. All of a large API's take seconds."""
        asked = {_identifier(found[2]) for found in _NAMED_INTERFACE.finditer(code)}
        wants_all = wants_interfaces(_NAMED_INTERFACE.sub("", code))
        return {
            dotted: self._by_name[name].typescript
            for dotted, name in self._names.items()
            if wants_all or _identifier(dotted) in asked
        }

    def _free_path(
        self, contract: AnyContract, plain: set[str], registered: set[str]
    ) -> tuple[str, ...]:
        """Prefer a path of identifiers, but never one that would hide another tool."""
        path = tuple(map(_identifier, contract.path))
        dotted = ".".join(path)
        renamed = dotted != contract.name
        hides = path[0] in plain if len(path) > 1 else renamed and dotted in registered
        if hides or len(path) > 2 or dotted in self._names:
            return (contract.name,)
        return path


def wants_interfaces(code: str) -> bool:
    return "__interfaces" in code or "__getToolInterface" in code


def toolbox_of(capabilities: Sequence[AnyCapability]) -> Toolbox:
    return _toolbox_of(tuple(capabilities))


_toolbox_of = lru_cache(maxsize=32)(Toolbox)


def _identifier(name: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII) or "_"
