"""Read a PDF as one page. Each section's anchor names the page of the file that it is on."""

import math
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import quote

from ...text.decoding import composed
from ..markdown.front_keys import FrontMatter
from ..markdown.headings import skeleton, slugify
from ..markdown.plain import one_line
from ..markdown.writing import blocks, escape, fenced, heading, link, paragraph, table
from ..marks import Place
from ..reading import Malformed, Markdown, Reading
from .layout import BULLET, Block, read_blocks
from .lines import HYPHEN, Line, extract

_NO_TEXT = "no text, as a scan has none; add some with an OCR program such as ocrmypdf"
_NOT_A_TITLE = re.compile(r"(?i)^untitled|^microsoft \w+ - |\.\w{3,4}$")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_MOST_INDENT, _BLANK_LINE = 80, 2.1


def read_pdf(data: bytes, reading: Reading) -> Markdown:
    content = extract(data, reading)
    if not any(content.pages):
        raise Malformed(f"it has {_NO_TEXT}")
    for number in content.scans:
        reading.omit(Place(reading.path, 1), f"a page has {_NO_TEXT}", f"page {number}")
    found = read_blocks(content)
    title = "" if _NOT_A_TITLE.search(content.title) else content.title
    opening = [block for block in found if block.page == 1 and block.kind != "code"]
    largest = max(opening, key=lambda block: block.lines[0].size, default=None)
    if (
        largest
        and _is_title(largest, found)
        and skeleton(title) in ("", skeleton(_joined(largest.lines)))
    ):
        title = title or _joined(largest.lines)
        found.remove(largest)
    summary = (
        _joined(block.lines) for block in found if block.kind == "text" and len(block.lines) > 1
    )
    front = FrontMatter(title=one_line(title), description=one_line(next(summary, "")))
    text = composed(blocks(_written(found, quote(posixpath.basename(reading.path)))))
    return Markdown(f"{reading.at(Place(reading.path, 0))}{text}\n", front)


def _is_title(block: Block, found: list[Block]) -> bool:
    """Return whether a block is short, and larger than all others."""
    others = (other.lines[0].size for other in found if other is not block)
    return len(block.lines) <= 3 and block.lines[0].size > max(others, default=math.inf)


def _written(found: list[Block], file: str) -> Iterator[str]:
    ranks = sorted({block.level for block in found if block.kind == "heading"})
    levels = {level: min(rank + 2, 5) for rank, level in enumerate(ranks)}
    page, level = 0, 1
    for block in found:
        is_new, page = block.page != page, block.page
        number = link(f"Page {page}", f"{file}#page={page}")
        if block.kind == "heading":
            words, level = _joined(block.lines), levels[block.level]
            yield heading(level, escape(words), f"page-{page}-{slugify(words)}")
            yield from [f'<a id="page-{page}"></a>{number}'] * is_new
            continue
        if is_new:  # So that a passage of a long section is cited by its own page.
            yield heading(level + 1, number, f"page-{page}")
        if block.kind == "table" and sum(len(line.cells) > 1 for line in block.lines) > 1:
            yield _table(block.lines)
        else:
            yield _code(block.lines) if block.kind == "code" else _paragraph(_joined(block.lines))


def _joined(lines: list[Line]) -> str:
    parts = []
    for line, following in pairwise([*(line.text for line in lines), ""]):
        if line.endswith(HYPHEN):
            # A word that has capitals, digits or another hyphen most likely had this one too.
            is_broken = (
                following[:1].islower() and line[:-1].rpartition(" ")[2].lstrip("(").isalpha()
            )
            parts.append(line[:-1] + "-" * (not is_broken))
        else:
            parts.append(line + " " * (not _UNSPACED.match(line[-1])))
    return "".join(parts).strip()


def _paragraph(text: str) -> str:
    if bullet := BULLET.match(text):
        marker = f"{bullet['number']}." if bullet["number"] else "-"
        return f"{marker} {paragraph(escape(text[bullet.end() :]))}"
    return paragraph(escape(text))


def _table(lines: list[Line]) -> str:
    rows: list[list[str]] = []
    for line in lines:
        if len(line.cells) > 1:
            rows.append(list(map(escape, line.cells)))
        else:
            rows[-1][-1] += f" {escape(line.cells[0])}"
    return table(rows)


def _code(lines: list[Line]) -> str:
    margin, longest = min(line.left for line in lines), max(lines, key=lambda line: len(line.text))
    width = max((longest.right - longest.left) / len(longest.text), 1)
    rows = []
    for above, line in pairwise([lines[0], *lines]):
        rows += [""] * (above.baseline - line.baseline > _BLANK_LINE * line.size)
        indent = min(round((line.left - margin) / width), _MOST_INDENT)
        rows.append(" " * indent + line.text.replace(HYPHEN, "-"))
    return fenced("\n".join(rows), "text")
