"""A part of a page, away from the page: as plain Markdown, or as the words that a reader sees."""

import html
import re
from collections.abc import Container, Iterator
from functools import partial

import nh3
import pyromark

from .blocks import CLOSER, Close, Fence, Line, Open, Piece, scan
from .inline import dialect_edits
from .plain import links_to
from .portable import PORTABLE_OPTIONS, make_portable, pieces_of
from .structure import read_structure
from .syntax import TAG_BODY, Edit, apply_edits, covers

UNSHOWN = {"script", "style", "svg", "iframe", "template", "textarea", "form", "annotation"}
"""The elements whose content no reader is shown."""

_MAY_HOLD_A_MARK = re.compile(r"</?[A-Z]|\{\{[<%]|:::|///|!!!|\?\?\?|===")
_CODE = re.compile(r"<code[^<>]*+>[^<]*+")
_DIALECT = re.compile(
    r"[{$^]|&lt;|<(?:[A-Z]|d[ei]|section|figure|center)|::|:[\w+-]++:|\[[!\[]|TOC|\|"
    r"|!!!|\?\?\?|===|///"
)
_DIALECT_IN_SOURCE = re.compile(r"""\\[(\[]|(?:```|~~~).*["'\[]|\n:\S|\{\{[<%]/""")
_BADGE = re.compile(r'<span class="badge">([^<>]*+)</span>')
_COMPONENT = re.compile(rf"</?(?P<name>[A-Z][a-z][\w.]*+)(?P<body>(?:\s{TAG_BODY})?/?)>")
_BETWEEN_CELLS = re.compile(r"</t[dh]>(?=\s*+<t[dh]\b[^<>]*+>(?!</t))")
_BREAK = re.compile(r"<(?=/?(?:br|p|div|li|d[dt]|t[dhr]|h[1-6]|pre|summary|section|aside)\b)")
_WITHOUT_TAGS = nh3.Cleaner(tags=set(), clean_content_tags=UNSHOWN)


def balanced(text: str, *, mdx: bool) -> str:
    """Drop the marks that close what began before a text, or open what only follows it."""
    return apply_edits(text, _loose_marks(text, mdx)) if _MAY_HOLD_A_MARK.search(text) else text


def plain_markdown(text: str, *, mdx: bool) -> str:
    """Write a text for a reader who knows no dialect. A container leaves only its title."""
    if not _may_have_dialect(text, pyromark.html(text, options=PORTABLE_OPTIONS)):
        return text
    edits = dialect_edits(text, read_structure(text, mdx=mdx))
    text = apply_edits(text, ((a, b, _BADGE.sub(r"(\1)", new)) for a, b, new in edits))
    lines: list[str] = []
    for piece in pieces_of(text, mdx):
        is_code = isinstance(piece, Line) and piece.code
        lines += (line for line in _plain_lines(piece) if line or is_code or any(lines[-1:]))
    text = "\n".join(lines)
    return apply_edits(text, _components(text)).strip()


def shown_text(text: str, labels: Container[str], *, mdx: bool) -> str:
    """Return the words that the site shows, on one line. The page defines links for `labels`."""
    render = partial(pyromark.html, options=PORTABLE_OPTIONS, broken_link_callback=links_to(labels))
    if _may_have_dialect(text, markup := render(text)):
        markup = render(make_portable(text, (), mdx=mdx))
    markup = _BREAK.sub(" <", _BETWEEN_CELLS.sub(" ·", markup))
    return " ".join(html.unescape(_WITHOUT_TAGS.clean(markup)).split())


def _may_have_dialect(text: str, markup: str) -> bool:
    """Look for its signs outside code. Most passages have none, and so take far less time."""
    return bool(_DIALECT_IN_SOURCE.search(text) or _DIALECT.search(_CODE.sub("", markup)))


def _loose_marks(text: str, mdx: bool) -> Iterator[Edit]:
    empty_from = None
    for piece in scan(text, mdx=mdx):
        match piece:
            case Line(offset, line, False) if CLOSER.fullmatch(mark := line.strip()):
                if not mark[2].islower():  # HTML's own tags are paired by its parser.
                    yield offset + line.index(mark), offset + len(line), ""
            case Open(offset, _, _, container) if not (container.href or container.role == "file"):
                empty_from = offset if empty_from is None else empty_from
            case Line(_, "") | Close():
                pass
            case _:
                empty_from = None
    if empty_from is not None:
        yield empty_from, len(text), ""


def _plain_lines(piece: Piece) -> tuple[str, ...]:
    match piece:
        case Line(_, text):
            return (text,)
        case Fence(_, lead, info):
            return (lead + info,)
        case Open(_, _, margin, container) if title := container.title or container.href:
            title = f"[{title}]({container.href})" if container.href else f"**{title}**"
            return "", f"{' ' * margin}{title} {container.remark}".rstrip(), ""
    return ("",)


def _components(text: str) -> Iterator[Edit]:
    """Yield edits that drop the tags of components within lines, but not `List<Item>`."""
    tags = list(_COMPONENT.finditer(text))
    code = read_structure(text, mdx=False).code if tags else ()
    closed = {tag["name"] for tag in tags if tag[0].startswith("</")}
    for tag in tags:
        is_tag = "=" in tag["body"] or tag["body"].endswith("/") or tag["name"] in closed
        if is_tag and not covers(code, tag.start()):
            yield *tag.span(), ""
