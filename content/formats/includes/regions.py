"""Find the part of a file that an include asks for: a region, lines, or what markers enclose."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cache, cached_property

from ..markdown.headings import read_headings
from ..markdown.structure import read_structure
from ..markdown.syntax import Span

_REGION_MARK = re.compile(
    r"#region (?P<region>[\w.-]*\w)|#endregion(?: (?P<ended>\w(?:[\w.-]*\w)?))?"
    r"|(?:\[start:|ANCHOR: ?)(?P<opens>[\w-]+)|(?:\[end:|ANCHOR_END: ?)(?P<closes>[\w-]+)"
)


class Regions:
    """One file, indexed once, so that each excerpt costs no more than its own length."""

    def __init__(self, text: str, body_start: int) -> None:
        self.text, self.body_start = text, body_start
        self._line_starts = array("L", [0])
        self._line_starts.extend(match.end() for match in re.finditer("\n", text))
        self._opened: dict[str, list[int]] = defaultdict(list)
        self._closed: dict[str, list[int]] = defaultdict(list)
        self._anchors: set[str] = set()
        """mdBook's regions, which need no end."""
        self.regions, self.between = cache(self._find_regions), cache(self._find_between)
        nested: list[str] = []
        for mark in _REGION_MARK.finditer(text):
            line = self.line_at(mark.start())
            if name := mark["region"] or mark["opens"]:
                self._opened[name].append(line)
                if mark["region"]:
                    nested.append(name)
                elif mark[0].startswith("ANCHOR"):
                    self._anchors.add(name)
            elif mark["closes"]:
                self._closed[mark["closes"]].append(line)
            elif nested:
                innermost = nested.pop()
                self._closed[mark["ended"] if mark["ended"] in self._opened else innermost].append(
                    line
                )

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _find_regions(self, name: str) -> list[Span]:
        """Return each part of the file that has this name."""
        spans, last, closers = [], 0, self._closed[name]
        for opened in self._opened.get(name, ()):
            n = bisect_left(closers, opened + 1)
            if opened > last and (n < len(closers) or name in self._anchors):
                last = closers[n] if n < len(closers) else len(self._line_starts) + 1
                spans.append((self._start_of(opened + 1), self._start_of(last)))
        return spans

    def _find_between(self, after: str, before: str) -> list[Span]:
        """Return each part of the body between two markers. An empty marker means the edge."""
        spans, position = [], self.body_start
        while (start := self.text.find(after, position)) >= 0:
            start += len(after)
            end = self.text.find(before, start) if before else len(self.text)
            if end < 0:
                break
            spans.append((start, end))
            if not (after and before):
                break
            position = end + len(before)
        return spans

    @cached_property
    def sections(self) -> dict[str, Span]:
        """Return the text under each Markdown heading, by its anchor."""
        body = self.text[self.body_start :]
        found: dict[str, Span] = {}
        ends = [len(self.text)] * 7
        for heading in reversed(read_headings(body, read_structure(body, mdx=False))):
            start = self._start_of(self.line_at(self.body_start + heading.tail[1]) + 1)
            found[heading.anchor] = start, ends[heading.level]
            ends[heading.level :] = [self.body_start + heading.start] * (7 - heading.level)
        return found

    def lines(self, span: Span, first: int | None, last: int | None) -> Span:
        """Return the part of a span from line `first` to line `last`, counting from 1."""
        start, end = span
        above = self.line_at(start) - 1
        if last is not None:
            end = min(end, self._start_of(above + last + 1))
        if first:
            start = max(start, self._start_of(above + first))
        return start, max(start, end)

    def _start_of(self, line: int) -> int:
        return self._line_starts[line - 1] if line <= len(self._line_starts) else len(self.text)
