"""Rewrite what each dialect puts within a line: ids, formulas, badges, shortcodes, comments."""

import html
import re
from collections.abc import Iterator

from .blocks import CODE_SHORTCODES
from .containers import named
from .formulas import Formula
from .headings import read_headings, term_anchors
from .plain import EMOJI_CODE, emoji_of
from .structure import Structure
from .syntax import (
    BRACED,
    SHORTCODE,
    TAG_BODY,
    Edit,
    attributes,
    covers,
    first_of,
    spans_of,
    unescape,
)

_BADGE = re.compile(rf"<Badge\b(?P<body>{TAG_BODY})(?:/>|>(?P<text>[^<>]*)</Badge>)")
_LINK_COMPONENT = re.compile(rf"<Link\s(?P<body>{TAG_BODY})>|</Link>")
_ATTRIBUTE_LIST = re.compile(
    r"(?:(?:(?<=[)\]`*])|(?<=[>%]\}\}))\{:?|^[ \t]*\{:?|(?<=^> )\{:?|\{:)"
    r"[ \t]*(?=[#.][\w-]|[\w-]+=)(?P<list>[^{}\n]*)\}"
    r"|(?:^| )(?P<block>\^[\w-]+)$|^\[(?:\[_?(?i:toc)_?\]|TOC)\]$",
    re.MULTILINE,
)
_ICON = re.compile(r":(?:material|octicons|fontawesome|simple)-[\w-]+:(?:\{[^{}\n]*\})?")
_JSX_TAG = re.compile(rf"<(?:(?P<symbol>[A-Z]{{3,}}) />|[A-Za-z][\w.]*+\s{TAG_BODY}>)")
_JSX_PROP = re.compile(
    rf"""(?P<kept>"[^"]*+"|'[^']*+')|\s(?P<name>[\w:-]++)=(?P<value>{BRACED})"""
    rf"|\s(?=\{{\.\.\.){BRACED}"
)
_JSX_LITERAL = re.compile(r"""\{\s*+(?:(["'`])((?:(?!\1|\$\{).)*+)\1|(true|[\d.]++))\s*+\}""")
_DIRECTIVE = re.compile(
    r"""^(?P<pad>[ \t]*+)(?:-+8<-+ ["']|<<< |::: (?=\w+\.))(?P<target>[^\s"'{`]+).*"""
    r"(?:\n[ \t]+:\w+:.*)*",
    re.MULTILINE,
)
_ESCAPED_SHORTCODE = re.compile(r"(?<=\{\{[<%])/\*|\*/(?=[>%]\}\})")
# An address that only the site's own generator could work out.
_COMPUTED_TARGET = re.compile(
    r"""(?P<lead>\]\(|^ {0,3}\[[^\[\]^\n]++\]:[ \t]*+|\shref=["'])<?[^\s()<>{}"']*+"""
    r"""(?:\{\{[^{}\n]*+\}\}[^\s()<>{}"']*+)++(?:>(?=[)\s]|\Z))?""",
    re.MULTILINE,
)
_TABLE_RULE = re.compile(r"\n(?P<lead>[ \t>]*+\|?)(?P<cells>(?: *+:?-++:? *+\|)++[-: ]*+)(?=\n)")
NOWHERE = "about:invalid"
_VERSION_LABELS = {"new-in": "New in", "deprecated-in": "Deprecated in"}
_PICTURES = ("figure", "img", "image")
KNOWN_SHORTCODES = frozenset(
    {*_VERSION_LABELS, *_PICTURES, "youtube", "ref", "relref", "include", "param"}
)


def inline_edits(text: str, structure: Structure) -> Iterator[Edit]:
    headings = read_headings(text, structure)
    for heading in headings:
        yield *heading.tail, f" {{#{heading.anchor}}}"
    for term, anchor in zip(structure.terms, term_anchors(text, structure, headings), strict=True):
        yield term[0], term[0], _anchor(anchor)
    for start, end in spans_of(structure.hidden):
        yield start, end, ""
    for formula in structure.formulas:
        yield formula.start, formula.end, _formula(formula)
    yield from dialect_edits(text, structure)


def dialect_edits(text: str, structure: Structure) -> Iterator[Edit]:
    """Yield the edits of what CommonMark would show as it is written."""
    for match in _ESCAPED_SHORTCODE.finditer(text):
        yield *match.span(), ""
    for pattern, rewrite in (
        (_BADGE, _badge_component),
        (_LINK_COMPONENT, _link_component),
        (_ATTRIBUTE_LIST, _attribute_list),
        (_JSX_TAG, _jsx_tag),
        (_DIRECTIVE, _directive),
        (_ICON, lambda match: ""),
        (EMOJI_CODE, lambda match: emoji_of(match[0])),
        (_COMPUTED_TARGET, lambda match: match["lead"] + NOWHERE),
        (SHORTCODE, _shortcode),
        (_TABLE_RULE, _table_rule),
    ):
        for match in pattern.finditer(text):
            # An edit that changed nothing would still keep out those that lie within it.
            if not covers(structure.code, match.start()) and (new := rewrite(match)) != match[0]:
                yield *match.span(), new


def _anchor(name: str) -> str:
    return f'<a id="{html.escape(name)}"></a>' if name else ""


def _formula(formula: Formula) -> str:
    # As character references, its signs mean nothing to Markdown or to a table.
    tex = re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", formula.tex)
    return f'<span class="formula{" display" * formula.display}">{tex}</span>'


def _badge(text: str) -> str:
    return f'<span class="badge">{html.escape(" ".join(text.split()))}</span>'


def _badge_component(match: re.Match[str]) -> str:
    return _badge(unescape(match["text"] or "") or attributes(match["body"]).get("text", ""))


def _link_component(match: re.Match[str]) -> str:
    if match["body"] is None:
        return "</a>"
    return f'<a href="{html.escape(first_of(attributes(match["body"]), "to", "href"))}">'


def _jsx_tag(match: re.Match[str]) -> str:
    """Make a JSX tag plain HTML, without expressions. A symbol such as `<CHECK />` is named."""
    if match["symbol"]:
        return _badge(match["symbol"].capitalize())
    tag = _JSX_PROP.sub(_jsx_prop, match[0])
    return tag if tag == match[0] else " ".join(tag.split())


def _jsx_prop(match: re.Match[str]) -> str:
    if match["kept"] or (match["value"] or "").startswith(("{{<", "{{%", "{%")):
        return match[0]
    literal = _JSX_LITERAL.fullmatch(match["value"] or "")
    return f' {match["name"]}="{html.escape(literal[2] or literal[3] or "")}"' if literal else ""


def _directive(match: re.Match[str]) -> str:
    """Return a note in place of an include whose text only the site's own generator has."""
    return f"{match['pad']}*Not in these docs:* `{match['target']}`\n"


def _table_rule(match: re.Match[str]) -> str:
    """Drop the columns that a table's header lacks. With them, only Hugo sees a table."""
    header = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    width = header.strip(" \t>").removeprefix("|").removesuffix("|").count("|") + 1
    cells = match["cells"].rstrip("| ").split("|")
    return f"\n{match['lead']}{'|'.join(cells[:width])}" if 1 < width < len(cells) else match[0]


def _attribute_list(match: re.Match[str]) -> str:
    identifier = re.search(r"(?:^|\s)#([\w.:-]+)", match["list"] or "")
    return _anchor(identifier[1] if identifier else match["block"] or "")


def _shortcode(match: re.Match[str]) -> str:
    name, values = match["name"], attributes(match["arguments"])
    if name in _VERSION_LABELS:
        return "" if match["closing"] else _badge(f"{_VERSION_LABELS[name]} {values.get('0', '')}")
    before = match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
    after = match.string[match.end() : match.end() + 80].partition("\n")[0]
    alone = not (before + after).strip()
    if name in CODE_SHORTCODES and not (alone or match["empty"]):
        return "`"
    if not match["empty"] and (name in CODE_SHORTCODES or named(name).role != "plain"):
        return match[0]  # The block scanner deals with it.
    if source := values.get("src") if name in _PICTURES else None:
        label = first_of(values, "alt", "caption", "title")
        return f'<img src="{html.escape(source)}" alt="{html.escape(label)}">'
    if name == "youtube" and (video := first_of(values, "id", "0")):
        return f"<https://www.youtube.com/watch?v={video}>"
    return values.get("0", "") if "/" not in values.get("0", "") else ""
