"""What the gateway tells a server about its client, where each request can say that anew."""

from typing import Any

from mcp import types
from mcp.client import MCPMessage, SendNext
from mcp.client.session import ClientSession

from fanlight.capabilities.definition.resources import APP_TYPE

from ...mcp.sessions import APPS
from ..connection import UpstreamCall
from .callbacks import current_call

SHOWS_APPS = {"mimeTypes": [APP_TYPE]}


def declared_for(call: UpstreamCall) -> dict[str, Any]:
    """Return the `_meta` that describes a call's own client."""
    peer = call.downstream.peer
    apps = {"extensions": {APPS: SHOWS_APPS}} if peer.shows_apps else {}
    level = {types.LOG_LEVEL_META_KEY: peer.log_level} if peer.log_level else {}
    return {types.CLIENT_CAPABILITIES_META_KEY: {**peer.capabilities, **apps}, **level}


async def declare(message: MCPMessage[ClientSession], call_next: SendNext) -> dict[str, Any]:
    """Client middleware that does so for each request of a call."""
    if (call := current_call()) and types.CLIENT_CAPABILITIES_META_KEY in message.meta:
        message = message.with_meta(declared_for(call))
    return await call_next(message)
