"""Find a page's code, headings and Markdown links, with their offsets in the text as written."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import pyromark

from .blocks import Close, Fence, Line, Open, Script, scan
from .formulas import Formula, find_formulas, masked
from .hidden import find_hidden, script_comments
from .syntax import FALSE_DEFINITION, TOO_DEEP, Span, boundaries, covers, spans_of

if TYPE_CHECKING:
    from pyromark.event import Range

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_DEFINITION_LIST
)
_PARSER = pyromark.Markdown(options=OPTIONS)
_DIALECT = re.compile(
    r"\n[ \t]*+(?:!!!|\?\?\?|===.*\"|:::|///|<[A-Z]"
    r"|<\w[^>\n]*(?:markdown|alert-)|\{\{[<%]|import )"
)
_DESTINATION = re.compile(r"\s*(<[^<>\n]*>|\S*)")
_LONG_LEAD = re.compile(r"\n[-*+:>0-9.) \t]{500}")
_IS_CONTINUATION = bytes(0x80 <= byte < 0xC0 for byte in range(256))
_BLOCK_BYTES = 256


@dataclass(frozen=True, slots=True)
class Destination:
    """A Markdown link or image. For a reference, `span` lies in its definition."""

    url: str
    span: Span
    whole: Span
    image: bool


@dataclass(slots=True)
class Structure:
    """Where a page's code, paragraphs and other parts lie, as offsets into its text."""

    code: tuple[int, ...] = ()
    """Boundaries of everything in which markup means nothing: code, formulas and the hidden."""
    hidden: tuple[int, ...] = ()
    """Boundaries of what a reader never sees: comments, scripts, styles and imports."""
    comments: tuple[int, ...] = ()
    code_blocks: tuple[int, ...] = ()
    headings: list[tuple[int, Span]] = field(default_factory=list)
    terms: list[Span] = field(default_factory=list)
    paragraphs: list[Span] = field(default_factory=list)
    """Those that lie in no list, quote or container."""
    destinations: list[Destination] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)
    """Those by which its links refer to their definitions, in folded case."""
    titles: list[str] = field(default_factory=list)
    """Of tabs, steps and the like, which some generators give an anchor."""
    formulas: list[Formula] = field(default_factory=list)


# Each step of reading a page asks, and most leave its text as it was.
@lru_cache(1)
def read_structure(text: str, *, mdx: bool) -> Structure:
    """Return a text's structure, which the caller must not change."""
    found = _Reader(text, mdx).read()
    if "$" not in text and "\\" not in text:
        return found
    addresses = (link.whole if link.image else link.span for link in found.destinations)
    if formulas := find_formulas(text, boundaries([*spans_of(found.code), *addresses])):
        # The parser has taken their signs for markup, such as a line of `=` for a heading's.
        found = _Reader(masked(text, formulas), mdx).read()
        found.formulas = formulas
        found.code = boundaries([*spans_of(found.code), *((f.start, f.end) for f in formulas)])
    return found


class _Reader:
    def __init__(self, text: str, mdx: bool) -> None:
        self._text, self._mdx = text, mdx
        self._found = Structure()
        self._code: list[Span] = []
        self._blocks: list[Span] = []
        self._hidden: list[Span] = []
        self._comments: list[Span] = []
        self._contained: list[Span] = []
        self._starts, self._shifts = [0], [0]
        flat = self._flatten() if mdx or _DIALECT.search("\n" + text) else text
        self._flat = FALSE_DEFINITION.sub("x", flat)
        if _LONG_LEAD.search("\n" + self._flat):
            self._flat = TOO_DEEP.sub(r"\g<lead>x", self._flat)
        self._to_character = character_offsets(self._flat)

    def read(self) -> Structure:
        found, nesting = self._found, 0
        events: Any = _PARSER.events_with_range(self._flat)
        for event, where in events:
            if type(event) is str or "Text" in event:
                continue
            if "Code" in event:
                self._code.append(self._span(where))
            elif tag := event.get("Start"):
                if tag == "Paragraph" and not nesting and len(found.paragraphs) < 20:
                    found.paragraphs.append(self._span(where))
                elif tag == "DefinitionListTitle":
                    found.terms.append(self._span(where))
                elif type(tag) is dict:
                    self._start(tag, where)
                nesting += 1
            elif "End" in event:
                nesting -= 1
        found.code_blocks = boundaries(self._blocks)
        self._find_hidden()
        found.code, found.hidden = boundaries(self._code + self._hidden), boundaries(self._hidden)
        aside = boundaries(self._contained + self._hidden)
        found.paragraphs = [span for span in found.paragraphs if not covers(aside, span[0])]
        found.headings = [h for h in found.headings if not covers(found.code, h[1][0])]
        found.destinations = [d for d in found.destinations if not covers(found.code, d.whole[0])]
        return found

    def _start(self, tag: dict[str, Any], where: "Range") -> None:
        if "CodeBlock" in tag:
            # MDX has no indented code.
            if not (self._mdx and tag["CodeBlock"] == "Indented"):
                self._code.append(self._span(where))
            self._blocks.append(self._span(where))
        elif "Heading" in tag:
            self._found.headings.append((int(tag["Heading"]["level"][1]), self._span(where)))
        elif link := tag.get("Link") or tag.get("Image"):
            whole = self._span(where)
            if link["link_type"] == "Inline":
                span = self._destination(self._text.rfind("](", *whole) + 2, whole[1] - 1)
            elif defined := self._defined.get(link["id"].casefold()):
                span = defined
                self._found.labels.add(link["id"].casefold())
            else:
                return
            image = "Image" in tag
            self._found.destinations.append(Destination(link["dest_url"], span, whole, image))

    def _destination(self, start: int, end: int) -> Span:
        match = _DESTINATION.match(self._text, start, end)
        return match.span(1) if match else (start, start)

    @cached_property
    def _defined(self) -> dict[str, Span]:
        """Return where the destination of each reference is written."""
        defined = {}
        for label, definition in _PARSER.reference_definitions(self._flat).items():
            start, end = self._span(definition["span"])
            colon = self._text.find("]:", start, end)
            defined[label.casefold()] = self._destination(colon + 2, end)
        return defined

    def _find_hidden(self) -> None:
        for kind, span in find_hidden(self._text, boundaries(self._code)):
            (self._code if kind == "code" else self._hidden).append(span)
            if kind == "comment":
                self._comments.append(span)
        self._found.comments = boundaries(self._comments)

    def _flatten(self) -> str:
        """Give the page as plain CommonMark, and note how its offsets map back."""
        parts: list[str] = []
        length = depth = opened = last = 0

        def add(part: str, offset: int | None = None) -> None:
            nonlocal length
            if offset is not None and offset - length != self._shifts[-1]:
                self._starts.append(length)
                self._shifts.append(offset - length)
            parts.append(part + "\n")
            length += len(part) + 1

        for piece in scan(self._text, mdx=self._mdx):
            match piece:
                case Line(offset, line):
                    add(line, offset)
                    last = offset + len(line)
                case Fence(offset, lead):
                    add(lead, offset)
                case Open(offset, end, margin, container):
                    opened, depth = opened if depth else offset, depth + 1
                    add("", offset)
                    last = end
                    if container.title and container.role != "admonition":
                        self._found.titles.append(container.title)
                    at = self._text.find(container.title, offset, end)
                    if at > 0 and ("[" in container.title or "`" in container.title):
                        # The title may hold a link or code. The dot keeps it from opening a block.
                        add(" " * margin + ". " + container.title + "\n", at - margin - 2)
                case Close():
                    add("")
                    depth -= 1
                    if not depth:
                        self._contained.append((opened, max(opened, last)))
                case Script(start, end):
                    self._hidden.append((start, end))
                    self._comments += script_comments(self._text, start, end)
        return "".join(parts)

    def _span(self, where: "Range") -> Span:
        start, end = self._to_character(where["start"]), self._to_character(where["end"])
        if len(self._starts) > 1:
            start += self._shifts[bisect_right(self._starts, start) - 1]
            end += self._shifts[bisect_right(self._starts, end - 1) - 1]
        return max(start, 0), min(end, len(self._text))


def character_offsets(text: str) -> Callable[[int], int]:
    """Make the function that turns the parser's UTF-8 offsets into offsets in the string."""
    if text.isascii():
        return int
    count = (continued := text.encode().translate(_IS_CONTINUATION)).count
    starts = range(0, len(continued), _BLOCK_BYTES)
    before = [0, *accumulate(count(1, start, start + _BLOCK_BYTES) for start in starts)]

    def convert(offset: int) -> int:
        block, within = divmod(offset, _BLOCK_BYTES)
        return offset - before[block] - count(1, offset - within, offset + 1)

    return convert
