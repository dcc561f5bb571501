"""Fill the cells that Markdown would leave empty: those with an icon, and those under a span."""

import re

from selectolax.lexbor import LexborNode

from .nodes import attribute, classes, words

_ICONS = "svg, i, span, [role=img]"
_ONLY_SPOKEN = ".sr-only, .visually-hidden"
_SIGNS = {
    "✓": re.compile(r"\b(?:check|checkmark|tick|yes)\b"),
    "✗": re.compile(r"\b(?:xmark|times|cross|close)\b|(?:lucide|octicon|bi|icon)-(?:x|no)\b"),
}
_MOST_GROWTH = 20
_MOST_COLUMNS = 1000


def name_icons(content: LexborNode) -> None:
    """Put each icon's name in its place, in a sentence or where it is all that a cell holds."""
    for cell in content.css(":is(td, th):not(:has(table))"):
        if spoken := cell.css_first(_ONLY_SPOKEN):
            if words(spoken) == words(cell):
                spoken.replace_with(words(spoken))
        elif not words(cell) or any(words(svg) == words(cell) for svg in cell.css("svg")[:1]):
            icons = cell.css(_ICONS)
            names = [(icon, name(icon)) for name in (_name, _sign) for icon in icons]
            if found := next((pair for pair in names if pair[1]), None):
                found[0].replace_with(found[1])
            elif not words(cell):
                cell.insert_child(_name(cell) or _sign(cell))
    for icon in reversed(content.css(":is(p, li, td) > svg:not([aria-hidden=true])")):
        icon.replace_with(_name(icon))


def _name(icon: LexborNode) -> str:
    title = icon.css_first("svg > title") if icon.tag == "svg" else None
    return attribute(icon, "aria-label") or (words(title) if title else attribute(icon, "title"))


def _sign(icon: LexborNode) -> str:
    about = f"{classes(icon)} {attribute(icon, 'data-icon')}"
    return next((sign for sign, pattern in _SIGNS.items() if pattern.search(about)), "")


def spread_spans(content: LexborNode) -> None:
    """Repeat a cell in each row and column that it spans, unless that makes the table huge."""
    for group in reversed(content.css(":is(thead, tbody, tfoot):not(:has(table))")):
        rows = [(row, row.css("td, th")) for row in group.css("tr")]
        if group.css_first("[rowspan], [colspan]") and (grid := _grid([r[1] for r in rows])):
            for (row, _), cells in zip(rows, grid, strict=True):
                row.inner_html = "".join(cells.get(n, "<td>") for n in range(_width(cells)))


def _grid(rows: list[list[LexborNode]]) -> list[dict[int, str]] | None:
    """Return the markup of each row's cells by their columns, or None if there is too much."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    room = _MOST_GROWTH * sum(len(cell.html or "") + 10 for cells in rows for cell in cells)
    for top, cells in enumerate(rows):
        left = 0
        for cell in cells:
            while left in grid[top]:
                left += 1
            width = min(_span(cell, "colspan") or 1, _MOST_COLUMNS)
            covered = grid[top : top + (_span(cell, "rowspan") or len(rows))]
            markup = f"<{cell.tag}>{cell.inner_html}</{cell.tag}>"
            if (room := room - len(covered) * (width * len(markup) + left)) < 0:
                return None
            # A cell that has its row to itself is a title for the rows below, and no value.
            is_title = len(cells) == 1 and not grid[top]
            for row in covered:
                row |= dict.fromkeys(range(left, left + width), "<td>" if is_title else markup)
                row[left] = markup
    return grid


def _width(cells: dict[int, str]) -> int:
    return max(cells, default=-1) + 1


def _span(cell: LexborNode, name: str) -> int:
    written = re.match(r"\s*([0-9]{1,5})", attribute(cell, name))
    return int(written[1]) if written else 1
