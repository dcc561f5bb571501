"""CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable

# Spreadsheets skip leading blanks, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\u200b\ufeff]*[-=+@－＝＋＠]")


def to_csv(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Write a table in which no cell is a formula."""
    output = io.StringIO()
    csv.writer(output).writerow(columns)
    # Quoted, a semicolon or a tab in someone's text does not start a new cell.
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)
    return output.getvalue()


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
