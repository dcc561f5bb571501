"""The paths that discovery answers. Importing this loads nothing heavy."""

import re

MCP_CARD = "/mcp/server-card"
LEGACY_MCP_CARD = "/.well-known/mcp.json"
AGENT_CARD = "/.well-known/agent-card.json"
LEGACY_AGENT_CARD = "/.well-known/agent.json"
AI_CATALOG = "/.well-known/ai-catalog.json"
API_CATALOG = "/.well-known/api-catalog"
SKILLS = "/.well-known/agent-skills"
SKILL_INDEX = f"{SKILLS}/index.json"
UTCP = "/utcp"
GUIDE = "/llms.txt"
FULL_TEXT = "/llms-full.txt"
AUTH = "/auth.md"
ROBOTS = "/robots.txt"
SITEMAP = "/sitemap.xml"
SEARCH = "/-/search"
PLAYGROUND = "/-/playground"
PLAYGROUND_TEXT = f"{PLAYGROUND}.md"
STATIC = "/-/static"

# Served by the protocols, and advertised here.
OPENAPI = "/openapi.json"
TOOL_TYPES = "/-/tools.d.ts"
HEALTH = "/-/health"

INDEX_PART = re.compile(r"(?P<folder>.*)/llms(?:-(?P<part>[1-9][0-9]{0,8}))?\.txt")
SITEMAP_PART = re.compile(r"/sitemap-(?P<part>[1-9][0-9]{0,8})\.xml")

_CARDS = {LEGACY_MCP_CARD, AGENT_CARD, LEGACY_AGENT_CARD, AI_CATALOG, API_CATALOG}
_OTHERS = {MCP_CARD, UTCP, FULL_TEXT, AUTH, ROBOTS, SITEMAP, SEARCH, PLAYGROUND, PLAYGROUND_TEXT}


def is_card(path: str) -> bool:
    """Whether clients look for this path at the root of a host, whatever the gateway's prefix."""
    return path.removesuffix("/") in _CARDS or path.startswith(f"{SKILLS}/")


def is_reserved(path: str) -> bool:
    """Whether discovery answers at this path, so that no page can."""
    return (
        is_card(path)
        or path in _OTHERS
        or path.startswith(f"{STATIC}/")
        or bool(INDEX_PART.fullmatch(path) or SITEMAP_PART.fullmatch(path))
    )
