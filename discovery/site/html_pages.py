"""The site as people get it: pages, folders, search and the 404 page."""

import math
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from fanlight.content.pages.page import Page
from fanlight.content.pages.rendering import portable_text
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.tree.nodes import Node

from ..guide.examples import Examples
from ..resources import HTML, Resource, resource
from ..sidebar import SIBLINGS
from ..templating import render
from ..view import SiteView
from .code.blocks import code_block
from .connections import connections_of
from .files import static_path
from .hero import hero_of
from .markup import to_html
from .outline import outline_of
from .quotes import quote_html
from .searching import Search, scope_of

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' https: data:; media-src 'self' https:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
ENTRIES_IN_A_LISTING = 120
# A README often has a logo and then a title, both in HTML.
_OPENS_WITH_H1 = re.compile(r"(?:\s|<(?!h1)[^<>]*+>)*+<h1")


def node_page(view: SiteView, node: Node, part: int) -> Resource | None:
    """Render a page, a folder's listing, or both. `part` pages through a long listing."""
    children = view.navigation.sidebars.listing(node)
    parts = math.ceil(len(children) / ENTRIES_IN_A_LISTING) or 1
    if part > parts:
        return None
    listing = children[(part - 1) * ENTRIES_IN_A_LISTING : part * ENTRIES_IN_A_LISTING]
    paging: dict[str, Any] = {"listing": listing, "part": part, "parts": parts}
    page, snapshot = node.page, view.snapshot
    if page is None or snapshot is None:
        template = "folder.html" if node.parent else "home.html"
        return html_page(template, view, node, examples=Examples(view), **paging)
    if parts == 1 and _introduces(listing, page, snapshot):
        paging["listing"] = []
    body = to_html(portable_text(snapshot, page, view.prefix))
    return html_page(
        "page.html",
        view,
        node,
        page=page,
        body=body,
        has_title=page.document.opens_with_title or bool(_OPENS_WITH_H1.match(body)),
        lead=_lead(page),
        outline=outline_of(page),
        hero=hero_of(snapshot, page, view.prefix),
        connections=connections_of(page, snapshot, view.tree),
        **paging,
    )


def not_found(view: SiteView, path: str, closest: Sequence[Page]) -> Resource:
    """Render the 404 page in the edition that the path starts in."""
    above = (view.tree.at(folder.as_posix()) for folder in PurePosixPath(path).parents)
    edition = view.tree.edition_at(next(filter(None, above), view.tree.root))
    search = Search(scope_of(view, edition))
    return html_page("not_found.html", view, status=404, search=search, path=path, closest=closest)


def html_page(
    template: str,
    view: SiteView,
    node: Node | None = None,
    *,
    status: int = 200,
    search: Search | None = None,
    **values: object,
) -> Resource:
    """Render a template in the site's frame, which shows the edition of its node or search."""
    tree, sidebars, switches = view.tree, view.navigation.sidebars, view.navigation.switches
    edition = search.scope.edition if search else tree.edition_at(node or tree.root)
    return html_resource(
        template,
        view,
        status=status,
        node=node,
        edition=edition,
        language=tree.language_at(node),
        sidebar=sidebars.at(node, edition),
        crumbs=sidebars.breadcrumbs(node, edition) if node else [],
        switches=switches.at(node, edition),
        notice=switches.notice(node, edition) if node and edition else None,
        search=search or Search(scope_of(view, edition)),
        **values,
    )


def html_resource(
    template: str, view: SiteView, *, status: int = 200, **values: object
) -> Resource:
    text = render(
        template,
        view,
        tree=view.tree,
        prefix=view.prefix,
        static=view.prefix + static_path(),
        code_block=code_block,
        quote_html=quote_html,
        **values,
    )
    headers = {"content-security-policy": POLICY, "referrer-policy": "same-origin"}
    return resource(text, HTML, status=status, headers=headers)


def _lead(page: Page) -> str:
    """Return the front matter's description, unless the page says it itself."""

    def letters(text: str) -> str:
        return re.sub(r"\]\([^()]*\)|[\W_]", "", text).casefold()

    lead = page.document.front.description
    return "" if letters(lead)[:24] in letters(page.text[:20_000]) else lead


def _introduces(children: Sequence[Node], page: Page, snapshot: Snapshot) -> bool:
    """Return whether a listing would add nothing to an index page."""
    hero = page.document.front.hero
    if len(children) <= SIBLINGS and (hero or page.route_path == "/"):
        return bool(hero) or len(page.text) > 600
    linked = snapshot.graph.outgoing(page)
    return all(child.page in linked for child in children)
