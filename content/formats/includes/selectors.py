"""Read which part of a file an include asks for. What is not understood selects nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ..markdown.syntax import attributes

Range: TypeAlias = tuple[int | None, int | None]

_MAX_CHARS = 500
_IN_PATH = re.compile(
    r"(?P<path>.*?)"
    r"(?:[#:](?P<region>(?:[^\W\d]|\d++[^\W\d])[\w-]*+)|#(?P<dotted>\w[\w.-]*+))?"
    r"(?::(?P<lines>(?:\d*+:\d*+|\d++)(?:,(?:\d*+:\d*+|\d++))*+)?|\{(?P<braced>\d*+,\d*+|\d++)\})?"
)
_LINE_FRAGMENT = re.compile(r"#L(\d{1,9})(?:(-)(?:L?(\d{1,9}))?)?$")
_IN_BANGS = re.compile(
    r"\s*+(?:\[ln:(?P<slices>[\d,-]++)\]\s*+)?(?:\|\s*+[\w-]++\s*+)?"
    r"!(?:lines=(?P<lines>[\d -]++))?\}\s*+"
)
_DASHED = re.compile(r"(?=-?\d)(\d*+)(-?)(\d*+)")
_ARGUMENT = re.compile(
    r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s%]*+))"""
)
_ESCAPES = {"n": "\n", "t": "\t"}
_NAMES_A_PART = re.compile(
    r"(?i)(?:start|end|from|to|begin|first|last)(?:[-_]?(?:line|after|before|at|marker))?"
    r"|lines?|ranges?|regions?|sections?|anchor|tags?|snippet|part|fragment|heading|slice"
)
_ONLY_STYLE = ("code", "lang", "language", "markdown", "type", "title", "highlight", "draft")
"""The arguments of Hugo's shortcodes that are known to leave the file whole."""


@dataclass(frozen=True, slots=True)
class Selection:
    """A file, and which part of it is wanted."""

    written: str
    path: str = ""
    """Empty if what is written cannot be read."""
    region: str | None = None
    ranges: tuple[Range, ...] = ()
    markers: Mapping[str, str] = field(default_factory=dict)
    """The text after which the part starts, and before which it ends, as "start" and "end"."""


def whole(path: str, arguments: Mapping[str, str]) -> Selection:
    """Select a whole file, unless the name of an argument suggests that only a part is meant."""
    return Selection(path, "" if any(map(_NAMES_A_PART.fullmatch, arguments)) else path)


def in_path(target: str, form: str) -> Selection:
    """Read `file:region`, `file#region{2,5}` or `file:2:5,8:9`."""
    selector = len(target) <= _MAX_CHARS and _IN_PATH.fullmatch(target)
    if not selector:
        return Selection(target)
    braced, ranges = selector["braced"], []
    lines = braced.replace(",", ":") if braced else selector["lines"] or ""
    for part in filter(None, lines.split(",")):
        first, colon, last = part.partition(":")
        # To MkDocs alone, one number means that line and all after it.
        is_one = not colon and (braced or form in ("book", "rustdoc", "playground"))
        ranges.append(_range(first, first if is_one else last))
    region = selector["region"] or selector["dotted"]
    return Selection(target, selector["path"], region, tuple(ranges))


def in_jinja_tag(target: str, rest: str) -> Selection:
    """Read `"file" start="a" end="b"`. After a name with no quotes come Jekyll's parameters."""
    path = target.strip("\"'")
    if path == target:
        return Selection(path, path)
    arguments = {
        name: re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[1]), "".join(values))
        for name, *values in _ARGUMENT.findall(rest)
    }
    markers = {name: arguments.pop(name) for name in ("start", "end") if name in arguments}
    is_read = whole(path, arguments).path and all(markers.values())
    return Selection(path, path if is_read else "", markers=markers)


def in_bangs(path: str, rest: str) -> Selection:
    """Read `{!file!lines=1 3-5}` or `{! file [ln:1,3-5] !}`."""
    selector = len(rest) <= _MAX_CHARS and _IN_BANGS.fullmatch(rest)
    if not selector:
        return Selection(path)
    written = (selector["slices"] or selector["lines"] or "").replace(",", " ").split()
    parts = [part for part in map(_DASHED.fullmatch, written) if part]
    ranges = tuple(_range(part[1], part[3] if part[2] else part[1]) for part in parts)
    return Selection(path, path if len(parts) == len(written) else "", None, ranges)


def in_shortcode(target: str, rest: str) -> Selection:
    """Return what a Hugo shortcode includes. Any unknown argument may select only a part."""
    is_whole = all(name in _ONLY_STYLE for name in attributes(rest.rstrip("/ ")))
    return in_path(target, "hugo") if is_whole else Selection(target)


def in_fence(arguments: Mapping[str, str]) -> Selection:
    """Read `file=./a.js#L3-L6`."""
    written = path = arguments.get("file", "")
    ranges: tuple[Range, ...] = ()
    if lines := _LINE_FRAGMENT.search(written):
        path, ranges = written[: lines.start()], (_range(lines[1], lines[3 if lines[2] else 1]),)
    path = whole(path.replace("<rootDir>", "@site"), arguments).path
    return Selection(written, path, None, ranges)


def _range(first: str | None, last: str | None) -> Range:
    return int(first) if first else None, int(last) if last else None
