"""Project an open gateway onto every protocol that its features declare."""

from contextlib import AsyncExitStack

from fanlight.capabilities.definition.services import open_service
from fanlight.capabilities.errors import SetupError

from ..runtime import Runtime
from .edge import Edge
from .pages import Pages


async def open_edge(runtime: Runtime, stack: AsyncExitStack) -> Edge:
    if runtime.settings.private and not runtime.auth.is_configured:
        raise SetupError(
            "--private would shut everyone out. Set FANLIGHT_API_KEYS, a keys file or an issuer."
        )
    endpoints = {
        protocol.surface: await open_service(protocol.open, runtime.services, stack)
        for protocol in runtime.manifest.protocols
    }
    pages = {
        feature.pages.path: await open_service(feature.pages.open, runtime.services, stack)
        for feature in runtime.manifest.features
        if feature.pages
    }
    runtime.auth.warm_up(stack)
    return Edge(runtime, endpoints, Pages(runtime, pages))
