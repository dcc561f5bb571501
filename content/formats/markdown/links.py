"""Find every link that may point inside the folder. `fanlight.content.resolver` follows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .headings import slugify
from .plain import TITLE_CHARS, inline_text
from .structure import Structure, read_structure
from .syntax import SHORTCODE, WIKILINK, Edit, attributes, covers, first_of, unescape

Form: TypeAlias = Literal["url", "attribute", "ref", "wiki", "term"]

_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.")
_SITE_VARIABLE = re.compile(r"^(?:\{\{\s*site\.\w+\s*\}\}|pathname://|@site(?=/))")
_TAG = re.compile(r"<(?!use\b|link\b)[A-Za-z][^<>]*+>")
_ATTRIBUTE = re.compile(r"""\s(href|src|to|link|poster)=\{?(["'])([^"'<>\n]*)\2""")
_LINK_TAG = re.compile(r"<[\w-]*?(?i:link|redirect|button|card)")
_JEKYLL_LINK = re.compile(
    r"(?:\{\{\s*site\.baseurl\s*\}\}/?)?\{%\s*(?:link|post_url)\s+(\S+)\s*%\}"
)
SPACED_TARGET = re.compile(
    r"""\]\((?P<target>[^\s()<>{}"']++(?: ++[^\s()<>{}"']++)++)(?: "[^"\n]*+")?\)"""
)
_LIKE_AN_ADDRESS = re.compile(r"^(?:#|\.{0,2}/|https?://)|\.[A-Za-z]\w{1,7}(?:#|$)")
_FRAGMENT = re.compile(r"""#[^\s)"'>{]*""")


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    start: int
    end: int
    """The span to replace with a URL; for a wikilink, the whole link."""
    form: Form
    """A `ref` or `wiki` target may be a page's bare name, and a `term` an inflected one."""
    embed: bool = False


def read_links(text: str, structure: Structure) -> tuple[Link, ...]:
    links = list(_markdown_links(text, structure))
    for sign, find in (("<", _html_attribute_links), ("[[", _wikilinks), ("{", _template_links)):
        if sign in text:
            links += [link for link in find(text) if not covers(structure.code, link.start)]
    # Several references can share one definition.
    return tuple(sorted({link.start: link for link in links}.values(), key=lambda x: x.start))


def space_edits(text: str, *, mdx: bool) -> Iterator[Edit]:
    """Yield edits that encode the spaces in links' targets, which Jupyter and MkDocs allow."""
    for link in SPACED_TARGET.finditer(text):
        is_address = _LIKE_AN_ADDRESS.search(link["target"])
        if is_address and not covers(read_structure(text, mdx=mdx).code, link.start()):
            yield *link.span("target"), link["target"].replace(" ", "%20")


def _markdown_links(text: str, structure: Structure) -> Iterator[Link]:
    for destination in structure.destinations:
        start, end = destination.whole[0] + 1, destination.span[0] - 2
        if destination.url == "g" and end - start <= TITLE_CHARS:
            # Hugo's glossary link: the words of `[page kind](g)` name the term's page.
            term = inline_text(text[start:end])
            yield Link(f"glossary/{slugify(term)}", *destination.span, "term")
        elif target := _internal(destination.url):
            yield Link(target, *destination.span, "url", destination.image)


def _html_attribute_links(text: str) -> Iterator[Link]:
    for tag in _TAG.finditer(text):
        yield from _in_attributes(text, *tag.span())


def _in_attributes(text: str, start: int, end: int) -> Iterator[Link]:
    for match in _ATTRIBUTE.finditer(text, start, end):
        if match[1] == "to" and not _LINK_TAG.match(text, start) and "/" not in match[3]:
            continue  # Vue's `<Teleport to="body">` names an element.
        if target := _internal(unescape(match[3])):
            yield Link(target, *match.span(3), "attribute", match[1] in ("src", "poster"))


def _wikilinks(text: str) -> Iterator[Link]:
    for match in WIKILINK.finditer(text):
        target = match[2].replace("\\|", "|").partition("|")[0].strip()
        if target and target.strip("_").lower() != "toc" and "://" not in target.partition("#")[0]:
            yield Link(target, *match.span(), "wiki", bool(match[1]))


def _template_links(text: str) -> Iterator[Link]:
    for match in SHORTCODE.finditer(text):
        if match["name"] not in ("ref", "relref"):
            yield from _in_attributes(text, *match.span())
        elif target := first_of(attributes(match["arguments"]), "path", "0"):
            yield _with_fragment(text, match, target)
    for match in _JEKYLL_LINK.finditer(text) if "{%" in text else ():
        yield _with_fragment(text, match, match[1])


def _with_fragment(text: str, match: re.Match[str], target: str) -> Link:
    fragment = found[0] if (found := _FRAGMENT.match(text, match.end())) else ""
    return Link(target + fragment, match.start(), match.end() + len(fragment), "ref")


def _internal(url: str) -> str | None:
    url = _SITE_VARIABLE.sub("", url.strip())
    if url in ("", "#") or _EXTERNAL.match(url) or "{{" in url or "{%" in url or "${" in url:
        return None
    return url
