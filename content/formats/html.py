"""Read a built HTML page: its main content, without the site around it."""

import html
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborHTMLParser, LexborNode

from .markdown.containers import named
from .markdown.front_matter import split_front_matter
from .markdown.headings import slugify
from .markdown.hidden import REVEALED
from .markdown.plain import one_line
from .markdown.writing import escape, formula
from .marks import Place, Reference
from .reading import Malformed, Markdown, NoPage, Reading
from .withholding.markdown import published_text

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
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_NOTES = "div.admonition, div.theme-admonition, div.custom-block, aside.starlight-aside"
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight)-(?!default|none)([\w+#-]+)")
_TEX = re.compile(r"\A[^\\]*+\\(?:\((.+)\\\)|\[(.+)\\\])", re.DOTALL)
_GENERATED = re.compile("404|genindex|py-modindex")
_COPIES = re.compile("search|print|toc")
_BUILD_FOLDERS = frozenset({"_static", "_modules"})
# Markdown that must pass the converter untouched travels as a number between two non-characters.
_STAND_IN = re.compile("\ufdd0([0-9]+)\ufdd1")
_LINK_TARGETS = "section[id], span[id], p[id], dt[id], li[id], aside[id], a[id], a[name]"
_MAX_DEPTH = 200
_OPTIONS = ConversionOptions(
    bullets="-",
    compact_tables=True,
    br_in_tables=True,
    extract_metadata=False,
    highlight_style="bold",
    hidden_content="reachable",
    inline_data_media="alt_text_only",
    preprocessing=PreprocessingOptions(enabled=False),
)


def read_html(source: str, reading: Reading) -> Markdown:
    front, start = split_front_matter(source)
    body = source[start:]
    if reading.generator == "jekyll" and start:
        body = published_text(body, reading, source[:start])
    tree = LexborHTMLParser(re.sub("[\ufdd0\ufdd1]", "", body))
    _leave_out_generated(tree, reading.path)
    _require_shallow(tree)
    listed = "".join(reading.marks.refer(page, "") for page in _navigation(tree, reading.path))
    found = (tree.css(selector) for selector in _CONTENT)
    content = next((nodes[0] for nodes in found if len(nodes) == 1), None)
    if content is None:
        raise NoPage("it has no body")
    _remove_hidden(tree, content)
    for node in reversed(content.css(_CHROME)):
        if node.mem_id != content.mem_id and not node.css_first("h1"):
            node.decompose()
    title, root = tree.css_first("title"), tree.css_first("html")
    own_title = one_line(title.text()) if title and not content.css_first("h1") else ""
    language = (root.attributes.get("lang") if root else "") or ""
    front = replace(
        front,
        title=front.title or own_title,
        language=front.language or language,
        unlisted=front.unlisted or tree.css_first(_NOINDEX) is not None,
    )
    if not (text := _markdown(content)):
        raise NoPage("it has no text, unless a script makes it")
    return Markdown(f"{reading.at(Place(reading.path, 0))}{text}\n{listed}", front)


def _markdown(content: LexborNode) -> str:
    kept: dict[str, int] = {}

    def keep(markdown: str) -> str:
        return f"\ufdd0{kept.setdefault(markdown, len(kept))}\ufdd1"

    _keep_formulas(content, keep)
    _plain_code(content)
    _sections_for_objects(content)
    _keep_anchors(content, keep)
    _escape_text(content, keep)
    _mark_notes(content, keep)
    for link in content.css("a[title]"):
        del link.attrs["title"]
    parts = list(kept)
    text = convert(content.html or "", _OPTIONS).content or ""
    return _STAND_IN.sub(lambda n: parts[int(n[1])], text).replace("\0", "").strip()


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


def _require_shallow(tree: LexborHTMLParser) -> None:
    """Refuse a page that is nested very deeply, since the converter would drop that part."""
    level = tree.css("body")
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in node.iter()]
    if level:
        raise Malformed(f"its elements are nested more than {_MAX_DEPTH} deep")


def _keep_formulas(content: LexborNode, keep: Callable[[str], str]) -> None:
    """Replace each KaTeX or MathJax formula in the page with its TeX source."""
    for node in reversed(content.css("math")):
        if tex := node.css_first("annotation[encoding='application/x-tex']"):
            is_block = node.attributes.get("display") == "block"
            node.replace_with(keep((_displayed if is_block else formula)(tex.text())))
    for node in reversed(content.css(".math, .arithmatex")):
        if found := _TEX.search(node.text()):
            inline, block = found.groups()
            node.replace_with(keep(formula(inline) if inline else _displayed(block)))


def _displayed(tex: str) -> str:
    return f"\n$$\n{tex.strip()}\n$$\n"


def _plain_code(content: LexborNode) -> None:
    """Give each code block one form, whatever highlighter dressed it."""
    for block in reversed(content.css("pre, div.mermaid")):
        for gap in block.css("br"):
            gap.replace_with("\n")
        lines = block.css(".ec-line")
        text = "\n".join(line.text().rstrip("\n") for line in lines) if lines else block.text()
        language = _language(block)
        whole = next((n for n in _ancestors(block, 5) if "highlighttable" in _classes(n)), block)
        marked = f' class="language-{language}"' if language else ""
        whole.replace_with(_element(f"<pre><code{marked}>{html.escape(text)}</code></pre>"))


def _language(block: LexborNode) -> str:
    if "mermaid" in _classes(block).split():
        return "mermaid"
    for node in filter(None, (block.css_first("code"), block, *_ancestors(block, 2))):
        given = node.attributes.get("data-language") or node.attributes.get("data-lang") or ""
        if found := _LANGUAGE.search(f"{_classes(node)} language-{given}"):
            return found[1]
    return ""


def _sections_for_objects(content: LexborNode) -> None:
    """Turn each API object that Sphinx lists as a term into a section with a heading."""
    level = 1
    for node in content.css(f"{_HEADINGS}, dt.sig[id]"):
        if node.tag != "dt":
            level = int((node.tag or "h1")[1])
            continue
        depth = min(6, level + sum(above.tag == "dl" for above in _ancestors(node, 20)))
        name, signature = html.escape(node.id or ""), html.escape(" ".join(node.text().split()))
        heading = f'<h{depth} id="{name}"><code>{name}</code></h{depth}>'
        node.replace_with(_element(f"<div>{heading}<pre><code>{signature}</code></pre></div>"))
    for node in reversed(content.css("dl.py, dl.py > dd")):
        node.unwrap()


def _keep_anchors(content: LexborNode, keep: Callable[[str], str]) -> None:
    for heading in content.css(_HEADINGS):
        parent = heading.parent
        is_section = parent and (parent.tag == "section" or "section" in _classes(parent).split())
        owner = parent if parent and is_section and not heading.id else heading
        for own in heading.css("a[href^='#']"):
            own.unwrap(delete_empty=True)
        if name := "".join((owner.id or "").split()):
            del owner.attrs["id"]
            if name != slugify(heading.text().strip()):
                heading.insert_child(keep(f" {{#{name}}}"))
    for node in content.css(_LINK_TARGETS):
        if name := node.id or node.attributes.get("name") or "":
            place = node if node.tag in ("a", "span") else node.first_child or node
            place.insert_before(keep(f'<a id="{html.escape(name)}"></a>'))


def _escape_text(content: LexborNode, keep: Callable[[str], str]) -> None:
    """Escape the page's text, so that the converter cannot turn a written `<script>` into a tag."""
    code = {
        node.mem_id
        for block in content.css("pre, code, kbd, samp")
        for node in block.traverse(True)
    }
    for node in [node for node in content.traverse(include_text=True) if node.is_text_node]:
        if node.mem_id not in code and (escaped := escape(text := node.text())) != text:
            node.replace_with(re.sub(r"(?s)\\(.)", lambda pair: keep(pair[0]), escaped))


def _mark_notes(content: LexborNode, keep: Callable[[str], str]) -> None:
    for note in reversed(content.css(_NOTES)):
        kinds = (named(word) for word in re.findall("[a-z]+", _classes(note)))
        kind = next((found.kind for found in kinds if found.kind != "note"), "note")
        first = next(note.iter(), None)
        words = ""
        if first and re.search("title|Heading", _classes(first)):
            words = " ".join(first.text().split())
            first.decompose()
        note.insert_before(_element(f"<p>{keep(f':::{kind} ')}{html.escape(words)}</p>"))
        note.insert_after(_element(f"<p>{keep(':::')}</p>"))


def _element(markup: str) -> LexborNode:
    return LexborHTMLParser(markup).css("body > *")[0]


def _ancestors(node: LexborNode, most: int) -> list[LexborNode]:
    found = [node]
    while len(found) <= most and (parent := found[-1].parent):
        found.append(parent)
    return found[1:]


def _classes(node: LexborNode) -> str:
    return (node.attributes.get("class") or "") if node.is_element_node else ""
