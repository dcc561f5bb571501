"""MCP as a feature. The SDK takes half a second to import, so it is loaded only to serve."""

import asyncio
import logging
import re
import sys
from contextlib import redirect_stdout
from fnmatch import filter as matching

from fanlight.capabilities import inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.commands import CommandLine
from fanlight.capabilities.features.declarations import (
    Feature,
    HttpExample,
    Sample,
    SiteDocument,
    WireProtocol,
)
from fanlight.capabilities.features.manifest import View
from fanlight.capabilities.features.plugins import Plugin

from .. import jsonrpc
from ..http import Endpoint
from .cards import (
    LEAN_PATH,
    PATH,
    SIGNED_IN_PATH,
    client_settings,
    legacy_mcp_card,
    mcp_card,
    offered_path,
)
from .settings import McpSettings

log = logging.getLogger("fanlight.mcp")

_PATHS = (PATH, LEAN_PATH, SIGNED_IN_PATH)
_CARD_TYPE = "application/mcp-server-card+json"


def _check(settings: McpSettings) -> Plugin:
    if settings.code_mode_only and settings.no_code_mode:
        raise SetupError("--code-mode-only and --no-code-mode rule each other out. Drop one.")
    return Plugin()


def _check_patterns(dispatcher: Dispatcher) -> None:
    """Warn of `--tools` patterns that match nothing. An upstream's tools may still come."""
    names = [capability.name for capability in dispatcher.registry]
    for pattern in dispatcher.services[McpSettings].tools:
        if not matching(names, pattern):
            log.warning("--tools: no capability matches %r.", pattern)


def _open(dispatcher: Dispatcher = inject()) -> Endpoint:
    from .endpoint import McpEndpoint

    _check_patterns(dispatcher)
    return McpEndpoint(dispatcher)


def _serve_stdio(command: CommandLine) -> int:
    about = "List only search, read, grep, ask and your own capabilities, and reply in Markdown."
    own = {"--lean": {"action": "store_true", "help": about}}
    flags = command.parse("Serve MCP over standard input and output.", own=own)
    lean = flags.pop("lean", False)
    gateway = command.open(flags)
    from .stdio import serve_stdio

    async def main() -> None:
        async with gateway as services:
            _check_patterns(services[Dispatcher])
            await serve_stdio(services[Dispatcher], lean=lean)

    # The protocol has the file descriptor; whatever a service prints must not reach it.
    with redirect_stdout(sys.stderr):
        asyncio.run(main())
    return 0


def _example(view: View, call: Sample | None, program: Sample) -> HttpExample:
    body = jsonrpc.request("tools/list", {})
    if call:
        tool = program if view.services[McpSettings].code_mode_only else call
        body = jsonrpc.request("tools/call", tool._asdict())
    return HttpExample(PATH, body, ["Accept: application/json, text/event-stream"])


def _addresses(view: View) -> dict[str, str]:
    path = offered_path(view)
    others = {LEAN_PATH: {"MCP, all tools": PATH}, SIGNED_IN_PATH: {"MCP, anonymous": PATH}}
    return {"MCP": path} | others.get(path, {})


def _advice(view: View) -> str:
    name, url = view.identity.name, view.url(offered_path(view))
    return (
        "Add it to an MCP client with either line:\n\n"
        f"  claude mcp add --transport http {name} {url}\n"
        f'  {{"mcpServers": {{"{name}": {{"type": "http", "url": "{url}"}}}}}}'
    )


FEATURE = Feature(
    settings=McpSettings,
    plugin=_check,
    protocol=WireProtocol(
        title="MCP",
        surface="mcp",
        path=PATH,
        open=_open,
        usage=(
            f"Streamable HTTP at `$base{PATH}`. "
            f"`$base{LEAN_PATH}` has fewer tools and shorter replies."
        ),
        pattern=re.compile("|".join(_PATHS)),
        resources=_PATHS,
        offered=offered_path,
        example=_example,
        clients=client_settings,
    ),
    documents=[
        SiteDocument(
            path=f"{PATH}/server-card",
            render=mcp_card,
            media_type=_CARD_TYPE,
            name="mcp",
            title="MCP server card",
            catalog_type=_CARD_TYPE,
            is_card=True,
        ),
        SiteDocument(path="/.well-known/mcp.json", render=legacy_mcp_card),
    ],
    commands={"mcp": _serve_stdio},
    addresses=_addresses,
    advice=_advice,
)
