"""Read a page by section and in parts, and list pages in parts."""

import base64
import difflib
import re
from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import unquote

from fanlight.capabilities import InvalidInput

from .failures import ResourceNotFound
from .markdown.plain import shorten
from .markdown.syntax import Span, splits
from .pages import Page, route_order
from .resolver import Anchors

_CURSOR = re.compile(r"(\d{1,12})-(\d{1,12})-([0-9a-f]{8})")


def read_part(
    page: Page, section: str | None, cursor: str | None, max_chars: int
) -> tuple[str, str | None]:
    """Some of a page's text, and the cursor for the rest. A cursor remembers its section."""
    if cursor:
        start, end = _resume(page, cursor)
    else:
        start, end = _section(page, section) if section else (0, len(page.text))
    if end - start <= max_chars:
        return page.text[start:end], None
    cut = _cut(page, start, start + max_chars)
    return page.text[start:cut], f"{cut}-{end}-{page.digest[:8]}"


def list_part(
    pages: Sequence[Page], cursor: str | None, limit: int
) -> tuple[Sequence[Page], str | None]:
    """Some pages and the cursor for the rest. It names a route, so an edit skips none."""
    start = 0
    if cursor:
        try:
            route = base64.urlsafe_b64decode(cursor + "==").decode()
        except ValueError:
            route = ""
        if not route.startswith("/"):
            raise _bad_cursor("This is not a nextCursor from listPages")
        start = bisect_right(pages, route_order(route), key=lambda p: route_order(p.route_path))
    part = pages[start : start + limit]
    if start + limit >= len(pages):
        return part, None
    return part, base64.urlsafe_b64encode(part[-1].route_path.encode()).decode().rstrip("=")


def _section(page: Page, name: str) -> Span:
    """From a heading to the next that is not below it."""
    wanted = unquote(name).strip().lstrip("#").strip()
    anchor = Anchors(page).find(wanted)
    if anchor == "":
        return 0, len(page.text)
    for n, heading in enumerate(page.outline):
        if heading.anchor == anchor:
            later = (other.start for other in page.outline[n + 1 :] if other.level <= heading.level)
            return heading.start, next(later, len(page.text))
    anchors = [heading.anchor for heading in page.outline]
    raise ResourceNotFound(
        f"{page.id} has no section {shorten(name, 200)!r}. Use one of the suggested anchors, or "
        "leave out section to read the whole page.",
        suggestions=difflib.get_close_matches(wanted[:200].lower(), anchors, 10, cutoff=0),
    )


def _resume(page: Page, cursor: str) -> Span:
    match = _CURSOR.fullmatch(cursor)
    if match and not page.digest.startswith(match[3]):
        raise _bad_cursor("The page has changed, or the cursor is another page's")
    if not match or not int(match[1]) < int(match[2]) <= len(page.text):
        raise _bad_cursor("This is not a nextCursor from read")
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


def _bad_cursor(reason: str) -> InvalidInput:
    return InvalidInput.of([("cursor", f"{reason}. Start again without a cursor")])
