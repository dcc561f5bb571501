"""Scan a page into lines, fences and containers, taking away the indentation that containers add.

A CommonMark parser takes the indented body of an admonition for code, and the body of a component
for raw HTML. Both the page reader and the portable renderer therefore start from these pieces.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .containers import Container, Opening, opening_at
from .syntax import SHORTCODE, attributes, first_of, skip_space


class Line(NamedTuple):
    offset: int
    text: str
    """With no line end."""
    code: bool = False


class Fence(NamedTuple):
    offset: int
    lead: str
    """Everything before the info string: indentation, any list or quote marks, and the fence."""
    info: str


class Open(NamedTuple):
    offset: int
    end: int
    margin: int
    container: Container


class Close(NamedTuple):
    margin: int
    container: Container


class Script(NamedTuple):
    """The imports and exports of an MDX page."""

    offset: int
    end: int


Piece: TypeAlias = Line | Fence | Open | Close | Script

_FENCE = re.compile(r"(?:[ \t>]|[-*+:] |\d{1,9}[.)] )*+(?P<mark>`{3,}+(?=[^`]*$)|~{3,}+)")
_OPENS_WITH_NOTE = re.compile(r"(?:[-*+:]|\d{1,9}\.) {1,3}(?=(?:!!!|\?\?\?\+?) \w)")
_MODULE_LINE = re.compile(
    r"""import\s(?:.*\sfrom\s*)?["'].*|import\s*\{[^}]*$|export\s+(?:const|default|function)\b"""
)
CLOSER = re.compile(r"</[\w.]+>$|\{\{[<%]\s*/\s*[\w-]+\s*[>%]\}\}$|^:{3,}$|^/{3,}$")
_CLOSER_NOISE = re.compile(r"(?<=\{\{)[<%]|[>%](?=\}\})|\s")
CODE_SHORTCODES = frozenset({"highlight", "code", "code-toggle"})
_LONG_FENCE = "~" * 12
_MAX_DEPTH = 32
MAX_MARGIN = 40
"""A container's margin is put before each of its lines, so a huge one would multiply the text."""


@dataclass(slots=True)
class _Frame:
    container: Container
    closer: str | None
    indent: int
    """Of the opening line, in the source."""
    margin: int
    """Of the opening line once it is unindented; its content goes there too."""
    content_indent: int | None = None


def scan(text: str, *, mdx: bool) -> Iterator[Piece]:
    return _Scanner(text, mdx).pieces()


def open_fence(text: str) -> str:
    """Return the mark that would close a code block which the text leaves open, or nothing."""
    scanner = _Scanner(text, False)
    for _ in scanner.pieces():
        pass
    return "" if scanner.fence.startswith("{") else scanner.fence


class _Scanner:
    def __init__(self, text: str, mdx: bool) -> None:
        self._text, self._mdx = text, mdx
        self._frames: list[_Frame] = []
        self._in_script = False
        self._fence_column = 0
        self.fence = ""
        """The open code block's fence, or the shortcode that will close it."""

    def pieces(self) -> Iterator[Piece]:
        position = 0
        while position < len(self._text):
            end = self._line_end(position)
            line = self._text[position:end]
            content = line.lstrip(" \t")
            if not content:
                yield Line(position, "", bool(self.fence))
            else:
                start = end - len(content)
                indent = len(line[: start - position].expandtabs(4))
                yield from self._close_outdented(indent)
                if self.fence:
                    yield self._code_line(position, end, indent)
                else:
                    pieces, end = self._content(start, end, indent)
                    yield from pieces
            position = end + 1
        yield from self._close(0)

    def _content(self, start: int, end: int, indent: int) -> tuple[list[Piece], int]:
        """Return the pieces of a line outside code, and where the last line that they took ends."""
        text, margin = self._text, self._margin(indent)
        if text.startswith(("<script", "</script"), start):
            self._in_script = "</script" not in text[start:end]
        is_bare = not (indent or self._frames or self._in_script)
        if is_bare and self._is_module_code(text[start:end]):
            blank = text.find("\n\n", start)
            end = len(text) if blank < 0 else blank
            return [Script(start, end)], end
        if fence := self._open_fence(start, end, margin):
            self._fence_column = indent + len(fence.lead) - margin - len(self.fence)
            return [fence], end
        pieces: list[Piece] = []
        if item := _OPENS_WITH_NOTE.match(text, start, end):
            # An item with nothing on its first line would end at the blank line that follows.
            pieces.append(Line(start - margin, f"{' ' * margin}{item[0]}<p></p>"))
            start, indent, margin = item.end(), indent + len(item[0]), margin + len(item[0])
        while start < end and (opening := self._opening(start, end)):
            margin = min(margin, MAX_MARGIN)
            pieces += self._open(opening, start, indent, margin)
            if opening.end > end:
                end = self._line_end(opening.end)
            start = skip_space(text, opening.end, end)
        content, depth = self._take_closers(text[start:end])
        if content:
            pieces.append(Line(start - margin, " " * margin + content))
        return [*pieces, *self._close(depth)], end

    def _is_module_code(self, line: str) -> bool:
        return bool(_MODULE_LINE.match(line)) and (self._mdx or line.rstrip(";")[-1] in "\"'")

    def _opening(self, start: int, end: int) -> Opening | None:
        if len(self._frames) >= _MAX_DEPTH:
            return None
        return opening_at(self._text, start, end, mdx=self._mdx)

    def _open(self, opening: Opening, start: int, indent: int, margin: int) -> Iterator[Piece]:
        yield Open(start, opening.end, margin, opening.container)
        if opening.closer == "":
            yield Close(margin, opening.container)
        else:
            content_indent = indent + 4 if opening.closer is None else None
            frame = _Frame(opening.container, opening.closer, indent, margin, content_indent)
            self._frames.append(frame)

    def _take_closers(self, content: str) -> tuple[str, int]:
        """Take closing marks off a line's end. Also give the depth that they leave."""
        depth = len(self._frames)
        closers: list[str] = []
        rest = content
        while len(closers) < depth and (match := CLOSER.search(rest.rstrip()[-80:])):
            closer = _CLOSER_NOISE.sub("", match[0])
            before = rest.rstrip()[: -len(match[0])]
            opened_here = closer.startswith("</") and f"<{closer[2:-1]}" in before
            if opened_here or all(frame.closer != closer for frame in self._frames):
                break
            closers.append(closer)
            rest = before
        for closer in reversed(closers):
            matching = (n for n in reversed(range(depth)) if self._frames[n].closer == closer)
            depth = next(matching, depth)
        return rest, depth

    def _close(self, depth: int) -> Iterator[Close]:
        while len(self._frames) > depth:
            frame = self._frames.pop()
            yield Close(frame.margin, frame.container)

    def _close_outdented(self, indent: int) -> Iterator[Close]:
        if self.fence:
            return
        for depth, frame in enumerate(self._frames):
            if frame.closer is None and indent <= frame.indent:
                yield from self._close(depth)
                return

    def _margin(self, indent: int) -> int:
        if not self._frames:
            return indent
        frame = self._frames[-1]
        if frame.content_indent is None or (indent < frame.content_indent and not self.fence):
            frame.content_indent = indent
        return frame.margin + max(0, indent - frame.content_indent)

    def _open_fence(self, start: int, end: int, margin: int) -> Fence | None:
        line, pad = self._text[start:end], " " * margin
        if fence := _FENCE.match(line):
            self.fence = fence["mark"]
            return Fence(start - margin, pad + fence[0], line[fence.end() :])
        code = SHORTCODE.fullmatch(line.rstrip())
        if code and code["name"] in CODE_SHORTCODES and not (code["closing"] or code["empty"]):
            self.fence = f"{{{{/{code['name']}}}}}"
            language = first_of(attributes(code["arguments"]), "lang", "language", "0")
            if code["name"] == "code-toggle":
                language = "toml"
            return Fence(start - margin, pad + _LONG_FENCE, language)
        return None

    def _code_line(self, position: int, end: int, indent: int) -> Line:
        line, margin = self._text[position:end], self._margin(indent)
        if self.fence.startswith("{"):
            if _CLOSER_NOISE.sub("", line) == self.fence:
                self.fence = ""
                return Line(end - margin - len(_LONG_FENCE), " " * margin + _LONG_FENCE, True)
        elif (mark := line.strip(" \t>")).startswith(self.fence) and not mark.strip(mark[0]):
            # One that is indented further belongs to an example within the block.
            self.fence = "" if indent < self._fence_column + 4 else self.fence
        line = _unindent(line, indent - margin)
        return Line(end - len(line), line, True)

    def _line_end(self, position: int) -> int:
        end = self._text.find("\n", position)
        return len(self._text) if end < 0 else end


def _unindent(line: str, columns: int) -> str:
    """Take columns off a line of code, and keep any tabs beyond them."""
    taken = 0
    while columns > 0 and line[taken] in " \t":
        columns -= 4 if line[taken] == "\t" else 1
        taken += 1
    return line[taken:]
