"""Write each kind of AsciiDoc block as Markdown."""

import re
import textwrap
from collections.abc import Callable
from itertools import count
from typing import TypeAlias

from ..markdown import writing
from ..markdown.plain import inline_text
from ..markdown.writing import blocks, container, fenced, link, quoted
from ..marks import MARK, Place
from ..reading import Malformed, Reading
from ..withholding.markdown import published_text
from .attributes import Attributes, attribute_list
from .inline import Inline
from .lines import VERBATIM_STYLES, Line
from .links import Links
from .tables import Cell, read_table

Options: TypeAlias = dict[str, str]
"""A block's attributes, with its title. An option's name starts with `%`."""
Convert: TypeAlias = Callable[[list[Line]], str]

_ADMONITIONS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_STYLES = {
    "-": "listing",
    ".": "literal",
    "+": "pass",
    "/": "comment",
    "_": "quote",
    "*": "sidebar",
    "=": "example",
}
_DIAGRAMS = ("mermaid", "plantuml", "ditaa", "graphviz")
_RESTYLED = {
    **dict.fromkeys("-.", (*VERBATIM_STYLES, *_DIAGRAMS)),
    "+": ("stem", "latexmath", "asciimath"),
    "=": _ADMONITIONS,
    "_": ("verse",),
}
"""The styles that can change what each delimiter means."""
_ID_IN_TITLE = re.compile(r"\[\[([^\W\d][\w:.-]*+)(?:,[^\[\]]*+)?\]\]$")
_VIDEO_SITES = {"youtube": "https://www.youtube.com/watch?v=", "vimeo": "https://vimeo.com/"}


class Writer:
    """Writes the blocks of one page."""

    def __init__(self, reading: Reading, attributes: Attributes, links: Links) -> None:
        self.attributes, self.inline = attributes, Inline(reading, attributes, links)
        self.at, self._reading, self._links = reading.at, reading, links
        self.has_title = False

    def heading(self, level: int, title: str, options: Options) -> str:
        level, name = level + self.attributes.level_offset, options.get("id", "")
        title = title.rstrip("=").rstrip() if title.rstrip("=").endswith(" ") else title
        if found := _ID_IN_TITLE.search(title):
            title, name = title[: found.start()], found[1]
        words = self.inline(title)
        ids = [inline_text(MARK.sub("", words)), *filter(None, [name, options.get("reftext")])]
        marks = self._links.target(*ids, *[""] * (not self.has_title))
        level, self.has_title = max(level, 2 if self.has_title else 1), True
        return marks + writing.heading(level, words, name)

    def titled(self, body: str, options: Options) -> str:
        """Put a block's anchor and title before it."""
        title = self.inline(options.get("title", ""))
        plain = options.get("reftext") or inline_text(MARK.sub("", title))
        anchor = self._links.anchor(options["id"], plain) if options.get("id") else ""
        return blocks(filter(None, [anchor + (title and f"**{title.replace('**', '')}**"), body]))

    def item(self, text: str, term: str | None) -> str:
        box = re.match(r"\[([ x*])\] ", text)
        words = writing.paragraph(self.inline(text[4:] if box else text))
        if term:
            return f"**{self.inline(term).replace('**', '').strip()}**" + f": {words}" * bool(words)
        return f"[{box[1].replace('*', 'x')}] {words}" if box else words

    def paragraph(self, lines: list[Line], options: Options, convert: Convert) -> str:
        (first, place), style = lines[0], options.get("style", "")
        label, colon, rest = first.partition(": ")
        if not style and colon and label in _ADMONITIONS:
            style, lines = label, [Line(rest, place), *lines[1:]]
        elif not style and first[0].isspace():
            style = "literal"
        elif not style and first.startswith("> "):
            inner = [Line(re.sub("^> ?", "", text), at) for text, at in lines]
            return self._styled("quote", inner, options, convert)
        elif not style and "2" in options:  # As in `[,ruby]`.
            style = "source"
        if style == "literal":
            lines = [Line(textwrap.dedent(_text(lines)), place)]
        return self._styled(style, lines, options, lambda lines: self._prose(lines, options))

    def delimited(self, opener: str, lines: list[Line], options: Options, convert: Convert) -> str:
        style, sign = options.get("style", ""), opener[0]
        if style == "comment":
            return ""
        if opener.endswith("===") and sign != "=":
            return self.titled(self._table(opener, lines, options, convert), options)
        if sign == "`":
            style, options = "source", options | {"2": opener[3:].strip()}
        elif opener != "--" and style not in _RESTYLED.get(sign, ()):
            style = _STYLES[sign]
        return self._styled(style, lines, options, convert)

    def macro(self, name: str, target: str, listed: str, options: Options) -> str:
        target, own = self.attributes.fill(target), attribute_list(self.attributes.fill(listed))
        if name == "image":
            body = self._links.image(target, own.get("alt") or own.get("1", ""))
        elif name == "toc":
            return ""
        elif (site := _VIDEO_SITES.get(own.get("1", ""), "")) or "://" in target:
            body = link(name.capitalize(), site + target)
        else:
            body = self._links.image(target, name.capitalize()).removeprefix("!")
        return self.titled(body, options)

    def _styled(self, style: str, lines: list[Line], options: Options, convert: Convert) -> str:
        untitled = {key: value for key, value in options.items() if key != "title"}
        if style == "comment":
            return ""
        if style in _ADMONITIONS or style == "sidebar" or "%collapsible" in options:
            kind = (
                "details" if "%collapsible" in options else style.lower().replace("sidebar", "note")
            )
            title = inline_text(MARK.sub("", self.inline(options.get("title", ""))))
            anchor = self.titled("", untitled | {"reftext": title})
            return blocks(filter(None, [anchor, container(kind, title, convert(lines))]))
        if style in (*VERBATIM_STYLES, *_DIAGRAMS):
            body = self._code(style, _text(lines), options)
        elif style in ("stem", "latexmath", "asciimath"):
            is_tex = "latexmath" in (style, self.attributes.values.get("stem"))
            body = fenced(_text(lines), "math" if is_tex else "text")
        elif style == "pass":
            body = published_text(_text(lines), self._reading).strip()
        elif style in ("quote", "verse"):
            text = fenced(_text(lines), "text") if style == "verse" else convert(lines)
            source = self.inline(
                ", ".join(filter(None, map(options.get, ("2", "3", "attribution"))))
            )
            body = quoted(blocks(filter(None, [text, source and f"— {source}"])))
        else:
            body = convert(lines)
        return self.titled(body, options)

    def _prose(self, lines: list[Line], options: Options) -> str:
        has_breaks = "%hardbreaks" in options or "hardbreaks-option" in self.attributes.values
        text = (" +\n" if has_breaks else "\n").join(line.text.strip() for line in lines)
        return writing.paragraph(self.inline(text))

    def _code(self, style: str, text: str, options: Options) -> str:
        subs = {name.strip(" +") for name in options.get("subs", "").split(",")}
        if subs & {"attributes", "a", "normal"}:
            text = self.attributes.fill(text)
        numbers = count(1)
        text = re.sub(r"<\.>$", lambda _: f"<{next(numbers)}>", text, flags=re.MULTILINE)
        usual = self.attributes.values.get("source-language", "") if style != "literal" else ""
        language = style if style in _DIAGRAMS else options.get("2") or options.get("language")
        return fenced(text, language or usual or "text")

    def _table(self, opener: str, lines: list[Line], options: Options, convert: Convert) -> str:
        text = _text([line for line in lines if not re.match("//(?!/)", line.text)])
        rows, has_header = read_table(text, opener, options)
        place = lines[0].place if lines else Place("", 0)

        def written(cell: Cell) -> str:
            if not self._reading.reserve(len(cell.text) + 1):  # Spans repeat a cell.
                raise Malformed("its tables expand to more than `max_file_bytes`")
            if cell.style == "a":
                return convert([Line(line, place) for line in cell.text.split("\n")])
            if cell.style == "l":
                return fenced(cell.text)
            if cell.style == "m" and cell.text and not re.search(r"[`\n]", cell.text):
                return self.inline(f"``{cell.text}``")
            return self.inline(cell.text)

        return writing.table([list(map(written, row)) for row in rows], has_header=has_header)


def _text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)
