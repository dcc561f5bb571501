"""From a path to its page or folder, or else to a list of the closest pages."""

from collections.abc import Sequence
from dataclasses import replace

from fanlight.content.failures import ResourceNotFound
from fanlight.content.formats.markdown.plain import one_line
from fanlight.content.pages.page import Page
from fanlight.content.tree.nodes import Node, Tree

from .. import routes
from ..guide.indexes import section_index
from ..guide.markdown_pages import not_found_text, page_text
from ..guide.prose import guide
from ..resources import HTML, JSON, MARKDOWN, Resource, json_resource, redirect, resource
from ..view import SiteView
from . import html_pages

_SUFFIXES = {".md": MARKDOWN, ".html": HTML}


def page(view: SiteView, path: str, wanted: str, part: int) -> Resource | None:
    """Render a page or folder in the form that its suffix names, or else the one asked for."""
    if node := _node(view.tree, path):
        return _render(view, node, wanted, part)
    suffix = next((suffix for suffix in _SUFFIXES if path.endswith(suffix)), "")
    route = path.removesuffix(suffix)
    if suffix and (node := _node(view.tree, route)):
        return _render(view, node, _SUFFIXES[suffix], part)
    moved = view.snapshot and (view.snapshot.by_alias(path) or view.snapshot.by_alias(route))
    if not moved:
        return None
    forms = {MARKDOWN: moved.markdown_path if suffix else moved.url_path, HTML: moved.html_path}
    return redirect(view.prefix + forms[_SUFFIXES.get(suffix, wanted)])


def missing(view: SiteView, path: str, wanted: str) -> Resource:
    shown = one_line(path, 200)
    # Clients probe these for OAuth and the like, and want no reading list.
    is_probe = path.startswith(("/.well-known/", "/favicon"))
    closest: Sequence[Page] = view.snapshot.closest(shown) if view.snapshot and not is_probe else ()
    if wanted == HTML:
        return html_pages.not_found(view, shown, closest)
    if wanted == JSON:
        message = f"Nothing is at {shown!r}. The guide and index is at {view.url(routes.GUIDE)}"
        failure = ResourceNotFound(message, suggestions=[near.id for near in closest])
        return json_resource(failure.to_json(), status=404)
    return resource(not_found_text(view, shown, closest), MARKDOWN, status=404)


def _node(tree: Tree, route: str) -> Node | None:
    return tree.at(route) or (tree.root if route == "/index" else None)


def _render(view: SiteView, node: Node, media_type: str, part: int) -> Resource | None:
    if node.parent and not node.page and not node.size and not node.pages():
        return None  # A folder of unlisted pages.
    if media_type == HTML:
        found = html_pages.node_page(view, node, part)
    elif part > 1:
        found = None
    elif node.page and view.snapshot:
        found = resource(page_text(view, view.snapshot, node, node.page), MARKDOWN)
    else:
        text = section_index(view, node, 1) if node.parent else guide(view)
        found = resource(text or "", MARKDOWN)
    if found is None or node.page is None:
        return found
    links = (
        f'<{view.url(node.page.url_path)}>; rel="canonical", '
        f'<{view.url(node.page.markdown_path)}>; rel="alternate"; type="{MARKDOWN}"'
    )
    robots = {} if node.page.is_listed else {"x-robots-tag": "noindex"}
    return replace(found, headers={**found.headers, "link": links, **robots})
