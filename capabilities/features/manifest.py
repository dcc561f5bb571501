"""The features that are on, and the view of them from which documents are written."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..calls.context import Context
from ..calls.registry import Registry
from ..definition.contracts import AnyCapability
from .declarations import Feature, SiteDocument, WireProtocol
from .identity import Identity, slug

OWN_PREFIX = "/-/"
HEALTH_PATH = f"{OWN_PREFIX}health"
SIGN_IN_PATH, SIGN_OUT_PATH = f"{OWN_PREFIX}sign-in", f"{OWN_PREFIX}sign-out"
ISSUER_PATH, CALLBACK_PATH = f"{SIGN_IN_PATH}/issuer", f"{SIGN_IN_PATH}/callback"
WELL_KNOWN = "/.well-known/"
RESOURCE_METADATA = f"{WELL_KNOWN}oauth-protected-resource"


class Manifest:
    """Tells which feature answers at a path."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.protocols = [feature.protocol for feature in features if feature.protocol]
        self.by_surface = {protocol.surface: protocol for protocol in self.protocols}
        self.resources = [path for protocol in self.protocols for path in protocol.resources]
        self.documents = [document for feature in features for document in feature.documents]
        self.advertised = [document for document in self.documents if document.title]
        self._by_path = {document.path: document for document in self.documents}
        self._patterns = [(d.pattern, d) for d in self.documents if d.pattern]
        self._reserved = {path for feature in features for path in feature.reserved}

    def protocol_at(self, path: str) -> WireProtocol | None:
        for protocol in self.protocols:
            if protocol.claims(path):
                return protocol
        return None

    def document_at(self, path: str) -> SiteDocument | None:
        matching = (document for pattern, document in self._patterns if pattern.fullmatch(path))
        return self._by_path.get(path) or next(matching, None)

    def is_card(self, path: str) -> bool:
        document = self.document_at(path)
        return document is not None and (document.is_card or path.startswith(WELL_KNOWN))

    def is_reserved(self, path: str) -> bool:
        """Return whether the gateway itself answers at a path, so that a page cannot."""
        is_own = path.startswith(OWN_PREFIX) or path in self._reserved
        return is_own or bool(self.protocol_at(path) or self.document_at(path))


@dataclass(frozen=True, slots=True)
class View:
    """The gateway as one caller sees it: what every document is written from."""

    identity: Identity
    manifest: Manifest
    registry: Registry
    services: Mapping[Any, Any]
    context: Context
    path: str
    """The one that was asked for."""

    @property
    def capabilities(self) -> tuple[AnyCapability, ...]:
        return self.registry.visible(self.context)

    @property
    def base_url(self) -> str:
        return self.context.base_url

    @property
    def domain(self) -> str:
        """Return the gateway's host, in the characters that an identifier allows."""
        host = urlsplit(self.base_url).hostname or ""
        return ".".join(map(slug, host.split("."))) if any(map(str.isalnum, host)) else "localhost"

    @property
    def cache_key(self) -> Hashable:
        """Return all that two requests must agree in to share a cached document."""
        return self.base_url, self.registry.audience(self.context), self.path

    @property
    def connects_with_key(self) -> bool:
        """Return whether a client must send a key to be offered what this caller is."""
        if self.identity.private:
            return not self.identity.oauth_issuer
        return self.context.caller.authenticated

    def url(self, path: str) -> str:
        return self.base_url + path

    def path_of(self, name: str) -> str:
        """Return the path of another feature's document, or `/` if that feature is off."""
        return next((d.path for d in self.manifest.documents if d.name == name), "/")

    def needs_key(self, capability: AnyCapability) -> bool:
        return self.identity.private or not capability.contract.public
