"""The ordered set of capabilities, and who may see which."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from cachetools import LRUCache

from ..definition.contracts import PRIVATE, AnyCapability, Capability, Contract
from ..definition.signatures import name_of
from ..definition.standard_failures import Forbidden, Unauthorized, UnknownCapability
from ..errors import DefinitionError
from .context import PROGRAM, Context

T = TypeVar("T")

_KEPT_LISTINGS = 256
# More threads would only take more turns from the event loop.
_BUILDER = ThreadPoolExecutor(2, thread_name_prefix="fanlight-listing")


class Registry:
    """Holds the capabilities, in the order of every listing. `version` changes with them."""

    def __init__(
        self, own: Iterable[AnyCapability] = (), builtins: Iterable[AnyCapability] = ()
    ) -> None:
        self.version = 0
        self.builtins = {capability.name: capability for capability in builtins}
        """Fanlight's own capabilities, with those that have been replaced."""
        self._all: dict[str, AnyCapability] = {}
        self._personal: Mapping[str, tuple[AnyCapability, ...]] = {}
        self._lock = threading.Lock()
        self.update(add=own)
        replaced = {capability.name for capability in self if capability.contract.replaces}
        self.update(add=(c for c in self.builtins.values() if c.name not in replaced))

    def update(
        self,
        *,
        add: Iterable[AnyCapability] = (),
        remove: Iterable[str] = (),
        personal: Mapping[str, tuple[AnyCapability, ...]] | None = None,
    ) -> None:
        """Apply the whole change, or none of it.

        `personal` has, by caller, the tools that an upstream has shown to that caller alone.
        """
        removed = set(remove)
        changed = {name: kept for name, kept in self._all.items() if name not in removed}
        for capability in add:
            _check_kind(capability)
            if capability.name in changed:
                is_builtin = capability is self.builtins.get(capability.name)
                advice = " To take the built-in's place, pass replaces=True." if is_builtin else ""
                raise DefinitionError(
                    f"Two capabilities are named {capability.name!r} (the first is from "
                    f"{changed[capability.name].__module__}). Rename one, or pass it name=.{advice}"
                )
            changed[capability.name] = capability
        self._all = changed
        self._personal = self._personal if personal is None else personal
        self._anyones = {c.name: c for own in {*self._personal.values()} for c in own} | changed
        self._approvers = sorted({c.contract.approvers for c in self._anyones.values()} - {()})
        self._by_name = {
            name: c
            for name, c in changed.items()
            if c.contract.kind == "tool" and (self._approvers or not c.contract.is_for_approvers)
        }
        views = {own: self._with(own) for own in {*self._personal.values()}}
        self._views = {caller: views[own] for caller, own in self._personal.items()}
        self._listings: LRUCache[Hashable, Any] = LRUCache(_KEPT_LISTINGS)
        self.version += 1

    def __iter__(self) -> Iterator[AnyCapability]:
        return iter(self._by_name.values())

    def of_every_kind(self) -> Iterable[AnyCapability]:
        """Return the resources and prompts too. Iterating gives only the tools."""
        return self._all.values()

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name or (name in self._anyones and name not in self._all)

    def audience(self, context: Context) -> Hashable:
        """Return the key of cached listings, which holds until the next `update`."""
        return context.caller.audience, context.surface == PROGRAM, id(self._view(context))

    def listing(self, context: Context, build: Callable[[Context], T]) -> T:
        """Return what `build` makes for this audience, cached until the capabilities change."""
        listings, key = self._listings, (build, self.audience(context))
        with self._lock:
            listing: T | None = listings.get(key)
        if listing is None:
            listing = build(context)
            with self._lock:
                listings[key] = listing
        return listing

    async def large_listing(self, context: Context, build: Callable[..., T], *more: Hashable) -> T:
        """Return a cached listing that is built once, in a thread. `build` also gets `more`."""
        listings, key = self._listings, (build, self.audience(context), more)
        with self._lock:
            if (building := listings.get(key)) is None:
                building = listings[key] = _BUILDER.submit(build, context, *more)
        listing: T = building.result() if building.done() else await _result_of(building)
        return listing

    def visible(self, context: Context) -> tuple[AnyCapability, ...]:
        """Return what this caller may list and call."""
        return self.listing(context, self._allowed)

    def with_app_tools(self, context: Context) -> tuple[AnyCapability, ...]:
        """Return that, and the tools that only an app's page is to call."""
        return self.listing(context, self._with_app_tools)

    def builtin(self, name: str, context: Context) -> AnyCapability | None:
        """Return the built-in of this name, or a replacement that needs the same arguments."""
        found, original = self.find(name, context), self.builtins.get(name)
        return found if found and original and _required(found) == _required(original) else None

    def find(self, name: str, context: Context) -> AnyCapability | None:
        capability = self._view(context).get(name)
        return capability if capability and self._allows(capability, context) else None

    def lister_of(self, name: str, context: Context) -> AnyCapability | None:
        """Return the capability whose call may add one of this name, which is not there yet."""
        if name in self._view(context):
            return None
        upstream = self._anyones[name].contract.upstream if name in self._anyones else None
        for lister in self.listers(context):
            prefix = lister.contract.lists_prefix
            if lister.contract.upstream == upstream or (prefix and name.startswith(prefix)):
                return lister
        return None

    def listers(self, context: Context) -> list[AnyCapability]:
        return [c for c in self.visible(context) if c.contract.lists_prefix is not None]

    def authorise(
        self, name: str, context: Context, capability: AnyCapability | None = None
    ) -> AnyCapability:
        """Return the capability to call, or raise the failure that tells this caller why not."""
        capability = capability or self._view(context).get(name)
        if capability and self._allows(capability, context):
            return capability
        # A program has no way to present a key, so what its caller cannot list does not exist.
        if context.surface == PROGRAM:
            self._refuse_if_only_direct(name, context)
        elif capability:
            contract = capability.contract
            scopes = (
                self._approvers[0] if contract.is_for_approvers else contract.scopes or [PRIVATE]
            )
            raise Forbidden.without(scopes) if context.caller.authenticated else Unauthorized
        raise UnknownCapability.among(name, (c.name for c in self.visible(context)))

    def describe(self, capability: AnyCapability, context: Context) -> str:
        """Return the description that a tool listing gives this caller."""
        contract = capability.contract
        return (
            contract.describe(self.visible(context)) if contract.describe else contract.description
        )

    def _refuse_if_only_direct(self, name: str, context: Context) -> None:
        """Say so if a program names what its caller can list, and can call only directly."""
        spelt = name.replace("-", "_")
        for each in self.visible(replace(context, surface="python")):
            if not each.contract.sandbox and each.name.replace("-", "_") == spelt:
                raise UnknownCapability(
                    f"A program cannot call {each.name!r}, which lacks `sandbox=True`. "
                    "Call it directly.",
                    suggestions=[],
                )

    def _allowed(self, context: Context) -> tuple[AnyCapability, ...]:
        return tuple(c for c in self._with_app_tools(context) if c.contract.is_for_models)

    def _with_app_tools(self, context: Context) -> tuple[AnyCapability, ...]:
        return tuple(c for c in self._view(context).values() if self._allows(c, context))

    def _view(self, context: Context) -> Mapping[str, AnyCapability]:
        caller = context.caller
        return self._views.get(caller.id, self._by_name) if caller.authenticated else self._by_name

    def _with(self, own: tuple[AnyCapability, ...]) -> dict[str, AnyCapability]:
        """Put one caller's tools in place of those that would have them listed."""
        listed = {c.contract.upstream for c in own}
        return {c.name: c for c in self if c.contract.upstream not in listed} | {
            c.name: c for c in own
        }

    def _allows(self, capability: AnyCapability, context: Context) -> bool:
        contract, caller = capability.contract, context.caller
        if context.surface == PROGRAM and not (contract.sandbox and contract.is_for_models):
            return False
        if contract.is_for_approvers:
            return any(map(caller.holds, self._approvers))
        return caller.may_use(contract.scopes, is_public=contract.public) or any(
            map(caller.holds, contract.any_scopes)
        )


async def _result_of(building: Future[T]) -> T:
    """Await a shared future, so that a caller who gives up does not cancel it for the others."""
    return await asyncio.shield(asyncio.wrap_future(building))


def _required(capability: AnyCapability) -> set[str]:
    return set(capability.contract.input.schema.get("required", ()))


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
