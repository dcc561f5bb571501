"""Tell an OAuth client where to sign in, and what its token lacks."""

from urllib.parse import quote

from fanlight.capabilities import Failure, Forbidden
from fanlight.capabilities.features.manifest import RESOURCE_METADATA
from fanlight.protocols.http import Exchange

from ..access.scopes import IssuerScopes
from ..runtime import Runtime


def challenge(runtime: Runtime, exchange: Exchange, denial: Failure | None) -> bytes:
    """Write the WWW-Authenticate header of RFC 6750 and RFC 9728."""
    path = exchange.path if exchange.path in runtime.manifest.resources else ""
    fields = {}
    if isinstance(denial, Forbidden):
        fields = {"error": "insufficient_scope"}
        if denial.scopes and (names := runtime.services[IssuerScopes].names_of(denial.scopes)):
            fields["scope"] = " ".join(names)
    elif exchange.headers.get("authorization", "").lower().startswith("bearer "):
        fields = {"error": "invalid_token"}
    fields["resource_metadata"] = exchange.context.base_url + RESOURCE_METADATA + path
    safe = " !#$%&'()*+,/:;<=>?@[]^`{|}"
    return b"Bearer " + ", ".join(f'{k}="{quote(v, safe)}"' for k, v in fields.items()).encode()
