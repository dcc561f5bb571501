"""List pages in parts."""

import base64
from bisect import bisect_right
from collections.abc import Sequence

from fanlight.capabilities import InvalidInput

from .page import Page, route_order


def list_part(
    pages: Sequence[Page], cursor: str | None, limit: int
) -> tuple[Sequence[Page], str | None]:
    """Return some pages and the cursor for the rest. It names a route, so an edit skips none."""
    start = position_after(pages, cursor)
    part = pages[start : start + limit]
    return part, cursor_after(part[-1]) if start + limit < len(pages) else None


def cursor_after(page: Page) -> str:
    return base64.urlsafe_b64encode(page.route_path.encode()).decode().rstrip("=")


def position_after(pages: Sequence[Page], cursor: str | None) -> int:
    """Return where to go on in a list of pages that is in route order."""
    if not cursor:
        return 0
    route = route_in(cursor)
    return bisect_right(pages, route_order(route), key=lambda page: route_order(page.route_path))


def route_in(cursor: str) -> str:
    try:
        route = base64.urlsafe_b64decode(cursor + "==").decode()
    except ValueError:
        route = ""
    if not route.startswith("/"):
        raise bad_cursor("This is not a nextCursor from this capability")
    return route


def bad_cursor(reason: str) -> InvalidInput:
    return InvalidInput.of([("cursor", f"{reason}. Start again without a cursor")])
