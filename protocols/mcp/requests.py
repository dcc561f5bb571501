"""What the handlers of MCP methods share."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from mcp.server.context import ServerRequestContext
from mcp.types import CLIENT_CAPABILITIES_META_KEY, PaginatedRequestParams

from fanlight.capabilities import Context, InvalidInput
from fanlight.capabilities.features.identity import Identity

from .revisions import is_modern

# No state outlives a message, so the SDK's slot for lifespan state holds the call's context.
Request: TypeAlias = ServerRequestContext[Context]
Result: TypeAlias = dict[str, Any]


@dataclass(slots=True)
class ToolCall:
    """All that a tool call needs of a `Request`."""

    lifespan_context: Context
    protocol_version: str
    params: dict[str, Any] | None


AnyRequest: TypeAlias = Request | ToolCall


def cache_hint(identity: Identity, request: Request, seconds: int = 0) -> Result:
    """Return a result's cache fields. Where keys exist, no shared cache may keep an answer."""
    personal = identity.accepts_keys or request.lifespan_context.caller.authenticated
    return {
        "resultType": "complete",
        "ttlMs": seconds * 1000,
        "cacheScope": "private" if personal else "public",
    }


def client_capabilities(request: AnyRequest) -> Result:
    """Return what a client says that it can do. Older revisions say so only for a session."""
    if not (is_modern(request.protocol_version) and request.params):
        return {}
    declared: Result = request.params["_meta"][CLIENT_CAPABILITIES_META_KEY]
    return declared


def refuse_cursor(params: PaginatedRequestParams | None) -> None:
    """Refuse a cursor for a listing that comes whole, as many clients read only one page."""
    if params and params.cursor:
        raise InvalidInput.of([("cursor", "This listing has one page. Leave the cursor out")])
