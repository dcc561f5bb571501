"""Turn a file into the lines to parse: with its includes, and without what conditions hide."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..marks import Place
from ..reading import MAX_INCLUDE_DEPTH, Reading
from .attributes import ENTRY, Attributes, attribute_list
from .regions import select
from .resources import Component, beside

DELIMITER = re.compile(r"--|([-.+/=*_])\1{3,}+|[|,:!]={3,}+|```(?!`).*")
VERBATIM_STYLES = ("source", "listing", "literal")

_CONDITION = re.compile(r"(\\?)(ifdef|ifndef|ifeval|endif)::([^\s\[]*+)\[(.*)\]")
_INCLUDE = re.compile(r"(\\?)include::([^\s\[][^\[]*+)\[(.*)\]")
_COMPARISON = re.compile(r"([^=!<>]++)([=!]=|[<>]=?)(.+)")
_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMMENT = re.compile(r"/{4,}|\[comment(?:[#.%,].*)?\]")
_UNDERLINES = "=-~^+"


class Line(NamedTuple):
    text: str
    place: Place


class Preprocessor:
    """Gives the lines of one page. It follows attributes, since conditions and paths use them."""

    def __init__(
        self,
        reading: Reading,
        attributes: Attributes,
        component: Component | None,
        *,
        is_download: bool = False,
    ) -> None:
        """For a download, includes stay as they are written."""
        self._is_download = is_download
        self._reading, self._attributes, self._component = reading, attributes, component
        self._lines: list[Line] = []
        self._closer: str | None = None
        """The line that ends the code or the comment that is open."""
        self._in_comment = False
        self._open: list[str] = []
        """The delimiters of the other blocks that are open. No title lies in one."""
        self._holds: list[bool] = []
        """For each open condition, whether it and all around it hold."""

    def run(self, text: str, place: Place) -> list[Line]:
        self._file(list(enumerate(text.split("\n"), place.line)), (place.file,))
        if self._holds and not self._holds[-1]:
            self._reading.omit(place, "a condition is never closed, and hides all after it")
        elif self._in_comment and self._closer:
            self._reading.omit(place, "a comment is never closed, and hides all after it")
        return self._lines

    def _file(self, numbered: list[tuple[int, str]], trail: tuple[str, ...]) -> None:
        for number, written in self._joined(numbered):
            text, place = written.rstrip(), Place(trail[-1], number)
            if self._in_comment:
                self._skip(text, place)
                continue
            if (found := _CONDITION.fullmatch(text)) and not found[1]:
                text = self._condition(found[2], found[3], found[4], place)
                if not text:
                    continue
            if self._holds and not self._holds[-1]:
                continue
            if (include := _INCLUDE.fullmatch(text)) and not (include[1] or self._is_download):
                self._include(include[2], include[3], place, trail)
            else:
                self._add(
                    text.removeprefix("\\" * bool((found or include) and not self._is_download)),
                    place,
                )

    def _joined(self, numbered: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Join the lines of an attribute whose value goes on after a backslash."""
        lines = iter(numbered)
        for number, text in lines:
            parts = [text.rstrip()]
            if self._closer is None and text.startswith(":") and ENTRY.fullmatch(parts[0]):
                while parts[-1].endswith(" \\"):
                    parts[-1:] = parts[-1][:-2], next(lines, (0, ""))[1].strip()
            yield number, " ".join(parts)

    def _add(self, text: str, place: Place) -> None:
        lines = self._lines
        if self._closer is not None:
            self._closer = None if text == self._closer else self._closer
        elif _COMMENT.fullmatch(text):
            self._in_comment, self._closer, text = True, text if text[0] == "/" else None, "//"
        elif text.startswith("//") and self._is_download:
            return
        elif self._is_underline(text):
            marks = "=" * (_UNDERLINES.index(text[0]) + 1)
            lines[-1] = Line(f"{marks} {lines[-1].text}", lines[-1].place)
            return
        elif DELIMITER.fullmatch(text) and text != "--" and text[0] in "-.+`":
            self._closer = "```" if text[0] == "`" else text
        elif DELIMITER.fullmatch(text):
            self._open[-1:] = [] if self._open[-1:] == [text] else [*self._open[-1:], text]
        elif entry := ENTRY.fullmatch(text):
            self._attributes.enter(entry)
        lines.append(Line(text, place))

    def _skip(self, text: str, place: Place) -> None:
        """Pass a line of a comment. After `[comment]`, that is the next block or paragraph."""
        if self._closer is None and text:
            self._closer = text if DELIMITER.fullmatch(text) else ""
        elif text == self._closer:
            self._in_comment, self._closer = False, None
            self._lines.append(Line(text and "//", place))

    def _is_underline(self, text: str) -> bool:
        """Return whether a line makes the last one a title, in the older form of two lines."""
        if len(text) < 2 or text[0] not in _UNDERLINES or text.strip(text[0]) or not self._lines:
            return False
        *before, title = (line.text for line in self._lines[-2:])
        is_apart = not before or not before[0] or before[0].startswith(("[[", "[#", "//"))
        return (
            is_apart and title[:1].isalnum() and abs(len(title) - len(text)) < 2 and not self._open
        )

    def _condition(self, kind: str, names: str, inner: str, place: Place) -> str:
        """Open or close a condition. Return the text of one that has its own line, if it holds."""
        if kind == "endif":
            del self._holds[-1:]
            return ""
        is_open = not self._holds or self._holds[-1]
        holds = is_open and (self._reading.drafts or self._test(kind, names, inner))
        if is_open and not holds:
            test = f"{kind}::{names}[{inner if kind == 'ifeval' else ''}]"
            self._reading.withhold(place, f"`{test}` is not known to hold")
        if inner and kind != "ifeval":
            return inner if holds else ""
        self._holds.append(holds)
        return ""

    def _test(self, kind: str, names: str, expression: str) -> bool:
        if kind != "ifeval":
            are_set = [name in self._attributes.values for name in re.split("[,+]", names.lower())]
            return (all(are_set) if "+" in names else any(are_set)) == (kind == "ifdef")
        filled = self._attributes.fill(expression)
        # The site's playbook or command line may set what is not known here.
        if "{" in filled or not (found := _COMPARISON.fullmatch(filled)):
            return False
        left, right = _operand(found[1]), _operand(found[3])
        if type(left) is not type(right):
            return found[2] == "!="
        return bool(_OPERATORS[found[2]](left, right))

    def _include(self, written: str, listed: str, place: Place, trail: tuple[str, ...]) -> None:
        reading, fill = self._reading, self._attributes.fill
        target, options = fill(written), attribute_list(fill(listed))
        path: str | None = beside(place.file, target)
        if "://" in target:
            path = None
        elif self._component and re.search("[$:@]", target):
            path = self._component.locate(target.replace("$/", "$"), place.file, "page")
        if path is None:
            reading.omit(place, "an include from another site or component is left out", target)
            return self._add(f"Not in these docs: {target}", place)
        is_allowed = reading.may_include() and len(trail) <= MAX_INCLUDE_DEPTH
        file = reading.files.parse(path, _numbered) if is_allowed else None
        chosen = None if file is None else select(file, options)
        if chosen is None or not reading.reserve(sum(len(text) + 1 for _, text in chosen)):
            if file is not None or "optional" not in options.get("opts", ""):
                reading.broken(place, target, [path])
            return None
        offset = options.get("leveloffset")
        before = self._attributes.values.get("leveloffset", "0")
        if offset and self._closer is None:
            self._add(f":leveloffset: {offset}", place)
        self._file(chosen, (*trail, path))
        if offset and self._closer is None:
            self._add("", place)
            self._add(f":leveloffset: {before}", place)
        return None


def _numbered(path: str, text: str) -> list[tuple[int, str]]:
    return list(enumerate(text.removesuffix("\n").split("\n"), 1))


def _operand(text: str) -> str | float:
    text = text.strip()
    try:
        return float(text)
    except ValueError:
        return text.strip("\"'")
