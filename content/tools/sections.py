"""Read a page by section and in parts."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar
from urllib.parse import unquote

from fanlight.capabilities.spelling import closest

from ..failures import ResourceNotFound
from ..formats.markdown.headings import Heading, placed_anchors
from ..formats.markdown.plain import shorten
from ..formats.markdown.structure import read_structure
from ..formats.markdown.syntax import Span, splits
from ..pages.cursors import bad_cursor
from ..pages.links import anchors_of
from ..pages.page import Page, per_page
from ..search.passages import words_of

T = TypeVar("T")

_LEAST_OUTLINE_CHARS = 4000
_ENTRY_CHARS = len('{"heading":"","anchor":"","level":1},')
_CURSOR = re.compile(r"(\d{1,12})-(\d{1,12})-([0-9a-f]{8})")


def read_part(
    page: Page, section: str | None, cursor: str | None, max_chars: int
) -> tuple[str, str | None]:
    """Return some of a page's text, and the cursor for the rest. A cursor remembers its section."""
    start, end = wanted_span(page, section, cursor)
    if end - start <= max_chars:
        return page.text[start:end], None
    cut = _cut(page, start, start + max_chars)
    return page.text[start:cut], f"{cut}-{end}-{page.digest[:8]}"


def outline_part(
    page: Page, section: str | None, cursor: str | None, max_chars: int
) -> Sequence[Heading]:
    """Return the page's headings, or as many as fit from the part that is read onwards."""
    room, sizes = max(max_chars, _LEAST_OUTLINE_CHARS), _outline_sizes(page)
    if sizes[-1] <= room:
        return page.outline
    start, _ = wanted_span(page, section, cursor)
    first = bisect_left(page.outline, start, key=lambda heading: heading.start)
    return page.outline[first : bisect_right(sizes, sizes[first] + room) - 1]


def counted_part(
    items: Sequence[T], cursor: str | None, limit: int, digest: str
) -> tuple[Sequence[T], str | None]:
    """Return part of a list and the next cursor, which is a position valid for this digest."""
    start = _resume(cursor, digest, len(items))[0] if cursor else 0
    end = start + limit
    return items[start:end], f"{end}-{len(items)}-{digest[:8]}" if end < len(items) else None


def wanted_span(page: Page, section: str | None, cursor: str | None) -> Span:
    if cursor:
        return _resume(cursor, page.digest, len(page.text))
    return _section(page, section) if section else (0, len(page.text))


@per_page
def _outline_sizes(page: Page) -> list[int]:
    """Return the size in a reply of the headings before each one, and then of them all."""
    sizes = (len(heading.text) + len(heading.anchor) + _ENTRY_CHARS for heading in page.outline)
    return [0, *accumulate(sizes)]


def _section(page: Page, name: str) -> Span:
    """Return the span that an anchor or a heading's words name."""
    wanted = unquote(name).strip().lstrip("#").strip()
    anchor = anchors_of(page).find(wanted)
    if anchor == "":
        return 0, len(page.text)
    if anchor and (span := span_at(page, anchor)):
        return span
    anchors = [heading.anchor for heading in page.outline]
    raise ResourceNotFound(
        f"{page.id} has no section {shorten(name, 200)!r}. Use one of the suggested anchors, or "
        "leave out section to read the whole page.",
        suggestions=list(closest(wanted, anchors, 10, least=0)),
    )


def span_at(page: Page, anchor: str) -> Span | None:
    """Return what an anchor leads to: a section, or what lies between it and the next anchor."""
    text, outline, places = page.text, page.outline, {}
    if all(heading.anchor != anchor for heading in outline):
        if anchor not in (places := _places(page)):
            return None
        start = places[anchor]
        n = bisect_left(outline, start, key=lambda heading: heading.start)
        end = outline[n].start if n < len(outline) else len(text)
        # A label that stands just before a heading is that heading's.
        if n == len(outline) or words_of(page.document, start, end).strip():
            later = (at for at in places.values() if start < at < end)
            ends = (at for at in sorted(later) if words_of(page.document, start, at).strip())
            return start, next(ends, end)
        anchor = outline[n].anchor
    n, heading = next((n, h) for n, h in enumerate(outline) if h.anchor == anchor)
    ends = (other.start for other in outline[n + 1 :] if other.level <= heading.level)
    return heading.start, next(ends, len(text))


@per_page
def _places(page: Page) -> dict[str, int]:
    """Return the start of the line of each anchor that is no heading's."""
    text = page.text
    found = placed_anchors(text, read_structure(text, mdx=page.document.mdx), page.outline)
    return {anchor: text.rfind("\n", 0, at) + 1 for at, anchor in reversed(list(found))}


def _resume(cursor: str, digest: str, length: int) -> Span:
    match = _CURSOR.fullmatch(cursor)
    if match and not digest.startswith(match[3]):
        raise bad_cursor("The page has changed, or the cursor is another page's")
    if not match or not int(match[1]) < int(match[2]) <= length:
        raise bad_cursor("This is not a nextCursor from this capability")
    return int(match[1]), int(match[2])


def _cut(page: Page, start: int, limit: int) -> int:
    """End a part between blocks if that keeps at least half of it, else at a line or a word."""
    floor = (start + limit + 1) // 2
    at = page.text.rfind("\n\n", floor, limit)
    while at >= 0 and splits(page.document.code, at + 2):
        at = page.text.rfind("\n\n", floor, at)
    if at >= 0:
        return at + 2
    return next((n + 1 for gap in "\n " if (n := page.text.rfind(gap, floor, limit)) >= 0), limit)
