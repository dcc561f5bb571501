"""Split a table's text into rows of cells."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..reading import Malformed

_MOST_COLUMNS = 200
_SPECIFIER = re.compile(
    r"(?:^|(?<=\s))(?:(?P<across>\d{1,3})?(?:\.(?P<down>\d{1,3}))?(?P<kind>[*+]))?"
    r"[<^>]?(?:\.[<^>])?(?P<style>[adehlms])?\Z"
)
_COLUMN = re.compile(r"(?:(\d{1,3})\*)?.*?([adehlms])?", re.DOTALL)
_SEPARATORS = {"psv": "|", "csv": ",", "dsv": ":", "tsv": "\t"}


class Cell(NamedTuple):
    text: str
    style: str = ""
    across: int = 1
    down: int = 1


def read_table(
    text: str, delimiter: str, options: Mapping[str, str]
) -> tuple[list[list[Cell]], bool]:
    """Return the rows, and whether the first is a header. A cell repeats in each row it spans."""
    form = options.get("format") or {",": "csv", ":": "dsv"}.get(delimiter[0], "psv")
    usual = "!" if delimiter[0] == "!" else _SEPARATORS.get(form, "|")
    separator = options.get("separator", "").replace("\\t", "\t")[:1] or usual
    first, _, rest = text.lstrip("\n").partition("\n")
    is_implied = rest.startswith("\n") and not text.startswith("\n") and "%noheader" not in options
    if form != "psv":
        records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [[Cell(field.strip()) for field in record] for record in records if record]
        return rows, is_implied or "%header" in options
    styles = _column_styles(options.get("cols", ""))
    styles = styles or [""] * sum(cell.across for cell in _cells(first, separator)) or [""]
    if len(styles) > _MOST_COLUMNS:
        raise Malformed(f"a table has over {_MOST_COLUMNS} columns")
    has_header = is_implied or "%header" in options
    return list(_rows(_cells(text, separator), styles, has_header)), has_header


def _column_styles(columns: str) -> list[str]:
    if columns.isdecimal():
        return [""] * int(columns[:4])
    styles: list[str] = []
    for column in re.split("[,;]", columns)[: _MOST_COLUMNS + 1] if columns.strip() else ():
        if found := _COLUMN.fullmatch(column.strip()):
            styles += [found[2] or ""] * int(found[1] or 1)
    return styles


def _cells(text: str, separator: str) -> Iterator[Cell]:
    """Yield the cells. What stands just before a separator says how the next one is laid out."""
    pieces = re.split(rf"(?<!\\){re.escape(separator)}", text)
    last: re.Match[str] | None = None
    for number, piece in enumerate(pieces):
        # A piece's own start follows a separator, and so is no specifier.
        padded = f"x{piece}" if number else piece
        found = (
            _SPECIFIER.search(padded, max(0, len(padded) - 14))
            if number < len(pieces) - 1
            else None
        )
        if number:
            content = padded[1 : found.start() if found else None].replace(
                f"\\{separator}", separator
            )
            spec: dict[str, str] = last.groupdict("") if last else {}
            count, is_copied = max(1, int(spec.get("across") or 1)), spec.get("kind") == "*"
            cell = Cell(
                content.strip(),
                spec.get("style", ""),
                1 if is_copied else count,
                int(spec.get("down") or 1),
            )
            yield from [cell] * (count if is_copied else 1)
        last = found


def _rows(cells: Iterator[Cell], styles: list[str], has_header: bool) -> Iterator[list[Cell]]:
    above = [Cell("")] * len(styles)
    for cell in cells:
        row: list[Cell] = []
        waiting: Cell | None = cell
        while len(row) < len(styles):
            if (spanning := above[len(row)]).down > 1:
                row.append(spanning._replace(down=spanning.down - 1))
                continue
            own, waiting = waiting or next(cells, Cell("")), None
            row.append(own._replace(style="" if has_header else own.style or styles[len(row)]))
            row += [Cell("", down=own.down)] * min(own.across - 1, len(styles) - len(row))
        yield row
        above, has_header = row, False
        if all(each.down > 1 for each in row):  # No cell could start in the next row.
            above = [Cell("")] * len(styles)
