"""The ordered set of capabilities, and who may see which."""

from collections.abc import Iterable, Iterator

from .context import Context
from .contracts import AnyCapability, Capability, Contract
from .failures import Unauthorized, UnknownCapability
from .signatures import DefinitionError, name_of


class Registry:
    """Every listing keeps this order. `version` changes with the contents, for caches."""

    def __init__(self, capabilities: Iterable[AnyCapability] = ()) -> None:
        self.version = 0
        self._by_name: dict[str, AnyCapability] = {}
        self._visible: dict[tuple[bool, bool], tuple[AnyCapability, ...]] = {}
        self.update(add=capabilities)

    def update(self, *, add: Iterable[AnyCapability] = (), remove: Iterable[str] = ()) -> None:
        """Apply the whole change, or none of it."""
        removed = set(remove)
        changed = {name: kept for name, kept in self._by_name.items() if name not in removed}
        for capability in add:
            _check_kind(capability)
            if capability.name in changed:
                raise DefinitionError(
                    f"Two capabilities are named {capability.name!r} (the first is from "
                    f"{changed[capability.name].__module__}). Rename one, or pass it name=."
                )
            changed[capability.name] = capability
        self._by_name, self._visible = changed, {}
        self.version += 1

    def __iter__(self) -> Iterator[AnyCapability]:
        return iter(self._by_name.values())

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def visible(self, context: Context) -> tuple[AnyCapability, ...]:
        """What this caller may list and call. The same tuple comes back until a change."""
        audience = (context.caller.authenticated, context.surface == "program")
        if audience not in self._visible:
            self._visible[audience] = tuple(c for c in self if _allows(c, context))
        return self._visible[audience]

    def find(self, name: str, context: Context) -> AnyCapability | None:
        capability = self._by_name.get(name)
        return capability if capability and _allows(capability, context) else None

    def authorise(self, name: str, context: Context) -> AnyCapability:
        if capability := self.find(name, context):
            return capability
        # A program has no way to present a key, so what it cannot call does not exist there.
        if name in self._by_name and context.surface != "program":
            raise Unauthorized
        raise UnknownCapability.among(name, (c.name for c in self.visible(context)))

    def describe(self, capability: AnyCapability, context: Context) -> str:
        """The description that a tool listing gives this caller."""
        contract = capability.contract
        return (
            contract.describe(self.visible(context)) if contract.describe else contract.description
        )


def _allows(capability: AnyCapability, context: Context) -> bool:
    contract = capability.contract
    return (contract.public or context.caller.authenticated) and (
        contract.sandbox or context.surface != "program"
    )


def _check_kind(candidate: object) -> None:
    if isinstance(candidate, Contract):
        raise DefinitionError(
            f"{candidate.name} is a contract with no handler. Register the function that "
            f"@{candidate.name}.implement decorates instead."
        )
    if not isinstance(candidate, Capability):
        raise DefinitionError(
            f"{name_of(candidate)} is not a capability. Decorate it with @capability."
        )
