"""Make a span of a page read rightly away from the page."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ..formats.markdown.fragments import balanced, plain_markdown, shown_text
from ..formats.markdown.syntax import (
    FOOTNOTE_MARK,
    TAG_BODY,
    Edit,
    Span,
    apply_edits,
    covers,
    skip_space,
    splits,
)
from ..pages.catalog import Catalog
from ..pages.documents import Document
from ..pages.page import Page, per_page
from ..pages.rendering import quoted_links, warn_unrendered, without_addresses
from ..problems import Attempt
from .passages import SENTENCE_END, blocks, heading_at

_INTRODUCTION_CHARS, _HEADER_CHARS, _LOOK_BACK = 200, 8000, 2000
_LONGEST_ANSWER = 32_000
_CUT = "…"
_UNDERLINE = re.compile(r"[ \t]*\n[=-]+(?![^\n])")
_ITEM = re.compile(r"[> ]*(?:[-*+:]|\d+[.)]) | {2,}|\t|[^\n]{1,200}+\n\n?: ")
"""The start of a block that goes on with a list: an item, a part of one, or a defined term."""
_FENCE = re.compile(r"(?P<margin>[ \t>]*+)(?:(?:[-*+]|\d+\.) +)?(?P<marks>`{3,}|~{3,}).{0,200}")
_TABLE_RULE = re.compile(r"\n[ \t>]*+(?=[^\n]*\|)[|: \t]*+-[-|: \t]*+(?=\n)")
_ROW = re.compile(r"^[ \t>]*+(?P<cells>\|.*)", re.MULTILINE)
_LINK_DEFINITION = re.compile(
    r"""^\[[^\]^\n]{1,200}+\]: *+(?:<[^\n]*>|\S++)(?: ++["'(].*)?$\n*""", re.MULTILINE
)
_LABEL = re.compile(r"\n[ \t>]*+\[([^\[\]\n]++)\]:")
_UNBROKEN = re.compile(
    r"^[^\n|]*+\|.*+(?:\n[-|: \t>]++)?(?=\n)|\{\{[^{}]*+\}\}"
    rf"|</?[A-Za-z][\w.-]*+(?:\s{TAG_BODY})?/?>"
    r"|!?\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\]|\])|\*\*[^*]++\*\*|&#?\w++;",
    re.MULTILINE,
)
_PADDING = re.compile(" {2,}|-{4,}")
_TABLE_END = re.compile(r"\n[ \t>]*+\n")
_LEADS_ON = re.compile(r"[:：]\W{0,2}$|^\*\*[^*\n]{1,60}\*\*$")


def body_of(document: Document, start: int, end: int) -> Span:
    """Return a passage's span without the heading that opens it, or the space around it."""
    heading, text = heading_at(document, start), document.text
    if heading and start < heading.tail[1] <= end:
        start = (
            found.end()
            if (found := _UNDERLINE.match(text, heading.tail[1], end))
            else heading.tail[1]
        )
    start = skip_space(text, start, end)
    return start, start + len(text[start:end].rstrip())


def completed(document: Document, span: Span) -> Span:
    """Extend a span to the end of a list, table or listing that it cuts or announces."""
    (start, end), text = span, document.text
    later = bisect_right(document.headings, start, key=lambda heading: heading.start)
    stop = document.headings[later].start if later < len(document.headings) else len(text)
    last = text[_line_start(text, end) : end]
    for first, block_end in blocks(
        document, end, min(stop, end + _LONGEST_ANSWER), _LONGEST_ANSWER
    ):
        is_same_block = text.count("\n", end, first) < 2 or splits(document.code_blocks, end)
        is_announced = _LEADS_ON.search(last.strip()) or covers(document.code_blocks, first + 3)
        if not (is_same_block or is_announced or _ITEM.match(text, _line_start(text, first))):
            break
        end, last = block_end, text[_line_start(text, block_end) : block_end]
    return start, end


def opened(document: Document, span: Span) -> Span:
    """Extend a span back to the start of a listing that it cuts."""
    start, end = span
    return (_code_block(document, start)[0], end) if splits(document.code_blocks, start) else span


def standalone(catalog: Catalog, page: Page, span: Span, base_url: str) -> str:
    """Return a span with its table's header, its code's fences and lead-in, and full links."""
    document = page.document
    links = partial(quoted_links, catalog, page, base_url=base_url)
    quoted = _self_contained(page, span, links, _CUT)
    first = span[1] - len(document.text[slice(*span)].lstrip(" \t>\n"))
    if covers(document.code_blocks, first) and (lead := _introduction(document, first)):
        words = plain_markdown(_self_contained(page, lead, links), mdx=document.mdx)
        # One that is too long is left out, since a cut could fall inside a link.
        line = "" if _TABLE_RULE.search(words) else " ".join(words.split())
        if 0 < len(line) <= 2 * _INTRODUCTION_CHARS:
            return f"{line}\n\n{quoted}"
    return quoted


def words_shown(page: Page, span: Span) -> str:
    """Return what the site shows of a span, as plain text on one line."""
    with Attempt() as attempt:
        text = _self_contained(page, span, partial(without_addresses, page))
        return shown_text(text, _labels(page), mdx=page.document.mdx)
    warn_unrendered(page, attempt)
    return ""


@per_page
def _labels(page: Page) -> frozenset[str]:
    """Return those of the links and footnotes that a page defines."""
    return frozenset(label.casefold() for label in _LABEL.findall("\n" + page.text))


def _self_contained(
    page: Page, span: Span, links: Callable[[Span], Iterable[Edit]], *cut: str
) -> str:
    """Return a span that parses as it does in its page. `cut` stands for the rest of a listing."""
    document, text = page.document, page.text
    start, end = _uncut(document, span[0])[0], _uncut(document, span[1])[1]
    # What follows is indented to match the line that the span starts in.
    before = text[_line_start(text, start) : start]
    margin = before[: len(before) - len(before.lstrip(" \t>"))]

    def written(start: int, end: int) -> str:
        edits = [*links((start, end)), *_hidden(document, start, end)]
        edits += [*_padding(document, start, end), *_footnote_marks(page, start, end)]
        # Each link now carries its own address.
        defined = _LINK_DEFINITION.finditer(text, start, end) if "]:" in text[start:end] else ()
        edits += [(*d.span(), "") for d in defined if not covers(document.code, d.start() + 1)]
        return apply_edits(text[start:end], [(a - start, b - start, new) for a, b, new in edits])

    lines = [margin + written(start, end)]
    if fence := _open_fence(document, end):
        lines += (_margin(fence) + line for line in (*cut, fence["marks"]))
    elif (fence := _open_fence(document, end - 1)) and not lines[0].endswith(fence["marks"]):
        lines.append(_margin(fence) + fence["marks"])  # The page itself never closes it.
    if fence := _open_fence(document, start):
        lines[:0] = fence[0], *(_margin(fence) + line for line in cut)
    elif header := _table_header(document, start):
        lines.insert(0, written(*header))
    return balanced(_dedent("\n".join(lines)), mdx=document.mdx).strip()


def _uncut(document: Document, offset: int) -> Span:
    """Return the tag, link, row or the like that a cut would divide, or else an empty span."""
    text, code = document.text, document.code
    if text.startswith("\n\n", offset) or covers(document.code_blocks, offset):
        return offset, offset
    floor = max(0, offset - _LOOK_BACK)
    floor = max(floor, text.rfind("\n\n", floor, offset))
    while (found := _UNBROKEN.search(text, floor, offset + _LOOK_BACK)) and found.start() < offset:
        is_code = splits(code, found.start())
        if found.end() > offset and not is_code:
            return found.span()
        floor = found.start() + 1 if is_code else found.end()
    n = bisect_right(code, offset)
    is_in_code = splits(code, offset) and code[n] - code[n - 1] < _LOOK_BACK
    return (code[n - 1], code[n]) if is_in_code else (offset, offset)


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _hidden(document: Document, start: int, end: int) -> list[Edit]:
    bounds = document.hidden
    first, last = bisect_right(bounds, start) // 2, (bisect_right(bounds, end) + 1) // 2
    return [
        (max(start, bounds[2 * n]), min(end, bounds[2 * n + 1]), "") for n in range(first, last)
    ]


def _footnote_marks(page: Page, start: int, end: int) -> Iterator[Edit]:
    """Yield edits that drop them, since a mark and its note are seldom in one span."""
    text = page.text
    for mark in FOOTNOTE_MARK.finditer(text, start, end):
        if mark[1].casefold() in _labels(page) and not covers(page.document.code, mark.start()):
            # A note's further lines are indented, as those of a list's item are.
            is_note = text.startswith(":", mark.end()) and text[mark.start() - 1].isspace()
            yield mark.start(), mark.end() + is_note, "-" * is_note


def _padding(document: Document, start: int, end: int) -> Iterator[Edit]:
    """Yield edits that drop the spaces and dashes which only line up a table's columns."""
    has_rows = document.text.find("|", start, end) >= 0
    for row in _ROW.finditer(document.text, start, end) if has_rows else ():
        for run in _PADDING.finditer(document.text, *row.span("cells")):
            if not covers(document.code, run.start()):
                yield *run.span(), run[0][:1] if run[0].isspace() else "---"


def _code_block(document: Document, offset: int) -> Span:
    """Return the code block that covers an offset, from the start of its first line."""
    n = bisect_right(document.code_blocks, offset)
    return _line_start(document.text, document.code_blocks[n - 1]), document.code_blocks[n]


def _open_fence(document: Document, offset: int) -> re.Match[str] | None:
    """Return the first line of the fenced block that a cut at this offset would divide."""
    if not splits(document.code_blocks, offset):
        return None
    start, end = _code_block(document, offset)
    fence = _FENCE.match(document.text, start)
    return fence if fence and fence.end() <= offset and document.text[offset:end].strip() else None


def _margin(fence: re.Match[str]) -> str:
    """Return the indentation of the lines inside a fence."""
    return fence["margin"].ljust(fence.start("marks") - fence.start())


def _table_header(document: Document, row: int) -> Span | None:
    text = document.text
    if "|" not in text[row : row + _LOOK_BACK].partition("\n")[0]:
        return None
    paragraph = max(text.rfind("\n\n", 0, row), 0)
    rules = [*_TABLE_RULE.finditer(text, paragraph, row)]
    if (
        not rules
        or covers(document.code, rules[-1].end())
        or _TABLE_END.search(text, rules[-1].end(), row)
    ):
        return None
    start = _line_start(text, rules[-1].start())
    return (start, rules[-1].end()) if rules[-1].end() - start < _HEADER_CHARS else None


def _introduction(document: Document, offset: int) -> Span | None:
    """Return the last sentence before the code block at an offset, if prose precedes it."""
    code, heading = _code_block(document, offset)[0], heading_at(document, offset)
    floor = max(code - _LOOK_BACK, heading.tail[1] if heading else 0)
    lines = document.text[floor:code].split("\n")
    while lines and not lines[-1].strip(" \t>"):
        lines.pop()
    before = [*blocks(document, floor, floor + len("\n".join(lines)), _LOOK_BACK)]
    if not before or covers(document.code_blocks, before[-1][1] - 1):
        return None
    start, end = before[-1]
    ends = [gap.end() for gap in SENTENCE_END.finditer(document.text, start, end - 1)]
    return (ends[-1] if ends and end - start > _INTRODUCTION_CHARS else start), end


def _dedent(text: str) -> str:
    """Take the first lines out of the list or tab that they lay in, or they would read as code."""
    if text.lstrip(" ").startswith(": "):  # A definition without its term.
        text = text.replace(":", " ", 1)
    if text[:1].strip():
        return text
    lines = text.split("\n")
    margin = len(lines[0])
    for n, line in enumerate(lines):
        if line.strip():
            margin = min(margin, len(line) - len(line.lstrip()))
            lines[n] = line[margin:]
    return "\n".join(lines)
