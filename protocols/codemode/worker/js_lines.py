"""Which line of the program an error came from. No line is better than a wrong one."""

import bisect
import difflib
import re
from collections.abc import Callable
from itertools import pairwise

from .js_tokens import tokens_of
from .quickjs import StripError

_FRAME = re.compile(r"at .*? ?\((?:<input>:(\d+):\d+|native|eval_script[:\d]*)\)")
_MISSING_NAME = re.compile(r"'?([\w$]+)'? is (?:not defined|not initialized|read-only)")
_MISSING_PROPERTY = re.compile(r"cannot (?:read|set) property '(.+)' of ")
_ENGINE_ERRORS = ("TypeError", "ReferenceError", "RangeError", "InternalError")
# Aligning two texts takes quadratic time.
_MOST_ALIGNED = 500


def thrown_line(source: str, name: str, message: str, stack: str) -> int | None:
    """Work out the line that threw. QuickJS records a position only at calls."""
    if re.search(r"\b(?:eval|Function)\(", source):  # Evaluated code has its own line numbers.
        return None
    frames = _FRAME.findall(stack)
    line = next((int(frame) for frame in frames if frame), None)
    if line is None or line > source.count("\n"):
        return None
    at_a_call = not frames[0] or message == "not a function" or "not a constructor" in message
    if name not in _ENGINE_ERRORS or at_a_call:
        return line
    if found := _MISSING_NAME.match(message):
        return _only_line(
            source, lambda before, word: word == found[1] and before not in (".", "?.")
        )
    if key := _MISSING_PROPERTY.match(message):
        return _only_line(
            source, lambda before, word: word == key[1] and before in (".", "?.", "[")
        )
    return line if f"{name}(" in source.split("\n")[line - 1] else None


def original_line(line: int, stripped: str, original: str) -> int | None:
    """Map a line of the program with its types stripped back to the line that was sent."""
    after, before = _words(stripped), _words(original)
    # The words that are left keep their order, so one is placed when both ends agree on it.
    first, last = _lines_in_order(after, before), _lines_in_order(after[::-1], before[::-1])[::-1]
    if len(first) == len(after):
        placed = zip(after, first, last, strict=True)
        if found := next((a for (_, here), a, b in placed if here == line and a == b), None):
            return found
    if max(len(before), len(after)) > _MOST_ALIGNED:
        return None
    matcher = difflib.SequenceMatcher(
        None, [word for word, _ in after], [word for word, _ in before]
    )
    for here, there, size in matcher.get_matching_blocks():
        for step in range(size):
            if after[here + step][1] == line:
                return before[there + step][1]
    return None


def unparsed_line(source: str, message: str, strip: Callable[[str], str]) -> int | None:
    """Find the line of a syntax error, as the fewest lines that give the same error."""
    lines = source.split("\n")

    def fails(count: int) -> bool:
        try:
            strip("\n".join(lines[:count]) + "\n\x01")
        except StripError as error:
            return str(error) == message
        return False

    line = bisect.bisect_left(range(len(lines)), True, lo=1, key=fails)
    return line if line < len(lines) else None


def _words(source: str) -> list[tuple[str, int]]:
    breaks = [found.start() for found in re.finditer("\n", source)]
    words = (token for token in tokens_of(source) if token.kind == "word")
    return [(word.text, bisect.bisect(breaks, word.start) + 1) for word in words]


def _lines_in_order(wanted: list[tuple[str, int]], words: list[tuple[str, int]]) -> list[int]:
    """Return the line on which each wanted word next occurs, until one does not."""
    lines: list[int] = []
    for word, line in words:
        if len(lines) < len(wanted) and word == wanted[len(lines)][0]:
            lines.append(line)
    return lines


def _only_line(source: str, matches: Callable[[str, str], bool]) -> int | None:
    tokens = tokens_of(source)
    starts = [t.start for b, t in pairwise(tokens) if matches(b.text, t.text)]
    if not starts or "\n" in source[starts[0] : starts[-1]]:
        return None
    return source.count("\n", 0, starts[0]) + 1
