"""Small pieces of syntax that several readers share."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]
Edit: TypeAlias = tuple[int, int, str]
"""A span, and what takes its place."""

MARKDOWN_SUFFIXES = (".md", ".mdx", ".markdown")

_MOST_BRACES = 12
BRACED = r"\{(?:[^{}]++|" * _MOST_BRACES + "(?!)" + r")*+\}" * _MOST_BRACES
"""An expression of JSX, with the objects and functions that are nested in it."""
# A stray `}` ends the attempt. Otherwise each unclosed tag in `<a }{<a }{` would read all the rest.
TAG_BODY = rf"""(?:[^<>"'{{}}]|"[^"]{{0,2000}}+"|'[^']{{0,2000}}+'|{BRACED})*?"""
SHORTCODE = re.compile(
    r"\{\{[<%]\s*+(?P<closing>/?)\s*+(?P<name>\w[\w./-]*+)(?P<arguments>[^{}]*?)"
    r"(?P<empty>/?)[ \t]?[>%]\}\}"
)
# A link to a heading repeats the heading, which may itself hold a link.
WIKILINK = re.compile(r"(?<!\\)(!?)\[\[((?:[^\[\]\n]++|(?<!\[)\[[^\[\]\n]*+\](?=\())++)\]\](?!\()")
FOOTNOTE_MARK = re.compile(r"\[(\^[^\[\]\s]++)\]")
_LONG_REFERENCE = re.compile(r"&#0*([0-9]{1,8})[0-9]*")
# The parser walks all open lists and quotes for each line, so a mark this far in must not open one.
TOO_DEEP = re.compile(
    r"^(?P<lead>(?:[ \t>]|[-*+:][ \t]|[0-9]{1,9}[.)][ \t]){500}+[ \t]*+)(?P<mark>[-*+:>0-9])",
    re.MULTILINE,
)
# The parser takes even the colon of `:tada:` for a definition's, and drops it.
FALSE_DEFINITION = re.compile(r":(?<![^\n]:)(?=[\w+]|-[^-|:\s])")
_NOT_SPACE = re.compile(r"\S")
_PICTURE_SIZE = re.compile(r"\d+(?:x\d+)?")
_ATTRIBUTE = re.compile(
    r"""(?:(?P<name>[\w-]++)\s*=\s*)?"""
    r"""(?:\{?"(?P<a>[^"]*)"\}?|\{?'(?P<b>[^']*)'\}?|\{?`(?P<c>[^`]*)`\}?|(?P<d>[^\s"']+))"""
)


def skip_space(text: str, start: int, end: int) -> int:
    """Return the first offset in a span that holds no white space, or the span's end."""
    return found.start() if (found := _NOT_SPACE.search(text, start, end)) else end


def closing_offset(text: str, start: int, marks: re.Pattern[str]) -> int | None:
    """Return the end of the mark that closes what is open. `marks` has a group called `close`."""
    depth = 1
    for mark in marks.finditer(text, start):
        depth += -1 if mark["close"] else 1
        if not depth:
            return mark.end()
    return None


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)


def is_mdx(path: str) -> bool:
    return path.lower().endswith(".mdx")


def unescape(text: str) -> str:
    """Decode character references, even one with more digits than `int` takes."""
    # Eight digits are already past the last character.
    return html.unescape(_LONG_REFERENCE.sub(r"&#\1", text)) if "&" in text else text


def attributes(text: str) -> dict[str, str]:
    """Read `a="1" b={'2'} three`. Values with no name get the keys "0", "1" and so on."""
    found: dict[str, str] = {}
    unnamed = 0
    for match in _ATTRIBUTE.finditer(text):
        value = unescape(match["a"] or match["b"] or match["c"] or match["d"] or "")
        if match["name"]:
            found[match["name"]] = value
        else:
            found[str(unnamed)] = value
            unnamed += 1
    return found


def first_of(values: dict[str, str], *names: str) -> str:
    return next((values[name] for name in names if values.get(name)), "")


def wikilink_label(source: str) -> str:
    """Return the words that `[[target#heading|label]]` shows."""
    target, _, label = source.lstrip("!")[2:-2].replace("\\|", "|").partition("|")
    if source.startswith("!") and _PICTURE_SIZE.fullmatch(label):
        label = ""
    return label.strip() or target.strip("# ").replace("#", " › ")


def boundaries(spans: Iterable[Span]) -> tuple[int, ...]:
    """Merge spans into one sorted run of start, end, start, end, for `covers`."""
    merged: list[int] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1]:
            merged[-1] = max(merged[-1], end)
        else:
            merged += (start, end)
    return tuple(merged)


def spans_of(bounds: Sequence[int]) -> Iterator[Span]:
    return zip(bounds[::2], bounds[1::2], strict=True)


def covers(bounds: Sequence[int], offset: int) -> bool:
    return bisect_right(bounds, offset) % 2 == 1


def touches(bounds: Sequence[int], start: int, end: int) -> bool:
    """Return whether any part of a span lies inside one of these."""
    return covers(bounds, start) or bisect_right(bounds, start) != bisect_left(bounds, end)


def splits(bounds: Sequence[int], offset: int) -> bool:
    """Return whether a cut at this offset would fall strictly inside a span."""
    return covers(bounds, offset) and bisect_left(bounds, offset) % 2 == 1


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Replace spans of text. Of two edits that overlap, the one that starts first wins."""
    parts: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        if start >= position:
            parts += (text[position:start], replacement)
            position = end
    return "".join(parts) + text[position:]
