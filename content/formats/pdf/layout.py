"""Tell a PDF's headings, paragraphs, lists and code apart, by where and how lines are set."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

from ..markdown.headings import skeleton
from .lines import Bookmark, Content, Line

BULLET = re.compile(r"[•◦▪▫‣●○■□∙·] ?|[-–*] |(?P<number>\d{1,3})[.)] ")
_LEADER = re.compile(r"(?:\. ?){5,}+")
_NUMBER = re.compile(r"\d+|^[ivxlc]+\b|\b[ivxlc]+$")
_HEADING_SCALE, _HEADING_CHARS, _HEADING_LINES = 1.15, 200, 3
_LEAST_REPEATS, _FULL_PAGE_LINES, _NARROWEST_COLUMN = 3, 8, 12

_Headings: TypeAlias = dict[int, tuple[int, int]]
"""The level and the count of lines of each heading on a page, by its first line."""


@dataclass(slots=True)
class Block:
    kind: Literal["heading", "text", "code", "table"]
    page: int
    """The number of the page on which it starts."""
    lines: list[Line]
    level: int = 0


def read_blocks(content: Content) -> list[Block]:
    sizes: Counter[float] = Counter()
    for line in (line for page in content.pages for line in page):
        sizes[line.size] += len(line.text) * (1 if line.is_code else 4)
    body = sizes.most_common(1)[0][0]
    titles = {_key(bookmark.title) for bookmark in content.bookmarks}
    pages = [
        list(_without_contents(page, titles)) for page in _without_margins(content.pages, body)
    ]
    large = sorted((size for size in sizes if size >= body * _HEADING_SCALE), reverse=True)
    levels = {size: level for level, size in enumerate(large)}
    bookmarks = defaultdict(list)
    for bookmark in content.bookmarks:
        bookmarks[bookmark.page].append(bookmark)
    marked = [_bookmarked(lines, bookmarks[number]) for number, lines in enumerate(pages)]
    sized = [_large(lines, levels) for lines in pages]
    # Bookmarks know the levels better than sizes do, unless they name no headings.
    is_outlined = 2 * sum(map(len, marked)) > len(content.bookmarks) > 1
    marked = list(_with_lesser(marked, sized)) if is_outlined else sized
    spacing = _usual_spacing(pages, body)
    blocks: list[Block] = []
    for number, (lines, headings) in enumerate(zip(pages, marked, strict=True), 1):
        _add_page(blocks, number, lines, headings, spacing)
    return blocks


def _without_margins(pages: list[list[Line]], body: float) -> list[list[Line]]:
    """Drop running heads and page numbers."""
    margins = [set(_outermost(lines, body)) for lines in pages]
    repeats = Counter(key for margin in margins for key in set(map(_pattern, margin)))
    # A running head changes with its section, but its page number keeps step with the pages.
    steps = Counter(s for n, margin in enumerate(margins) for x in margin for s in _steps(x, n))

    def is_running(line: Line, page: int) -> bool:
        is_numbered = any(steps[step] >= _LEAST_REPEATS for step in _steps(line, page))
        is_repeated = repeats[_pattern(line)] >= max(2, len(pages) / 3)
        return is_numbered or is_repeated or line.text == str(page + 1)

    return [
        [line for line in lines if not (line in margins[n] and is_running(line, n))]
        for n, lines in enumerate(pages)
    ]


def _outermost(lines: list[Line], body: float) -> Iterator[Line]:
    """Yield the first and last lines, if they stand apart from the text and are no part of it."""
    heights = sorted({round(line.baseline) for line in lines})
    ends = [h[0] for h in (heights, heights[::-1]) if len(h) > 1 and abs(h[0] - h[1]) > 1.8 * body]
    largest = body * _HEADING_SCALE if len(heights) >= _FULL_PAGE_LINES else body
    for line in lines:
        is_small = line.size < largest or line.text.isdecimal()
        if line.is_outer and round(line.baseline) in ends and is_small:
            yield line


def _pattern(line: Line) -> tuple[int, str]:
    return round(line.baseline), _NUMBER.sub("#", line.text)


def _without_contents(lines: list[Line], titles: set[str]) -> Iterator[Line]:
    """Drop the lines of a table of contents that only repeat a bookmark, and shorten the others."""
    for line in lines:
        parts = _LEADER.split(line.text)
        if len(parts) == 1 or line.is_code:
            yield line
        elif _key(parts[0]) not in titles:
            yield line._replace(text="… ".join(parts).strip())


def _steps(line: Line, page: int) -> set[tuple[int, int]]:
    """Return a line's height with each page number that it may hold, less the page's own."""
    words = line.text.split()
    numbers = (int(word) for word in (words[0], words[-1]) if word.isdecimal() and len(word) < 6)
    return {(round(line.baseline), number - page) for number in numbers}


def _bookmarked(lines: list[Line], bookmarks: list[Bookmark]) -> _Headings:
    spans = defaultdict(list)
    for start in range(len(lines)) if bookmarks else ():
        for count in range(1, min(_HEADING_LINES, len(lines) - start) + 1):
            if _key(lines[start].text) and _key(lines[start + count - 1].text):
                spans[_key(" ".join(x.text for x in lines[start : start + count]))].append(
                    (start, count)
                )
    for same in spans.values():
        same.sort(key=lambda span: (lines[span[0]].size, -span[0]))
    found = {}
    for bookmark in bookmarks:
        if candidates := spans.get(_key(bookmark.title)):
            start, count = candidates.pop()
            found[start] = bookmark.level, count
    return found


def _with_lesser(marked: list[_Headings], sized: list[_Headings]) -> Iterator[_Headings]:
    """Add the large lines that have no bookmark, each one level below the last that has."""
    level = -1
    for own, large in zip(marked, sized, strict=True):
        taken = {start + n for start, (_, count) in own.items() for n in range(count)}
        found = dict(own)
        for start, (own_level, count) in sorted((large | own).items()):
            if start in own:
                level = own_level
            # What directly precedes a heading is its label, such as "Chapter 4".
            elif taken.isdisjoint(range(start, start + count + 1)):
                found[start] = level + 1, count
        yield found


def _key(title: str) -> str:
    """A bookmark and its heading often differ in their numbers."""
    return skeleton(
        re.sub(
            r"(?i)^(?:(?:chapter|part|appendix) \w++\.?|[\d.]++|[A-Z]\.[\d.]*+|[A-Z] )", "", title
        )
    )


def _large(lines: list[Line], levels: dict[float, int]) -> _Headings:
    found, start = {}, 0
    for size, run in groupby(lines, key=lambda line: line.size):
        texts = [line.text for line in run]
        if (
            size in levels
            and len(texts) <= _HEADING_LINES
            and len("".join(texts)) < _HEADING_CHARS
            and _key("".join(texts))
        ):
            found[start] = levels[size], len(texts)
        start += len(texts)
    return found


def _usual_spacing(pages: list[list[Line]], body: float) -> float:
    """Return the distance between the lines of a paragraph, in units of their size."""
    pairs = (
        pair for lines in pages for pair in pairwise(lines) if pair[0].size == pair[1].size == body
    )
    gaps = Counter(
        round((a.baseline - b.baseline) / body, 1) for a, b in pairs if b.text[0].islower()
    )
    return next((gap for gap, _ in gaps.most_common() if 0.9 < gap < 2.6), 1.2)


def _add_page(
    blocks: list[Block],
    page: int,
    lines: list[Line],
    headings: _Headings,
    spacing: float,
) -> None:
    edge = max((line.right for line in lines if not line.is_code), default=0)
    remaining = 0
    for number, line in enumerate(lines):
        last = blocks[-1] if blocks else None
        if number in headings:
            level, remaining = headings[number]
            blocks.append(Block("heading", page, [], level))
        elif not remaining and not (last and _continues(last, line, number == 0, spacing, edge)):
            blocks.append(
                Block("code" if line.is_code else "table" if _is_row(line) else "text", page, [])
            )
        blocks[-1].lines.append(line)
        remaining = max(0, remaining - 1)


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 and not BULLET.fullmatch(f"{line.cells[0]} ")


def _continues(block: Block, line: Line, is_new_page: bool, spacing: float, edge: float) -> bool:
    last = block.lines[-1]
    gap = (last.baseline - line.baseline) / line.size
    if block.kind == "table":
        first = block.lines[0]
        # Only with two columns is it plain which cell an indented line goes on with.
        is_wrapped = (len(first.cells), len(line.cells)) == (2, 1) and gap < spacing + 0.2
        is_wrapped &= line.left > first.left + 2 * line.size
        return (
            (is_wrapped or len(line.cells) == len(first.cells)) and not is_new_page and 0 < gap < 4
        )
    if block.kind != "text":
        return block.kind == "code" and line.is_code and not is_new_page
    if BULLET.match(line.text) or _is_row(line) or abs(last.size - line.size) > 1.5:
        return False
    goes_on = line.text[0].islower() and last.text[-1] not in ".:!?"
    goes_on &= last.right - last.left > _NARROWEST_COLUMN * last.size
    if is_new_page or gap < -0.5:  # The top of a page or a column.
        return goes_on and not line.is_code
    # A line that had room for the next word was ended on purpose, as a row of a table is.
    next_word = (line.right - line.left) * (len(line.text.split()[0]) + 2) / len(line.text)
    is_full = last.right + next_word > edge - 2 * line.size
    return gap < spacing + 0.2 and (is_full or (goes_on and not line.is_code))
