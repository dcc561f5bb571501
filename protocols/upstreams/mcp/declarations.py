"""What the gateway tells a server about its client: in a handshake, or in each request."""

from dataclasses import replace
from typing import Any

from mcp import types
from mcp.client import MCPMessage, SendNext
from mcp.client.session import ClientSession

from fanlight.capabilities.definition.resources import APP_TYPE

from ...mcp.sessions import APPS
from ..connection import UpstreamCall
from ..senders import current_sender
from .callbacks import current_call

SHOWS_APPS = {"mimeTypes": [APP_TYPE]}


def declared_for(call: UpstreamCall) -> dict[str, Any]:
    """Return the `_meta` that describes a call's own client."""
    peer = call.downstream.peer
    apps = {"extensions": {APPS: SHOWS_APPS}} if peer.shows_apps else {}
    level = {types.LOG_LEVEL_META_KEY: peer.log_level} if peer.log_level else {}
    return {types.CLIENT_CAPABILITIES_META_KEY: {**peer.capabilities, **apps}, **level}


async def declare(message: MCPMessage[ClientSession], call_next: SendNext) -> dict[str, Any]:
    """Client middleware that does so for each request of a call, and as a session opens."""
    sender = current_sender()
    if message.method == "initialize" and sender and sender.client is not None:
        # A tool may do without what its client lacks, but only if it knows.
        kept, declared = {*sender.client, "extensions"}, message.params["capabilities"]
        own = {name: each for name, each in declared.items() if name in kept}
        message = replace(message, params={**message.params, "capabilities": own})
    if (call := current_call()) and types.CLIENT_CAPABILITIES_META_KEY in message.meta:
        message = message.with_meta(declared_for(call))
    return await call_next(message)
