"""Rewrite what each dialect puts within a line: heading ids, badges, shortcodes and comments."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from .containers import named
from .headings import read_headings, slugify
from .plain import inline_text
from .structure import Structure
from .syntax import SHORTCODE, TAG_BODY, attributes, covers, first_of

_BADGE = re.compile(rf"<Badge\b(?P<body>{TAG_BODY})(?:/>|>(?P<text>[^<>]*)</Badge>)")
_LINK_COMPONENT = re.compile(rf"<Link\s(?P<body>{TAG_BODY})>|</Link>")
_ATTRIBUTE_LIST = re.compile(
    r"(?:(?<=[)\]`*])\{:?|^[ \t]*\{:?|\{:)[ \t]*(?=[#.][\w-]|[\w-]+=)(?P<list>[^{}\n]*)\}"
    r"| (?P<block>\^[\w-]+)$|^\[(?:\[_?(?i:toc)_?\]|TOC)\]$",
    re.MULTILINE,
)
_ICON = re.compile(r":(?:material|octicons|fontawesome|simple)-[\w-]+:(?:\{[^{}\n]*\})?")
_ESCAPED_SHORTCODE = re.compile(r"(?<=\{\{[<%])/\*|\*/(?=[>%]\}\})")
_VERSION_LABELS = {"new-in": "New in", "deprecated-in": "Deprecated in"}
_BLOCK_SHORTCODES = ("highlight", "code", "code-toggle")


def inline_edits(text: str, structure: Structure) -> Iterator[tuple[int, int, str]]:
    for heading in read_headings(text, structure):
        yield *heading.tail, f" {{#{heading.anchor}}}"
    for start, end in structure.terms:
        yield start, start, _anchor(slugify(inline_text(text[start:end])))
    for start, end in list(pairwise(structure.hidden))[::2]:
        yield start, end, ""
    for match in _ESCAPED_SHORTCODE.finditer(text):
        yield *match.span(), ""
    for pattern, rewrite in (
        (_BADGE, _badge_component),
        (_LINK_COMPONENT, _link_component),
        (_ATTRIBUTE_LIST, _attribute_list),
        (_ICON, lambda match: ""),
        (SHORTCODE, _shortcode),
    ):
        for match in pattern.finditer(text):
            if not covers(structure.code, match.start()):
                yield *match.span(), rewrite(match)


def _anchor(name: str) -> str:
    return f'<a id="{html.escape(name)}"></a>' if name else ""


def _badge(text: str) -> str:
    return f'<span class="badge">{html.escape(" ".join(text.split()))}</span>'


def _badge_component(match: re.Match[str]) -> str:
    return _badge(match["text"] or attributes(match["body"]).get("text", ""))


def _link_component(match: re.Match[str]) -> str:
    if match["body"] is None:
        return "</a>"
    return f'<a href="{html.escape(first_of(attributes(match["body"]), "to", "href"))}">'


def _attribute_list(match: re.Match[str]) -> str:
    identifier = re.search(r"(?:^|\s)#([\w.:-]+)", match["list"] or "")
    return _anchor(identifier[1] if identifier else match["block"] or "")


def _shortcode(match: re.Match[str]) -> str:
    name, values = match["name"], attributes(match["arguments"])
    if name in _VERSION_LABELS:
        return "" if match["closing"] else _badge(f"{_VERSION_LABELS[name]} {values.get('0', '')}")
    if not match["empty"] and (name in _BLOCK_SHORTCODES or named(name).role != "plain"):
        return match[0]  # The block scanner deals with it.
    if source := values.get("src") if name in ("figure", "img", "image") else None:
        label = first_of(values, "alt", "caption", "title")
        return f'<img src="{html.escape(source)}" alt="{html.escape(label)}">'
    if name == "youtube" and (video := first_of(values, "id", "0")):
        return f"<https://www.youtube.com/watch?v={video}>"
    return values.get("0", "") if "/" not in values.get("0", "") else ""
