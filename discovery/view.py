"""The gateway as one caller sees it at one moment: what every document is written from."""

from collections.abc import Hashable
from dataclasses import dataclass
from urllib.parse import urlsplit

from fanlight.capabilities import Context
from fanlight.capabilities.contracts import AnyCapability
from fanlight.capabilities.identity import Identity
from fanlight.capabilities.registry import Registry
from fanlight.content.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class View:
    identity: Identity
    registry: Registry
    context: Context
    capabilities: tuple[AnyCapability, ...]
    snapshot: Snapshot | None

    @property
    def base_url(self) -> str:
        return self.context.base_url

    @property
    def prefix(self) -> str:
        """What starts a link in HTML, which must work at whichever address the browser used."""
        return urlsplit(self.base_url).path

    @property
    def audience(self) -> Hashable:
        """Callers share a cached document only when all of this is equal."""
        return self.base_url, self.context.caller.authenticated

    def url(self, path: str) -> str:
        return self.base_url + path

    def find(self, name: str) -> AnyCapability | None:
        return self.registry.find(name, self.context)

    def builtin(self, name: str) -> AnyCapability | None:
        """The bundled capability of this name: a user's own `search` may take other arguments."""
        found = self.find(name)
        return found if found and found.__module__.startswith("fanlight.") else None

    def needs_key(self, capability: AnyCapability) -> bool:
        return self.identity.private or not capability.contract.public
