"""Write any dialect in the portable form that `fanlight.content.rendering` describes."""

import html
import re
from collections.abc import Iterable, Iterator

import pyromark

from .blocks import MAX_MARGIN, Close, Fence, Line, Open, Piece, scan
from .containers import Container, callout
from .fences import portable_info, tab_label, title_of
from .headings import slugify
from .inline import inline_edits
from .plain import inline_text
from .structure import OPTIONS, read_structure
from .syntax import FALSE_DEFINITION, TOO_DEEP, Edit, apply_edits

PORTABLE_OPTIONS = OPTIONS | pyromark.Options.ENABLE_HEADING_ATTRIBUTES

_CALLOUT = re.compile(r"(?P<pad> *)> ?\[!(?P<name>[\w-]+)\](?P<fold>[+-]?)(?P<title>.*)")
_QUOTE_MARK = re.compile(r" *> ?")
_MAX_CALLOUT_DEPTH = 8
_MAX_INFO_CHARS = 300


def make_portable(text: str, edits: Iterable[Edit], *, mdx: bool) -> str:
    """Rewrite any dialect as plain Markdown, after the caller's own `edits` to the text."""
    text = apply_edits(text, edits)
    text = apply_edits(text, inline_edits(text, read_structure(text, mdx=mdx)))
    text = "\n".join(_Writer().write(list(pieces_of(text, mdx)))) + "\n"
    return TOO_DEEP.sub(lambda deep: f"{deep['lead']}&#{ord(deep['mark'])};", text)


def pieces_of(text: str, mdx: bool, depth: int = 0) -> Iterator[Piece]:
    """Scan, and turn the quotes that GitHub and Obsidian use as callouts into containers."""
    pieces, n = list(scan(text, mdx=mdx)), 0
    while n < len(pieces):
        piece = pieces[n]
        n += 1
        is_text = isinstance(piece, Line) and not piece.code and depth < _MAX_CALLOUT_DEPTH
        match = _CALLOUT.match(_source(piece)) if is_text else None
        if not match:
            yield piece
            continue
        body, pad = [], match["pad"][:MAX_MARGIN]
        while n < len(pieces) and (mark := _QUOTE_MARK.match(line := _source(pieces[n]))):
            body.append(pad + line[mark.end() :])
            n += 1
        container = callout(match["name"], match["title"].strip(), match["fold"])
        yield Open(0, 0, len(pad), container)
        yield from pieces_of("\n".join(body), mdx, depth + 1)
        yield Close(len(pad), container)


def _source(piece: Piece) -> str:
    if isinstance(piece, Fence):
        return piece.lead + piece.info
    return piece.text if isinstance(piece, Line) else ""


class _Writer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._open: list[Container] = []
        self._implied: list[tuple[int, int]] = []
        """The depth and margin of each container that the source does not close itself."""

    def write(self, pieces: list[Piece]) -> list[str]:
        for piece in pieces:
            match piece:
                case Line(_, text, True):
                    self._lines.append(text)
                case Line(_, text):
                    if text:
                        self._end_implied()
                    self._lines.append(FALSE_DEFINITION.sub("&#58;", text))
                case Fence(_, lead, info):
                    self._fence(lead, info[:_MAX_INFO_CHARS])
                case Open(_, _, margin, container):
                    if container.role != "tab":
                        self._end_implied()
                    elif not self._in("tabs"):
                        self._imply(margin, Container("tabs"))
                    self._start(margin, container)
                case Close(margin):
                    self._end_implied()
                    self._end(margin)
        self._end_implied()
        return self._lines

    def _fence(self, lead: str, info: str) -> None:
        self._end_implied()
        margin = len(lead) - len(lead.lstrip())
        if self._in("tabs"):
            # In a code group, each block is a tab.
            self._imply(margin, Container("tab", title=tab_label(info)))
        elif (title := title_of(info)) and lead.lstrip()[0] in "`~":
            self._html(margin, f'<p class="code-title">{html.escape(title)}</p>')
        self._lines.append(lead + portable_info(info))

    def _in(self, role: str) -> bool:
        return bool(self._open) and self._open[-1].role == role

    def _imply(self, margin: int, container: Container) -> None:
        self._start(margin, container)
        self._implied.append((len(self._open), margin))

    def _end_implied(self) -> None:
        if self._implied and self._implied[-1][0] == len(self._open):
            self._end(self._implied.pop()[1])

    def _start(self, margin: int, container: Container) -> None:
        self._open.append(container)
        self._html(margin, _opening_html(container))

    def _end(self, margin: int) -> None:
        container = self._open.pop()
        closing = {
            "plain": "",
            "caption": "",
            "details": "</details>",
            "html": f"</{container.kind}>",
        }
        self._html(margin, closing.get(container.role, "</div>"))

    def _html(self, margin: int, tags: str) -> None:
        self._lines += ("", " " * margin + tags, "") if tags else ("",)


def _opening_html(container: Container) -> str:
    role = container.role
    if role == "html":
        return container.tag
    title = pyromark.html(f"# {container.title} #").strip()[len("<h1>") : -len("</h1>")]
    if container.href:
        title = (
            f'<a href="{html.escape(container.href)}">{title or html.escape(container.href)}</a>'
        )
    anchor = slugify(inline_text(container.title)) if role in ("step", "details") else ""
    identifier = f' id="{anchor}"' if anchor else ""
    if role == "plain":
        return f"<p><strong>{title}</strong></p>" if title else ""
    if container.remark:
        title += f" <small>{html.escape(container.remark)}</small>"
    if role == "caption":
        return f'<p class="caption">{title}</p>'
    if role == "details":
        opened = " open" * container.expanded
        tag = f'<details class="admonition {container.kind}"{identifier}{opened}>'
        return f"{tag}<summary>{title}</summary>"
    classes = f"admonition {container.kind}" if role == "admonition" else role
    heading = f'<p class="{role}-title">{title}</p>' if title and not role.endswith("s") else ""
    return f'<div class="{classes}"{identifier}>{heading}'
