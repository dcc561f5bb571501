"""The cards and catalogs from which a client learns where each protocol is."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from fanlight.capabilities.identity import MCP_VERSIONS

from . import routes
from .resources import JSON, MARKDOWN, PLAIN
from .text import one_line, slug
from .view import View

MCP_CARD_TYPE = "application/mcp-server-card+json"
AI_CATALOG_TYPE = "application/ai-catalog+json"
API_CATALOG_TYPE = 'application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"'


class Entrance(NamedTuple):
    """A document that leads into the gateway, and the link relation that says so."""

    title: str
    path: str
    relation: str
    media_type: str


GUIDE = Entrance("Agent guide", routes.GUIDE, "describedby", PLAIN)
OPENAPI = Entrance("OpenAPI description", routes.OPENAPI, "service-desc", JSON)
MCP_CARD = Entrance("MCP server card", routes.MCP_CARD, "service-desc", MCP_CARD_TYPE)
AGENT_CARD = Entrance("A2A agent card", routes.AGENT_CARD, "service-desc", JSON)
UTCP = Entrance("UTCP manual", routes.UTCP, "service-desc", JSON)
SKILLS = Entrance("Agent skills", routes.SKILL_INDEX, "describedby", JSON)
ENTRANCES = (
    GUIDE,
    OPENAPI,
    MCP_CARD,
    AGENT_CARD,
    UTCP,
    SKILLS,
    Entrance("AI catalog", routes.AI_CATALOG, "ai-catalog", AI_CATALOG_TYPE),
    Entrance("API catalog", routes.API_CATALOG, "api-catalog", "application/linkset+json"),
    Entrance("Sitemap", routes.SITEMAP, "sitemap", "application/xml"),
)


def link_header(base_url: str) -> str:
    return ", ".join(
        f'<{base_url}{to.path}>; rel="{to.relation}"; type="{to.media_type}"' for to in ENTRANCES
    )


def mcp_card(view: View) -> dict[str, Any]:
    identity = view.identity
    remote: dict[str, Any] = {
        "type": "streamable-http",
        "url": view.url("/mcp"),
        "supportedProtocolVersions": MCP_VERSIONS,
    }
    if identity.accepts_keys:
        remote["headers"] = [
            {
                "name": "Authorization",
                "description": "`Bearer` and a key from this gateway's operator.",
                "isRequired": identity.private,
                "isSecret": True,
            }
        ]
    return {
        "$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": f"{_namespace(view)}/{slug(identity.name)}",
        "title": one_line(identity.name, 100),
        "version": identity.version,
        "description": one_line(identity.description or identity.name, 100),
        "websiteUrl": view.url("/"),
        "remotes": [remote],
    }


def legacy_mcp_card(view: View) -> dict[str, Any]:
    identity = view.identity
    features = ["tools", "resources", "prompts"] if view.snapshot else ["tools"]
    return {
        "serverInfo": {"name": identity.name, "version": identity.version},
        "description": identity.description,
        "documentationUrl": view.url(routes.GUIDE),
        "transport": {"type": "streamable-http", "endpoint": view.url("/mcp")},
        "protocolVersions": MCP_VERSIONS,
        "capabilities": {feature: {} for feature in features},
        "authentication": {
            "required": identity.private,
            "schemes": ["bearer"] if identity.accepts_keys else [],
        },
    }


def ai_catalog(view: View) -> dict[str, Any]:
    name = view.identity.name
    listed = [
        ("mcp", MCP_CARD, MCP_CARD_TYPE),
        ("a2a", AGENT_CARD, "application/a2a-agent-card+json"),
        ("openapi", OPENAPI, "application/openapi+json"),
        ("utcp", UTCP, JSON),
        ("skills", SKILLS, JSON),
        ("guide", GUIDE, MARKDOWN),
    ]
    return {
        "specVersion": "1.0",
        "host": {"displayName": name, "documentationUrl": view.url(routes.GUIDE)},
        "entries": [
            {
                "identifier": f"urn:air:{_domain(view)}:{kind}:{slug(name)}",
                "displayName": f"{name}: {entrance.title}",
                "type": media_type,
                "url": view.url(entrance.path),
            }
            for kind, entrance, media_type in listed
        ],
    }


def api_catalog(view: View) -> dict[str, Any]:
    """RFC 9727: the catalog's items, then what describes each of them."""

    def links(*entrances: Entrance) -> list[dict[str, str]]:
        return [{"href": view.url(to.path), "type": to.media_type} for to in entrances]

    apis = {"/api": links(OPENAPI, UTCP), "/mcp": links(MCP_CARD), "/a2a": links(AGENT_CARD)}
    apis["/rpc"] = []
    shared = {
        "service-doc": links(GUIDE),
        "status": [{"href": view.url(routes.HEALTH), "type": JSON}],
    }
    described = [
        {"anchor": view.url(path), **({"service-desc": found} if found else {}), **shared}
        for path, found in apis.items()
    ]
    items = [{"href": view.url(path)} for path in apis]
    return {"linkset": [*described, {"anchor": view.url(routes.API_CATALOG), "item": items}]}


def _domain(view: View) -> str:
    host = urlsplit(view.base_url).hostname or ""
    return ".".join(map(slug, host.split("."))) if any(map(str.isalnum, host)) else "localhost"


def _namespace(view: View) -> str:
    """The host in reverse-DNS form. An IP address has none."""
    labels = _domain(view).split(".")
    return "localhost" if labels[-1].isdigit() else ".".join(reversed(labels))
