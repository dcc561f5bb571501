"""The list as CSV that a spreadsheet can open safely."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from fanlight.content.text.spreadsheets import to_csv

from .signups import Signup

COLUMNS = ("email", "name", "contact", "share", "answers", "signed_up_at", "confirmed_at")


def as_csv(signups: Iterable[Signup]) -> str:
    return to_csv(COLUMNS, map(_cells, signups))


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


def _time(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}" if seconds else ""
