"""Find the lines of the published text that match a pattern, in time linear in that text."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import re2

from fanlight.capabilities import InvalidInput

from ..pages.catalog import Catalog
from ..pages.page import Page

_TEXT_ANCHOR = re.compile(r"(?<!\\)(?:\\\\)*+\\[Az]")
_MOST_INSTRUCTIONS = 3000
_WORK = 1 << 25
"""A step's bytes times the pattern's instructions. That bounds the step's time."""
_MOST_STEP_BYTES, _LONGEST_STEP = 1 << 20, 3


class Place(NamedTuple):
    """A line of a page, counted from 1."""

    page: Page
    line: int
    offset: int | None = None
    """Where in the page's text the line's first match starts. None where the time ran out."""


def compile_pattern(pattern: str, *, ignore_case: bool) -> Any:
    """Compile a pattern that matches within one line. Raise `InvalidInput` for a bad one."""
    if _TEXT_ANCHOR.search(pattern):
        raise InvalidInput.of([("pattern", r"It matches one line, so write ^ and $ for \A and \z")])
    options = re2.Options()
    options.case_sensitive, options.never_nl, options.never_capture = not ignore_case, True, True
    options.log_errors = False
    # The library keeps its last 128 patterns, each with up to this much.
    options.max_mem = 1 << 20
    try:
        compiled = re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        advice = r"Put \ before a sign that means itself. Lookaround and \1 do not exist here"
        raise InvalidInput.of([("pattern", f"{cause[:200]}. {advice}")]) from None
    if compiled.programsize > _MOST_INSTRUCTIONS:
        raise InvalidInput.of([("pattern", "It is too large. Use smaller counts, or + and *")])
    return compiled


def matching_lines(
    catalog: Catalog, numbers: Sequence[int], first_line: int, pattern: Any, seconds: float
) -> Iterator[Place]:
    """Yield the matches in these pages, from a line of the first. After `seconds`, say where."""
    deadline, step = time.monotonic() + seconds, min(_WORK // pattern.programsize, _MOST_STEP_BYTES)
    # Each call to the engine lets go of the interpreter's lock, so it gets many pages at once.
    for batch in _batches(catalog.texts(numbers), step):
        joined = _Joined(catalog, batch)
        position, first_line = joined.start_of(first_line), 1
        while position < len(joined.data):
            stop = joined.line_end(position + step)
            # The engine cannot be stopped, so a costly pattern gets only the start of a huge line.
            found = pattern.search(
                joined.data, position, min(stop, position + _LONGEST_STEP * step)
            )
            if found and joined.is_in_a_line(found.start()):
                yield joined.place(found.start())
            position = (joined.line_end(found.start()) if found else stop) + 1
            if time.monotonic() > deadline and position < len(joined.data):
                yield joined.place(position)._replace(offset=None)
                return
        if time.monotonic() > deadline and (last := next(reversed(batch))) != numbers[-1]:
            yield Place(catalog.page(numbers[bisect_right(numbers, last)]), 1)
            return


def _batches(texts: Iterable[tuple[int, memoryview]], size: int) -> Iterator[dict[int, memoryview]]:
    batch, room = {}, size
    for number, text in texts:
        batch[number] = text
        if (room := room - len(text) - 1) < 0:
            yield batch
            batch, room = {}, size
    yield from filter(None, [batch])


class _Joined:
    """The text of some pages, each with a line break after it. Ask for places in their order."""

    def __init__(self, catalog: Catalog, batch: Mapping[int, memoryview]) -> None:
        numbers, texts = list(batch), list(batch.values())
        self.data = b"\n".join([*texts, b""])
        self._catalog, self._numbers, self._texts = catalog, numbers, texts
        self._index, self._byte, self._line, self._offset = 0, 0, 1, 0

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(text) + 1 for text in self._texts)]

    def start_of(self, line: int) -> int:
        """Return where a line of the first page starts, or the next page if it has no such line."""
        if line == 1:
            return 0
        lines = bytes(self._texts[0]).split(b"\n", line - 1)
        return len(self._texts[0]) + (-len(lines[-1]) if len(lines) == line else 1)

    def is_in_a_line(self, position: int) -> bool:
        """Return whether a position is not just the end of a page, after its last line break."""
        is_empty = self.data[position - 1] == self.data[position] == ord("\n")
        return not is_empty or self._starts[bisect_right(self._starts, position)] != position + 1

    def line_end(self, position: int) -> int:
        return self.data.index(b"\n", min(position, len(self.data) - 1))

    def place(self, position: int) -> Place:
        if (index := bisect_right(self._starts, position) - 1) != self._index:
            self._index, self._byte, self._line, self._offset = index, self._starts[index], 1, 0
        passed = self.data[self._byte : position]
        self._byte, self._line = position, self._line + passed.count(b"\n")
        self._offset += len(passed.decode(errors="ignore"))
        return Place(self._catalog.page(self._numbers[index]), self._line, self._offset)
