"""The site as people get it: pages, folders, search and the 404 page."""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from fanlight.content.formats.markdown.headings import Heading
from fanlight.content.pages.page import Page
from fanlight.content.rendering import portable_text

from ..guide.examples import Examples
from ..navigation import Node
from ..resources import HTML, Resource, resource
from ..templating import render
from ..view import SiteView
from .files import static_path
from .markup import code_block, to_html

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' https: data:; media-src 'self' https:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
ENTRIES_IN_A_LISTING = 120
_MOST_HEADINGS = 80
_MOST_BACKLINKS = 40
_MOST_MENTIONS = 6
# A README often has a logo and then a title, both in HTML.
_OPENS_WITH_H1 = re.compile(r"(?:\s|<(?!h1)[^<>]*+>)*+<h1")


def node_page(view: SiteView, node: Node, part: int) -> Resource | None:
    """A page, a folder's listing, or both. `part` pages through a long listing."""
    parts = math.ceil(len(node.children) / ENTRIES_IN_A_LISTING) or 1
    if part > parts:
        return None
    listing = node.children[(part - 1) * ENTRIES_IN_A_LISTING :][:ENTRIES_IN_A_LISTING]
    paging: dict[str, Any] = {"listing": listing, "part": part, "parts": parts}
    page, snapshot = node.page, view.snapshot
    if page is None or snapshot is None:
        template = "folder.html" if node.parent else "home.html"
        return html_page(template, view, node, examples=Examples(view), **paging)
    links = [edge.page for edge in snapshot.links(page)]
    if parts == 1 and _introduces_children(node, page, links):
        paging["listing"] = []
    body = to_html(portable_text(snapshot, page, view.prefix))
    return html_page(
        "page.html",
        view,
        node,
        page=page,
        body=body,
        has_title=page.opens_with_title or bool(_OPENS_WITH_H1.match(body)),
        lead=_lead(page),
        outline=_outline(page),
        around=view.tree.around(page),
        links=links,
        backlinks=[edge.page for edge in snapshot.backlinks(page)],
        most_backlinks=_MOST_BACKLINKS,
        # Every page names the home page, since its title is the product's name.
        mentions=list(islice(snapshot.mentions(page), _MOST_MENTIONS)) if node.parent else [],
        **paging,
    )


def search_page(view: SiteView, query: str, outcome: dict[str, Any] | None) -> Resource:
    """`outcome` is the output of `search`, or its failure."""
    return html_page("search.html", view, query=query, outcome=outcome)


def not_found(view: SiteView, path: str, closest: Sequence[Page]) -> Resource:
    return html_page("not_found.html", view, status=404, path=path, closest=closest)


def html_page(
    template: str,
    view: SiteView,
    node: Node | None = None,
    *,
    status: int = 200,
    **values: object,
) -> Resource:
    text = render(
        template,
        view,
        tree=view.tree,
        node=node,
        sidebar=view.tree.sidebar(node),
        prefix=view.prefix,
        static=view.prefix + static_path(),
        code_block=code_block,
        **values,
    )
    headers = {"content-security-policy": POLICY, "referrer-policy": "same-origin"}
    return resource(text, HTML, status=status, headers=headers)


def _lead(page: Page) -> str:
    """The front matter's description, unless the page says it itself."""

    def letters(text: str) -> str:
        return re.sub(r"\]\([^()]*\)|[\W_]", "", text).casefold()

    lead = page.document.front.description
    return "" if letters(lead)[:24] in letters(page.text[:20_000]) else lead


def _outline(page: Page) -> list[Heading]:
    """The top two levels under the title, or only the first where that would be too long."""
    headings = page.outline[1:] if page.opens_with_title else page.outline
    top = min((heading.level for heading in headings), default=0)
    shown = [heading for heading in headings if heading.level <= top + 1]
    if len(shown) > _MOST_HEADINGS:
        shown = [heading for heading in shown if heading.level == top]
    return shown[: _MOST_HEADINGS * 3]


def _introduces_children(node: Node, page: Page, links: list[Page]) -> bool:
    """Whether a listing would add nothing to an index page."""
    if node.parent is None:
        return len(page.text) > 600
    linked = set(links)
    return all(child.page in linked for child in node.children)
