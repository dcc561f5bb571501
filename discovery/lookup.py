"""From a path to what is there. This runs off the event loop, and its results are cached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname
from urllib.parse import quote

from fanlight.content.failures import ResourceNotFound
from fanlight.content.pages import Page

from . import cards, crawlers, guide, html_pages, routes, utcp
from .agent_card import (
    CARD_VARIES_BY,
    agent_card,
    dual_agent_card,
    legacy_agent_card,
    may_be_legacy,
)
from .files import static_file
from .indexes import section_index
from .markdown_pages import not_found_text, page_text
from .navigation import Node, Tree
from .resources import (
    HTML,
    JSON,
    MARKDOWN,
    PLAIN,
    Resource,
    json_resource,
    negotiate,
    redirect,
    resource,
)
from .text import one_line
from .view import View

_DUAL_CARD = "the agent card for either version"
_XML = "application/xml"
_SUFFIXES = {".md": MARKDOWN, ".html": HTML}

_GENERATED: dict[str, Callable[[View, Tree], Resource]] = {
    routes.MCP_CARD: lambda v, _: json_resource(cards.mcp_card(v), cards.MCP_CARD_TYPE),
    routes.LEGACY_MCP_CARD: lambda v, _: json_resource(cards.legacy_mcp_card(v)),
    routes.AGENT_CARD: lambda v, _: json_resource(
        agent_card(v.identity, v.capabilities, v.base_url)
    ),
    routes.LEGACY_AGENT_CARD: lambda v, _: json_resource(
        legacy_agent_card(v.identity, v.capabilities, v.base_url)
    ),
    routes.AI_CATALOG: lambda v, _: json_resource(cards.ai_catalog(v), cards.AI_CATALOG_TYPE),
    routes.API_CATALOG: lambda v, _: json_resource(cards.api_catalog(v), cards.API_CATALOG_TYPE),
    routes.SKILL_INDEX: lambda v, _: json_resource(guide.skill_index(v)),
    routes.UTCP: lambda v, _: json_resource(utcp.manual(v)),
    routes.GUIDE: lambda v, tree: resource(guide.guide(v, tree), PLAIN),
    routes.AUTH: lambda v, _: resource(guide.auth(v), MARKDOWN),
    routes.ROBOTS: lambda v, _: resource(crawlers.robots(v), PLAIN),
    routes.SITEMAP: lambda v, _: resource(crawlers.sitemap(v), _XML),
    routes.PLAYGROUND: html_pages.playground,
    routes.PLAYGROUND_TEXT: lambda v, _: resource(guide.playground(v), MARKDOWN),
    _DUAL_CARD: lambda v, _: json_resource(dual_agent_card(v.identity, v.capabilities, v.base_url)),
}


def variant(path: str, headers: Mapping[str, str]) -> tuple[str, str | None]:
    """Which document a request for a reserved path gets, and the headers that decide it."""
    if path == routes.AGENT_CARD:
        return _DUAL_CARD if may_be_legacy(headers) else path, CARD_VARIES_BY
    if path == routes.PLAYGROUND:
        wanted = negotiate(headers.get("accept", ""), HTML, MARKDOWN)
        return path if wanted == HTML else routes.PLAYGROUND_TEXT, "Accept"
    return path, None


def reserved(view: View, tree: Tree, path: str) -> Resource | None:
    """One of discovery's own documents."""
    if path in _GENERATED:
        return _GENERATED[path](view, tree)
    if path.startswith(routes.STATIC):
        return static_file(path)
    if path.startswith(routes.SKILLS):
        return _skill_file(view, path.removeprefix(f"{routes.SKILLS}/"))
    if match := routes.SITEMAP_PART.fullmatch(path):
        text = crawlers.sitemap_part(view, int(match["part"]))
        return resource(text, _XML) if text else None
    if (match := routes.INDEX_PART.fullmatch(path)) and (match["folder"] or "/") in tree.nodes:
        text = section_index(view, tree.nodes[match["folder"] or "/"], int(match["part"] or 1))
        return resource(text, PLAIN) if text else None
    return None


def page(view: View, tree: Tree, path: str, wanted: str, part: int) -> Resource | None:
    """A page or folder: in the form that its suffix names, or else the one that was asked for."""
    if node := _node(tree, path):
        return _render(view, tree, node, wanted, part)
    suffix = next((suffix for suffix in _SUFFIXES if path.endswith(suffix)), "")
    route = path.removesuffix(suffix)
    if suffix and (node := _node(tree, route)):
        return _render(view, tree, node, _SUFFIXES[suffix], part)
    moved = view.snapshot and (view.snapshot.by_alias(path) or view.snapshot.by_alias(route))
    if not moved:
        return None
    forms = {MARKDOWN: moved.markdown_path if suffix else moved.url_path, HTML: moved.html_path}
    return redirect(view.prefix + forms[_SUFFIXES.get(suffix, wanted)])


def missing(view: View, tree: Tree, path: str, wanted: str) -> Resource:
    shown = one_line(path, 200)
    # Clients probe these for OAuth and the like, and want no reading list.
    is_probe = path.startswith(("/.well-known/", "/favicon"))
    closest: Sequence[Page] = view.snapshot.closest(shown) if view.snapshot and not is_probe else ()
    if wanted == HTML:
        return html_pages.not_found(view, tree, shown, closest)
    if wanted == JSON:
        message = f"Nothing is at {shown!r}. The guide and index is at {view.url(routes.GUIDE)}"
        failure = ResourceNotFound(message, suggestions=[near.id for near in closest])
        return json_resource(failure.to_json(), status=404)
    return resource(not_found_text(view, shown, closest), MARKDOWN, status=404)


def _node(tree: Tree, route: str) -> Node | None:
    return tree.nodes.get(route) or (tree.root if route == "/index" else None)


def _render(view: View, tree: Tree, node: Node, media_type: str, part: int) -> Resource | None:
    if media_type == HTML:
        found = html_pages.node_page(view, tree, node, part)
    elif part > 1:
        found = None
    elif node.page and view.snapshot:
        found = resource(page_text(view, view.snapshot, node, node.page), MARKDOWN)
    else:
        text = section_index(view, node, 1) if node.parent else guide.guide(view, tree)
        found = resource(text or "", MARKDOWN)
    if found is None or node.page is None:
        return found
    links = (
        f'<{view.url(node.page.url_path)}>; rel="canonical", '
        f'<{view.url(node.page.markdown_path)}>; rel="alternate"; type="{MARKDOWN}"'
    )
    return replace(found, headers={**found.headers, "link": links})


def _skill_file(view: View, path: str) -> Resource | None:
    name, _, file = path.partition("/")
    skill = guide.skills(view).get(name)
    if skill and file == "SKILL.md":
        return resource(skill.source, MARKDOWN)
    if skill and skill.page and view.snapshot:
        # A skill names the files beside it by relative paths.
        beside = f"{dirname('/' + skill.page.source_path).rstrip('/')}/{file}"
        if view.snapshot.asset(beside):
            return redirect(view.prefix + quote(beside))
        if found := view.snapshot.by_alias(beside):
            return redirect(view.prefix + found.markdown_path)
    return None
