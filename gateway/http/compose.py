"""Project a running gateway onto every HTTP protocol."""

from contextlib import AsyncExitStack

from fanlight.capabilities import Context
from fanlight.capabilities.shapes import encode_json
from fanlight.discovery.documents import Document
from fanlight.discovery.site import Site
from fanlight.protocols.a2a.endpoint import A2aEndpoint
from fanlight.protocols.codemode.catalogue import typescript_declarations
from fanlight.protocols.mcp.endpoint import McpEndpoint
from fanlight.protocols.rest.endpoint import RestEndpoint
from fanlight.protocols.rest.openapi import openapi
from fanlight.protocols.rpc import RpcEndpoint

from ..errors import SetupError
from ..runtime import Runtime
from .edge import Edge
from .pages import Pages
from .paths import DECLARATIONS, OPENAPI


async def open_edge(runtime: Runtime, stack: AsyncExitStack) -> Edge:
    settings, identity, dispatcher = runtime.settings, runtime.identity, runtime.dispatcher
    if settings.private and not runtime.auth.is_configured:
        raise SetupError("--private would shut everyone out. Set FANLIGHT_API_KEYS as well.")
    protocols = [
        RestEndpoint(dispatcher),
        McpEndpoint(dispatcher, identity, runtime.library),
        A2aEndpoint(dispatcher, runtime.backend.tasks, settings.task_seconds),
        RpcEndpoint(dispatcher),
    ]
    for protocol in protocols:
        await stack.enter_async_context(protocol.lifespan())
    documents = _documents(runtime)
    site = Site(dispatcher.registry, identity, runtime.library, documents, call=dispatcher.call)
    pages = Pages(site, runtime.parts.routes, runtime.services, runtime.backend)
    return Edge(settings, protocols, pages, runtime.auth, dispatcher.limiter, runtime.telemetry)


def _documents(runtime: Runtime) -> list[Document]:
    """What the protocols publish about themselves. Discovery serves it, but cannot import it."""
    registry = runtime.dispatcher.registry

    def description(context: Context) -> bytes:
        return encode_json(openapi(registry, runtime.identity, context))

    def declarations(context: Context) -> str:
        return typescript_declarations(registry.visible(context.for_program()))

    documents = [Document(OPENAPI, "application/json", description)]
    if not runtime.settings.no_code_mode:
        documents.append(Document(DECLARATIONS, "text/plain; charset=utf-8", declarations))
    return documents
