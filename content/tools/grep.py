"""The `grep` capability. Its docstring is what a model reads."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from fanlight.capabilities import Context, capability, inject
from fanlight.capabilities.calls.threads import cpu_bound

from ..docs import Docs
from ..failures import ResourceNotFound
from ..pages.cursors import bad_cursor, cursor_after, route_in
from ..pages.page import Page, route_order
from ..pages.tables import Pages
from ..search.grep import Place, compile_pattern, matching_lines
from ..search.passages import heading_at
from . import names, shapes
from .arguments import OptionalText

SECONDS = 1.0
_LINE_CHARS, _REPLY_CHARS = 300, 40_000


@capability(name=names.GREP, read_only=True, raises=[ResourceNotFound])
@cpu_bound
def grep(
    pattern: Annotated[str, Field(min_length=1, max_length=500)],
    prefix: OptionalText = None,
    ignore_case: Annotated[bool, Field(alias="ignoreCase")] = False,
    around: Annotated[int, Field(alias="context", ge=0, le=10)] = 0,
    limit: Annotated[int, Field(ge=1, le=200)] = 30,
    cursor: OptionalText = None,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.LineMatches:
    """Find the lines of the documentation that match a regular expression, in route order.

    Use it for an exact name, flag or message, or to see every use of one. If `nextCursor` is not
    null there may be more, even if there are no matches yet.

    Args:
        pattern: In RE2's syntax, which has no lookaround. It matches within one line of Markdown.
        prefix: Look only under this route, such as `/guides`.
        ignore_case: Match upper and lower case alike.
        around: How many lines to give before and after each match.
        limit: The most matches to return.
        cursor: The `nextCursor` of the previous call, with the same pattern and prefix.
    """
    snapshot, compiled = (
        docs.snapshot_for(context.caller),
        compile_pattern(pattern, ignore_case=ignore_case),
    )
    [start] = snapshot.scopes.of_prefix(prefix or "").prefixes
    numbers, line = _remaining(snapshot.under(start), cursor)
    matches: list[shapes.LineMatch] = []
    room = _REPLY_CHARS
    for place in matching_lines(snapshot, numbers, line, compiled, SECONDS):
        if place.offset is None or len(matches) == limit or room < 0:
            return {"matches": matches, "nextCursor": f"{place.line}.{cursor_after(place.page)}"}
        matches.append(_match(place, place.offset, around, context.base_url))
        room -= len(str(matches[-1]))
    return {"matches": matches, "nextCursor": None}


def _remaining(pages: Pages, cursor: str | None) -> tuple[Sequence[int], int]:
    """Return the numbers of the pages that are left, and the line to start at in the first."""
    if not cursor:
        return pages.numbers, 1
    line, _, rest = cursor.partition(".")
    route = route_in(rest)
    if not (line.isdecimal() and len(line) < 10 and int(line)):
        raise bad_cursor("This is not a nextCursor from this capability")
    first = bisect_left(pages, route_order(route), key=lambda page: route_order(page.route_path))
    is_there = first < len(pages) and pages[first].route_path == route
    return pages.numbers[first:], int(line) if is_there else 1


def _match(place: Place, offset: int, around: int, base_url: str) -> shapes.LineMatch:
    page, text = place.page, place.page.text
    start, end = text.rfind("\n", 0, offset) + 1, _line_end(page, offset)
    match: shapes.LineMatch = {
        **shapes.page_of(page, base_url),
        "line": place.line,
        "text": _clipped(text, start, end, offset),
        "section": shapes.section_of(page, heading_at(page.document, offset)),
        "before": [],
        "after": [],
    }
    while start and len(match["before"]) < around:
        start, last = text.rfind("\n", 0, start - 1) + 1, start - 1
        match["before"].insert(0, _clipped(text, start, last, start))
    while end + 1 < len(text) and len(match["after"]) < around:
        first, end = end + 1, _line_end(page, end + 1)
        match["after"].append(_clipped(text, first, end, first))
    return match


def _line_end(page: Page, offset: int) -> int:
    return end if (end := page.text.find("\n", offset)) >= 0 else len(page.text)


def _clipped(text: str, start: int, end: int, offset: int) -> str:
    """Return a line, or the part of a long one around an offset."""
    first = max(start, min(offset - _LINE_CHARS // 3, end - _LINE_CHARS))
    last = min(end, first + _LINE_CHARS)
    return "…" * (first > start) + text[first:last] + "…" * (last < end)
