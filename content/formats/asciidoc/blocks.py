"""Parse AsciiDoc's lines into sections, paragraphs, lists and delimited blocks."""

import re
from collections.abc import Iterator

from ..markdown.writing import blocks, item, listed
from ..reading import Malformed
from .attributes import ENTRY, block_attributes
from .lines import DELIMITER, VERBATIM_STYLES, Line
from .writer import Options, Writer

_MOST_DEPTH = 24
_HEADING = re.compile(r"(={1,6}|#{1,6})[ \t]++(\S.*)")
_ANCHOR = re.compile(r"\[\[([^\W\d][\w:.-]*+)(?:, *+(.+))?\]\]")
_OPTIONS = re.compile(r"""\[((?:[\w.#%{,"'].*)?)\]""")
_TITLE = re.compile(r"\.(\.?[^\s.].*)")
_MACRO = re.compile(r"(image|video|audio|toc)::([^\[]*+)\[(.*)\]")
_ITEM = re.compile(
    r"[ \t]*+(?P<marker>-|\*{1,5}|\.{1,5}|\d{1,9}\.|[a-z]\.|<(?:\d{1,3}|\.)>)[ \t]++(?P<text>.*)"
)
_TERM = re.compile(r"(?!//)[ \t]*+(?P<term>\S.*?)(?P<marker>:{2,4}|;;)(?:[ \t]++(?P<text>.*))?")
_BREAKS = {"'''": "---", "---": "---", "***": "---", "* * *": "---", "- - -": "---", "<<<": ""}


class Parser:
    """Converts one run of lines. A block that holds others has a parser of its own."""

    def __init__(self, lines: list[Line], writer: Writer, depth: int = 0) -> None:
        if depth > _MOST_DEPTH:
            raise Malformed(f"its blocks are nested over {_MOST_DEPTH} deep")
        self._lines, self._writer, self._depth = lines, writer, depth
        self._at = 0

    def convert(self) -> str:
        found = []
        while self._at < len(self._lines):
            found.append(self._block(()))
        return blocks(found)

    @property
    def _text(self) -> str:
        return self._lines[self._at].text if self._at < len(self._lines) else ""

    def _nested(self, lines: list[Line]) -> str:
        return Parser(lines, self._writer, self._depth + 1).convert()

    def _block(self, markers: tuple[str, ...]) -> str:
        """Convert the next block. `markers` are those of the lists that it lies in."""
        options, writer = self._options(), self._writer
        if self._at >= len(self._lines):
            return ""
        text, place = self._lines[self._at]
        if DELIMITER.fullmatch(text):
            written = writer.delimited(text, self._delimited(text), options, self._nested)
        elif not markers and (heading := _HEADING.fullmatch(text)):
            self._at += 1
            if len(heading[1]) == 1 and not writer.has_title:
                self._header()
            return writer.at(place) + writer.heading(len(heading[1]), heading[2], options)
        elif text in _BREAKS:
            self._at += 1
            written = _BREAKS[text]
        elif macro := _MACRO.fullmatch(text):
            self._at += 1
            written = writer.macro(macro[1], macro[2], macro[3], options)
        elif options.get("style") not in (*VERBATIM_STYLES, "comment") and (
            found := _list_item(text)
        ):
            if _kind(found) in markers:
                return ""  # It is the next item of a list that is open.
            written = writer.titled(self._list(markers), options)
        else:
            is_code = options.get("style") in VERBATIM_STYLES
            written = writer.paragraph(
                self._paragraph(bool(markers), is_code), options, self._nested
            )
        # A mark before an item's first line would keep a container from opening there.
        return written if markers or self._depth or not written else writer.at(place) + written

    def _options(self) -> Options:
        """Take all that precedes a block: its attributes and title, comments, and blank lines."""
        options, attributes = Options(), self._writer.attributes
        while self._at < len(self._lines):
            text = self._text
            if entry := ENTRY.fullmatch(text):
                attributes.enter(entry)
            elif anchor := _ANCHOR.fullmatch(text):
                options |= {"id": anchor[1], "reftext": anchor[2] or ""}
            elif listing := _OPTIONS.fullmatch(text):
                options |= block_attributes(attributes.fill(listing[1]))
            elif title := _TITLE.fullmatch(text):
                options["title"] = title[1]
            elif text and text != "+" and not _is_comment(text):
                break
            self._at += 1
        return options

    def _header(self) -> None:
        """Take the lines under the title: attributes, the authors and a revision."""
        names = ["author", "revnumber"]
        while text := self._text:
            if entry := ENTRY.fullmatch(text):
                self._writer.attributes.enter(entry)
            elif not _is_comment(text):
                if (
                    not names
                    or _ends_paragraph(text)
                    or _HEADING.fullmatch(text)
                    or text.endswith(".")
                ):
                    return
                self._writer.attributes.values.setdefault(
                    names.pop(0), re.split("[<,;]", text)[0].strip()
                )
            self._at += 1

    def _delimited(self, opener: str) -> list[Line]:
        closer, start = "```" if opener[0] == "`" else opener, self._at + 1
        ends = (n for n in range(start, len(self._lines)) if self._lines[n].text == closer)
        self._at = next(ends, len(self._lines)) + 1
        return self._lines[start : self._at - 1]

    def _paragraph(self, in_list: bool, is_code: bool = False) -> list[Line]:
        lines = [self._lines[self._at]]
        self._at += 1
        while (text := self._text) and not (in_list and text == "+"):
            if not is_code and (_ends_paragraph(text) or (in_list and _list_item(text))):
                break
            if is_code or not _is_comment(text):
                lines.append(self._lines[self._at])
            self._at += 1
        return lines

    def _list(self, outer: tuple[str, ...]) -> str:
        first = _list_item(self._text)
        assert first
        marker, items = _kind(first), list[str]()
        while True:
            found = _list_item(self._text)
            assert found
            is_numbered = marker[0] in ".1a<"
            parts = filter(None, self._item(found, (*outer, marker)))
            items.append(item(f"{len(items) + 1}." if is_numbered else "-", _joined(list(parts))))
            start, following = self._at, self._next_item()
            if not following or _kind(following) != marker:
                self._at = start
                return listed(items)

    def _item(self, found: re.Match[str], markers: tuple[str, ...]) -> Iterator[str]:
        """Yield an item's text, and then the blocks and lists that are attached to it."""
        term = found.groupdict().get("term")
        lines = [found["text"] or "", *(line.text for line in self._paragraph(True)[1:])]
        if term and not any(lines):  # Its text may follow a blank line.
            start = self._at
            self._skip_blank()
            if (text := self._text) and not (
                _ends_paragraph(text) or _list_item(text) or _opens_block(text)
            ):
                lines = [line.text for line in self._paragraph(True)]
            else:
                self._at = start
        yield self._writer.item("\n".join(map(str.strip, lines)).strip(), term)
        while True:
            start = self._at
            if self._text == "+" or _ends_paragraph(self._text):
                yield self._block(markers)
            elif (following := self._next_item()) and _kind(following) not in markers:
                yield self._list(markers)
            elif not following and self._text[:1].isspace():
                yield self._block(markers)
            else:
                self._at = start
                return

    def _skip_blank(self) -> None:
        while self._at < len(self._lines) and not self._text:
            self._at += 1

    def _next_item(self) -> re.Match[str] | None:
        self._skip_blank()
        return _list_item(self._text)


def _list_item(text: str) -> re.Match[str] | None:
    is_term = ("::" in text or ";;" in text) and not _MACRO.fullmatch(text)
    return _ITEM.fullmatch(text) or (_TERM.fullmatch(text) if is_term else None)


def _kind(found: re.Match[str]) -> str:
    """Return what the markers of one list have in common."""
    marker = found["marker"]
    return (
        "<"
        if marker[0] == "<"
        else "1"
        if marker[0].isdigit()
        else "a"
        if marker[0].isalpha()
        else marker
    )


def _is_comment(text: str) -> bool:
    return text.startswith("//") and not text.startswith("///")


def _ends_paragraph(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (DELIMITER, _OPTIONS, _ANCHOR))


def _opens_block(text: str) -> bool:
    return (
        text == "+"
        or _is_comment(text)
        or any(p.fullmatch(text) for p in (_HEADING, _TITLE, ENTRY, _MACRO))
    )


def _joined(parts: list[str]) -> str:
    """Join an item's blocks. A list that directly follows its text leaves it tight."""
    return (
        "\n".join(parts)
        if len(parts) == 2 and parts[1].startswith(("- ", "1. "))
        else blocks(parts)
    )
