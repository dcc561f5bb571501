"""Access as a feature: the metadata that tells a client where to sign in, and `fanlight keys`."""

import re
from typing import Any
from urllib.parse import urlsplit

from fanlight.capabilities.features.declarations import Feature, SiteDocument
from fanlight.capabilities.features.manifest import RESOURCE_METADATA, View

from .command import keys
from .scopes import IssuerScopes
from .settings import AccessSettings


def _metadata(view: View) -> dict[str, Any] | None:
    """Write the metadata of RFC 9728. A client may put a prefix after the well-known path."""
    path, prefix = view.path.removeprefix(RESOURCE_METADATA), urlsplit(view.base_url).path
    known = ("", *view.manifest.resources)
    if (path := path if path in known else path.removeprefix(prefix)) not in known:
        return None
    scopes = view.services[IssuerScopes].to_ask()
    return {
        "resource": view.url(path),
        "resource_name": view.identity.name,
        "authorization_servers": [view.identity.oauth_issuer],
        "bearer_methods_supported": ["header"],
    } | ({"scopes_supported": scopes} if scopes else {})


FEATURE = Feature(
    settings=AccessSettings,
    is_on=lambda settings: settings.oauth_issuer is not None,
    documents=[
        SiteDocument(
            pattern=re.compile(f"{re.escape(RESOURCE_METADATA)}(/.*)?"),
            render=_metadata,
            is_never_private=True,
        )
    ],
    spare_commands={"keys": keys},
)
