"""Collect what Liquid gives, and close up the lines that held only its tags."""

import re

from ..marks import MARK, Place
from ..reading import Reading
from .expressions import Scope
from .values import INCOMPLETE

_LINK_OPENERS = ("](", "]: ", 'href="', "href='", 'src="', "src='")
_GAP = "\ufdd0"
"""Stands for a tag that gave nothing, until the lines that hold no more than that are closed up."""
_BLANK = r"(?:[ \t]|\0\d++;)*+"
_GAP_LINES = re.compile(
    rf"^(?:(?:{_BLANK}{_GAP})++{_BLANK}\n)++"
    rf"(?P<joins>(?=(?:{_GAP}|\0\d++;)*+(?:[ \t<|\n]|[-*+] |\d+\. |```|\Z)))?",
    re.MULTILINE,
)


class Output:
    """The text of a page, or of a `capture`."""

    def __init__(self, reading: Reading, scope: Scope) -> None:
        self._reading, self._scope = reading, scope
        self._parts: list[str] = []
        self._tail = ""
        self.is_complete = True

    @property
    def opens_link(self) -> bool:
        return self._tail.endswith(_LINK_OPENERS)

    def write(self, text: str = "") -> None:
        """Add what a tag gives, if anything."""
        self._scope.spend(1, len(text))
        self._parts.append(text or _GAP)
        self._tail = text or self._tail

    def copy(self, place: Place, text: str) -> None:
        """Add a template's own text, with marks that say where it came from."""
        first, newline, rest = text.partition("\n")
        self._scope.spend(10)
        if first:
            self.write(self._reading.at(place) + first if first.strip() else first)
        if newline:
            self.write(newline + self._reading.at(place.down(1)) + rest)

    def plain(self) -> str:
        text = MARK.sub("", "".join(self._parts)).replace(_GAP, "")
        return text if self.is_complete else text + INCOMPLETE

    def marked(self) -> str:
        # An empty line would end a list, a table or a block of HTML. Between paragraphs, one stays.
        text = _GAP_LINES.sub(lambda gap: "\n" * (gap["joins"] is None), "".join(self._parts))
        return text.replace(_GAP, "").replace(INCOMPLETE, "")
