"""Read a time from the command line."""

import re
from argparse import ArgumentTypeError
from datetime import UTC, datetime, timedelta

_SPAN = re.compile(r"(\d{1,6}) ?(s|m|h|d|w)")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(text: str, *, direction: int) -> datetime:
    """Read a date or a time, in UTC unless it has a zone, or else a span from now."""
    try:
        if span := _SPAN.fullmatch(text):
            return datetime.now(UTC) + direction * timedelta(**{_UNITS[span[2]]: int(span[1])})
        written = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{text!r} is no time. Write it as 2027-01-31, 2027-01-31T09:30, or 12h or 30d"
        ) from None
    return written if written.tzinfo else written.replace(tzinfo=UTC)
