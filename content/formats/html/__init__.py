"""Read a built HTML page: its main content, without the site around it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..liquid.rendering import filled
from ..markdown.front_matter import split_front_matter
from ..markdown.hidden import REVEALED
from ..markdown.plain import one_line
from ..marks import MARK, Place, Reference
from ..reading import Malformed, Markdown, NoPage, Reading
from .conversion import to_markdown
from .tables import name_icons
from .tabs import label_panels

# The first of these that a page has exactly one of is its content.
_CONTENT = (
    *("[itemprop=articleBody]", ".theme-doc-markdown", ".vp-doc", "[role=main]", "main article"),
    *("main", "article", "#main-content", "#content", "#main", "div.contents", ".content", "body"),
)
_CHROME = """script, style, noscript, template, svg, nav, button, select, dialog, iframe,
    [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=complementary],
    body > header, body > footer, body > aside, main > footer, #header, #footer, #sidebar, #nav,
    .sidebar:not(aside), .navbar, .navheader, .navfooter, .breadcrumb, .breadcrumbs, .pagination,
    .toc, #toc, .headerlink, .hash-link, .header-anchor, .sl-anchor-link, .sr-only, .skip-link,
    .linenos, .lineno, .lnt, .line-numbers-wrapper, .viewcode-link, .md-content__button,
    .md-source-file, span.lang, [aria-hidden=true]:not([role=tabpanel]), .boring"""
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "popovertarget")
_NOINDEX = "meta[name=robots i][content*=noindex i]"
_MENU_LINKS = "nav a, [role=navigation] a, .sidebar a, #sidebar a"
_GENERATED = re.compile("404|genindex|py-modindex")
_COPIES = re.compile("search|print|toc")
_BUILD_FOLDERS = frozenset({"_static", "_modules"})
_MAX_DEPTH = 200


def read_html(source: str, reading: Reading) -> Markdown:
    front, start = split_front_matter(source)
    body = source[start:]
    if reading.generator == "jekyll" and start:
        body = MARK.sub("", filled(body, source[:start], reading))
    tree = _parse(body)
    _leave_out_generated(tree, reading.path)
    listed = "".join(reading.marks.refer(page, "") for page in _navigation(tree, reading.path))
    found = (tree.css(selector) for selector in _CONTENT)
    content = next((nodes[0] for nodes in found if len(nodes) == 1), None)
    if content is None:
        raise NoPage("it has no body")
    _clean(tree, content)
    title, root = tree.css_first("title"), tree.css_first("html")
    own_title = one_line(title.text()) if title and not content.css_first("h1") else ""
    language = (root.attributes.get("lang") if root else "") or ""
    front = replace(
        front,
        title=front.title or own_title,
        language=front.language or language,
        unlisted=front.unlisted or tree.css_first(_NOINDEX) is not None,
    )
    if not (text := to_markdown(content)):
        raise NoPage("it has no text, unless a script makes it")
    return Markdown(f"{reading.at(Place(reading.path, 0))}{text}\n{listed}", front)


def fragment_markdown(markup: str) -> str:
    """Return a piece of HTML, such as a notebook's output, as Markdown."""
    tree = _parse(markup)
    if tree.body is None:
        return ""
    _clean(tree, tree.body)
    return to_markdown(tree.body)


def _parse(markup: str) -> LexborHTMLParser:
    """Parse a page, unless it is nested so deeply that the converter would drop a part."""
    tree = LexborHTMLParser(re.sub("[\ufdd0\ufdd1]", "", markup))
    level = tree.css("body")
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in node.iter()]
    if level:
        raise Malformed(f"its elements are nested more than {_MAX_DEPTH} deep")
    return tree


def _clean(tree: LexborHTMLParser, content: LexborNode) -> None:
    """Take out what is hidden or belongs to the site, once its words have been put to use."""
    _remove_hidden(tree, content)
    label_panels(content)
    name_icons(content)
    for node in reversed(content.css(_CHROME)):
        if node.mem_id != content.mem_id and not node.css_first("h1"):
            node.decompose()


def _navigation(tree: LexborHTMLParser, path: str) -> Iterator[Reference]:
    """Yield the pages in the home page's menus, which are gone from its text."""
    for link in tree.css(_MENU_LINKS) if path == "index.html" else ():
        address = urlsplit(link.attributes.get("href") or "")
        if address.path and not address.netloc:
            name = posixpath.normpath(unquote(address.path)).lstrip("/")
            yield Reference("listed", (name, f"{name}/index"))


def _leave_out_generated(tree: LexborHTMLParser, path: str) -> None:
    name = posixpath.splitext(posixpath.basename(path))[0]
    if tree.css_first("meta[http-equiv=refresh i][content*=url i]"):
        raise NoPage("it only redirects")
    is_copy = _COPIES.fullmatch(name) and tree.css_first(_NOINDEX)
    if is_copy or _GENERATED.fullmatch(name) or not _BUILD_FOLDERS.isdisjoint(path.split("/")):
        raise NoPage("it is an index or a helper page that a generator made")


def _remove_hidden(tree: LexborHTMLParser, content: LexborNode) -> None:
    """Remove the elements that a browser does not show, unless a reader can open them."""
    opened = {
        name.lstrip("#")
        for control in _CONTROLS
        for node in tree.css(f"[{control}]")
        for name in (node.attributes[control] or "").split()
    }
    for node in reversed(content.css("[hidden], [style]")):
        values = node.attributes
        if "hidden" in values or _NOT_DISPLAYED.search(values.get("style") or ""):
            about = " ".join(values.get(name) or "" for name in ("hidden", "role", "class"))
            if not (REVEALED.search(about) or node.id in opened or node.mem_id == content.mem_id):
                node.decompose()
