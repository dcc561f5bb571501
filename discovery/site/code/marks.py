"""The lines of a block that its author points out: as added, as removed, or to be looked at."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

KINDS = frozenset({"added", "removed", "highlight", "boilerplate"})

# Shiki's `// [!code ++]`, as in VitePress, and Docusaurus' `// highlight-next-line`.
_COMMENT = r"(?://|#|--|;|<!--|\{?/\*)"
_NOTATION = re.compile(r" ?\[!code (?P<name>\+\+|--|[a-z]++)(?::(?P<count>\d{1,4})|:[^\[\]]++)?\]")
_IN_COMMENT = re.compile(rf"{_COMMENT}.*\[!code ")
_EMPTY_COMMENT = re.compile(rf"{_COMMENT} *(?:-->|\*/\}}?)?$")
_MAGIC = re.compile(rf"\s*+{_COMMENT} highlight-(next-line|start|end) *(?:-->|\*/\}}?)?\s*")
# Material for MkDocs' `# (1)!`.
_ANNOTATION = re.compile(
    rf"(?:{_COMMENT}|%|\{{#) *+\((?P<number>\d{{1,3}})\)! *+(?:-->|\*/\}}?|#\}})?\s*+$"
)
# rustdoc and mdBook hide such a line, and compile it without its `#`.
_HIDDEN_RUST = re.compile(r"(\s*?)#(?: |(?=\n))")
_NAMES = {"++": "added", "--": "removed", "word": ""}
_LONGEST_LINE = 1000


class Line(NamedTuple):
    text: str
    mark: str
    note: str = ""
    """The number of the list item below the block that explains it."""


def marked_lines(lines: Sequence[str], language: str, listed: Sequence[str]) -> list[Line]:
    """Return the lines with their marks, from comments and from `listed`, such as `added=1,3`."""
    found = list(_by_comment(lines))
    for n, line in enumerate(found) if language in ("rust", "rs") else ():
        if hidden := _HIDDEN_RUST.match(line.text):
            found[n] = Line(hidden[1] + line.text[hidden.end() :], "boilerplate")
    for mark, _, ranges in (item.partition("=") for item in listed):
        for first, last in re.findall(r"(\d{1,6})(?:-(\d{1,6}))?", ranges) if mark in KINDS else ():
            for n in range(max(int(first), 1) - 1, min(int(last or first), len(found))):
                found[n] = Line(found[n].text, found[n].mark or mark)
    return list(map(_annotated, found))


def _annotated(line: Line) -> Line:
    found = ")!" in line.text and _ANNOTATION.search(line.text[-_LONGEST_LINE:])
    if not found:
        return line
    return Line(line.text.removesuffix(found[0]).rstrip() + "\n", line.mark, found["number"])


def _by_comment(lines: Sequence[str]) -> Iterator[Line]:
    mark, remaining = "", 0
    for line in lines:
        if magic := _MAGIC.fullmatch(line):
            mark, remaining = "highlight", {"next-line": 1, "start": len(lines), "end": 0}[magic[1]]
            continue
        notation = _NOTATION.search(line) if len(line) <= _LONGEST_LINE else None
        if notation and _IN_COMMENT.search(line):
            mark = _NAMES.get(notation["name"], "highlight")
            remaining = int(notation["count"] or 1)
            line = _EMPTY_COMMENT.sub("", _NOTATION.sub("", line).rstrip()).rstrip() + "\n"
            if line == "\n":
                continue  # On a line of its own, it marks those that follow.
        yield Line(line, mark if remaining > 0 else "")
        remaining -= 1
