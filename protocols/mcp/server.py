"""The SDK's server, with a handler for each method that the gateway serves."""

from typing import TYPE_CHECKING

from mcp import types
from mcp.server.lowlevel import Server

from fanlight.capabilities import Context
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.identity import Identity
from fanlight.capabilities.registry import Registry

from .tools import Tools

if TYPE_CHECKING:
    from fanlight.content.library import Library


def build_server(
    dispatcher: Dispatcher, identity: Identity, library: "Library | None", tools: Tools
) -> Server[Context]:
    server: Server[Context] = Server(
        identity.name,
        version=identity.version,
        description=identity.description,
        website_url=identity.public_url,
        instructions=_instructions(identity, dispatcher.registry, has_pages=library is not None),
    )
    server.add_request_handler("tools/list", types.PaginatedRequestParams, tools.on_list)
    server.add_request_handler("tools/call", types.CallToolRequestParams, tools.on_call)
    return server


def _instructions(identity: Identity, registry: Registry, *, has_pages: bool) -> str:
    advice = [identity.description]
    if identity.code_mode_only:
        advice.append(
            "Every tool here is called from a program: find signatures with `searchTools`, "
            "then run the program with `execute`."
        )
    else:
        if has_pages:
            advice.append(
                "Find pages with `search`, then `read` one by its id; pass `section` to get only "
                "that part. `ask` answers a question with quotes. Cite a page by its url."
            )
        if "execute" in registry:
            advice.append(
                "When a task needs several calls, or a small part of a large result, make the "
                "calls from one program with `execute`."
            )
    advice.append("A failed call gives JSON whose `message` says what to do next.")
    return "\n\n".join(filter(None, advice))
