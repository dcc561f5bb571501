"""Find the part of a file that an include asks for: a named region, a range of lines, or both."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict

from .syntax import Span

_REGION_MARK = re.compile(
    r"(?:#region |\[start:|ANCHOR: )(?P<opens>[\w-]+)"
    r"|(?:\[end:|ANCHOR_END: )(?P<closes>[\w-]+)|#endregion"
)


class Regions:
    """One file, indexed once, so that each excerpt costs no more than its own length."""

    def __init__(self, text: str, body_start: int) -> None:
        self.text, self._body_start = text, body_start
        self._line_starts = array("L", [0])
        self._line_starts.extend(match.end() for match in re.finditer("\n", text))
        self._opened: dict[str, int] = {}
        self._closed: dict[str | None, list[int]] = defaultdict(list)
        """The lines that close each region. Those under None close any."""
        for mark in _REGION_MARK.finditer(text):
            if mark["opens"]:
                self._opened.setdefault(mark["opens"], self.line_at(mark.start()))
            else:
                self._closed[mark["closes"]].append(self.line_at(mark.start()))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def select(self, region: str | None, first: int | None, last: int | None) -> Span | None:
        """Lines count from 1, within the region or else the body. None if there is no region."""
        span = self._region(region) if region else (self._body_start, len(self.text))
        if span is None:
            return None
        start, end = span
        above = self.line_at(start) - 1
        if last is not None:
            end = min(end, self._start_of(above + last + 1))
        if first:
            start = max(start, self._start_of(above + first))
        return start, max(start, end)

    def _region(self, name: str) -> Span | None:
        if name not in self._opened:
            return None
        first = self._opened[name] + 1
        closers = [
            lines[n]
            for lines in (self._closed[name], self._closed[None])
            if (n := bisect_left(lines, first)) < len(lines)
        ]
        return (self._start_of(first), self._start_of(min(closers))) if closers else None

    def _start_of(self, line: int) -> int:
        return self._line_starts[line - 1] if line <= len(self._line_starts) else len(self.text)
