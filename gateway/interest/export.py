"""The list as CSV that a spreadsheet can open safely."""

import csv
import io
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from .signups import Signup

COLUMNS = ("email", "name", "contact", "share", "answers", "signed_up_at", "confirmed_at")

# Spreadsheets skip leading blanks, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\u200b\ufeff]*[-=+@－＝＋＠]")


def as_csv(signups: Iterable[Signup]) -> str:
    output = io.StringIO()
    csv.writer(output).writerow(COLUMNS)
    # Quoted, a semicolon or a tab in someone's text does not start a new cell.
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_as_text, _cells(signup)) for signup in signups)
    return output.getvalue()


def _cells(signup: Signup) -> tuple[str, ...]:
    details = signup.details
    return (
        signup.email,
        details.name or "",
        json.dumps(details.consent.contact),
        json.dumps(details.consent.share),
        # One cell, since callers choose the questions and could otherwise add columns.
        json.dumps(details.answers, ensure_ascii=False),
        _time(signup.signed_up_at),
        _time(signup.confirmed_at),
    )


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _time(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}" if seconds else ""
