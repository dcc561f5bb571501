"""Convert the content of a page to Markdown."""

import html
import re
from collections.abc import Callable

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborNode

from ..markdown.containers import named
from ..markdown.headings import slugify
from ..markdown.writing import escape, formula
from .code import plain_code
from .nodes import ancestors, attribute, classes, element, words
from .tables import spread_spans
from .tabs import LABEL

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_NOTES = "div.admonition, div.theme-admonition, div.custom-block, aside.starlight-aside"
_TEX = re.compile(r"\A[^\\]*+\\(?:\((.+)\\\)|\[(.+)\\\])", re.DOTALL)
# Markdown that must pass the converter untouched travels as a number between two non-characters.
_STAND_IN = re.compile("\ufdd0([0-9]+)\ufdd1")
_LINK_TARGETS = "section[id], span[id], p[id], dt[id], li[id], aside[id], a[id], a[name]"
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


def to_markdown(content: LexborNode) -> str:
    kept: dict[str, int] = {}

    def keep(markdown: str) -> str:
        return f"\ufdd0{kept.setdefault(markdown, len(kept))}\ufdd1"

    _keep_formulas(content, keep)
    _scripts_in_code(content)
    plain_code(content)
    _sections_for_objects(content)
    _keep_anchors(content, keep)
    _escape_text(content, keep)
    _keep_scripts(content, keep)
    _mark_notes(content, keep)
    _mark_tabs(content, keep)
    spread_spans(content)
    for link in content.css("a[title]"):
        del link.attrs["title"]
    parts = list(kept)
    text = convert(content.html or "", _OPTIONS).content or ""
    return _STAND_IN.sub(lambda n: parts[int(n[1])], text).replace("\0", "").strip()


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


def _keep_scripts(content: LexborNode, keep: Callable[[str], str]) -> None:
    """Keep superscripts and subscripts as tags, which Markdown has no other way to write."""
    for node in reversed(content.css(":is(sup, sub)")):
        node.insert_before(keep(f"<{node.tag}>"))
        node.insert_after(keep(f"</{node.tag}>"))
        node.unwrap(delete_empty=True)


def _scripts_in_code(content: LexborNode) -> None:
    for node in reversed(content.css(":is(pre, code, kbd, samp, dt.sig) :is(sup, sub)")):
        text = node.text() if re.fullmatch(r"[-−]?\w*", node.text()) else f"({node.text()})"
        node.replace_with(("^" if node.tag == "sup" else "_") + text)


def _sections_for_objects(content: LexborNode) -> None:
    """Turn each API object that Sphinx lists as a term into a section with a heading."""
    level = 1
    for node in content.css(f"{_HEADINGS}, dt.sig[id]"):
        if node.tag != "dt":
            level = int((node.tag or "h1")[1])
            continue
        depth = min(6, level + sum(above.tag == "dl" for above in ancestors(node, 20)))
        name, signature = html.escape(node.id or ""), html.escape(words(node))
        heading = f'<h{depth} id="{name}"><code>{name}</code></h{depth}>'
        node.replace_with(element(f"<div>{heading}<pre><code>{signature}</code></pre></div>"))
    for node in reversed(content.css("dl.py, dl.py > dd")):
        node.unwrap()


def _keep_anchors(content: LexborNode, keep: Callable[[str], str]) -> None:
    for heading in content.css(_HEADINGS):
        parent = heading.parent
        is_section = parent and (parent.tag == "section" or "section" in classes(parent).split())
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
        kinds = (named(word) for word in re.findall("[a-z]+", classes(note)))
        kind = next((found.kind for found in kinds if found.kind != "note"), "note")
        first = next(note.iter(), None)
        title = ""
        if first and re.search("title|Heading", classes(first)):
            title = words(first)
            first.decompose()
        _enclose(note, keep(f":::{kind} ") + html.escape(title), keep)


def _mark_tabs(content: LexborNode, keep: Callable[[str], str]) -> None:
    for panel in content.css(f"[{LABEL}]"):
        _enclose(panel, keep(f":::tab {escape(attribute(panel, LABEL))}"), keep)


def _enclose(node: LexborNode, opening: str, keep: Callable[[str], str]) -> None:
    node.insert_before(element(f"<p>{opening}</p>"))
    node.insert_after(element(f"<p>{keep(':::')}</p>"))
