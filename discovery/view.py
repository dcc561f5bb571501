"""The gateway and its pages as one caller sees them at one moment."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.declarations import WireProtocol
from fanlight.capabilities.features.manifest import View
from fanlight.content.snapshot import Snapshot

from .navigation import Tree


@dataclass(frozen=True, slots=True)
class SiteView(View):
    """A `View` with the pages, for discovery's own documents."""

    snapshot: Snapshot | None
    tree: Tree

    @property
    def prefix(self) -> str:
        """What starts a link in HTML, which must work at whichever address the browser used."""
        return urlsplit(self.base_url).path

    @property
    def runner(self) -> AnyCapability | None:
        """The capability that runs programs, if code mode is on."""
        return next((c for c in self.capabilities if c.contract.runs_programs), None)

    def builtin(self, name: str) -> AnyCapability | None:
        return self.registry.builtin(name, self.context)

    def protocol(self, surface: str) -> WireProtocol | None:
        return self.manifest.by_surface.get(surface)
