"""How clients find the MCP server: its cards, and the settings for well-known clients."""

import json
import shlex
from typing import Any

from fanlight.capabilities.features.declarations import KEY_HEADER, Snippet
from fanlight.capabilities.features.manifest import View
from fanlight.content.docs import Docs
from fanlight.content.formats.markdown.plain import one_line

from .selection import serves_only_docs
from .versions import MCP_VERSIONS

PATH = "/mcp"
LEAN_PATH = f"{PATH}/lean"
SIGNED_IN_PATH = f"{PATH}/signed-in"


def offered_path(view: View) -> str:
    """Return the address to give a person who connects a client."""
    if view.identity.oauth_issuer and not view.identity.private:
        return SIGNED_IN_PATH
    return LEAN_PATH if serves_only_docs(view) else PATH


def mcp_card(view: View) -> dict[str, Any]:
    identity = view.identity
    remote: dict[str, Any] = {
        "type": "streamable-http",
        "url": view.url(PATH),
        "supportedProtocolVersions": MCP_VERSIONS,
    }
    if identity.accepts_keys:
        remote["headers"] = [
            {
                "name": "Authorization",
                "description": "`Bearer` and a key from this gateway's operator.",
                "isRequired": identity.private and not identity.oauth_issuer,
                "isSecret": True,
            }
        ]
    return {
        "$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": f"{_namespace(view)}/{identity.slug}",
        "title": one_line(identity.name, 100),
        "version": identity.version,
        "description": one_line(identity.description or identity.name, 100),
        "websiteUrl": view.url("/"),
        "remotes": [remote],
    }


def legacy_mcp_card(view: View) -> dict[str, Any]:
    identity = view.identity
    features = ["tools", "resources", "prompts"] if Docs in view.services else ["tools"]
    return {
        "serverInfo": {"name": identity.name, "version": identity.version},
        "description": identity.description,
        "documentationUrl": view.url(view.path_of("guide")),
        "transport": {"type": "streamable-http", "endpoint": view.url(PATH)},
        "protocolVersions": MCP_VERSIONS,
        "capabilities": {feature: {} for feature in features},
        "authentication": {
            "required": identity.private,
            "schemes": ["bearer"] if identity.accepts_keys else [],
        },
    }


def client_settings(view: View) -> list[Snippet]:
    name, url = view.identity.slug, view.url(offered_path(view))
    server: dict[str, Any] = {"url": url}
    claude = f"claude mcp add --transport http {name} {shlex.quote(url)}"
    codex = f"codex mcp add {name} --url {shlex.quote(url)}"
    if view.connects_with_key:
        server["headers"] = {"Authorization": "Bearer YOUR_KEY"}
        claude += f" --header {KEY_HEADER}"
        codex += " --bearer-token-env-var FANLIGHT_API_KEY"
    files = [
        ("Cursor", {"mcpServers": {name: server}}, ".cursor/mcp.json"),
        ("VS Code", {"servers": {name: {"type": "http", **server}}}, ".vscode/mcp.json"),
    ]
    return [
        Snippet("Claude Code", "sh", claude),
        Snippet("Codex", "sh", codex),
        *(Snippet(title, "json", json.dumps(data, indent=2), to) for title, data, to in files),
    ]


def _namespace(view: View) -> str:
    """Return the host in reverse-DNS form. An IP address has none."""
    labels = view.domain.split(".")
    return "localhost" if labels[-1].isdigit() else ".".join(reversed(labels))
