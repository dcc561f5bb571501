"""The gateway and its pages as one caller sees them at one moment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.declarations import WireProtocol
from fanlight.capabilities.features.manifest import View
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.tree.nodes import Tree

from .sidebar import Sidebars
from .switches import Switches


class Navigation:
    """All that is worked out once for a snapshot, so that each page is quick to render."""

    def __init__(self, snapshot: Snapshot | None, is_reserved: Callable[[str], bool]) -> None:
        self.tree = Tree(snapshot, is_reserved)
        self.sidebars, self.switches = Sidebars(self.tree), Switches(self.tree)


@dataclass(frozen=True, slots=True)
class SiteView(View):
    """A `View` with the pages, for discovery's own documents."""

    snapshot: Snapshot | None
    navigation: Navigation
    is_widget: bool = False
    """Whether its HTML is for a page of another site."""

    @property
    def tree(self) -> Tree:
        return self.navigation.tree

    @property
    def prefix(self) -> str:
        """Return what starts each link in HTML: only a path, so that it works at any address."""
        return self.base_url if self.is_widget else urlsplit(self.base_url).path

    @property
    def runner(self) -> AnyCapability | None:
        """Return the capability that runs programs, if code mode is on."""
        return next((c for c in self.capabilities if c.contract.runs_programs), None)

    def builtin(self, name: str) -> AnyCapability | None:
        return self.registry.builtin(name, self.context)

    def protocol(self, surface: str) -> WireProtocol | None:
        return self.manifest.by_surface.get(surface)


class PagesNeeded(Exception):
    """A document is written from the pages, which are still loading."""


class EarlyView(SiteView):
    """The view while the docs load. Nothing can take it for that of a site without pages."""

    def __getattribute__(self, name: str) -> Any:
        if name in ("snapshot", "navigation"):
            raise PagesNeeded
        return super().__getattribute__(name)
