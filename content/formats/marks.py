"""What a reader knows about its Markdown that the text cannot say.

Readers build Markdown from nested strings, in which offsets keep changing. So a mark travels inside
the text, as a number after a NUL, which no decoded file holds.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from .markdown.syntax import Edit, apply_edits

MARK = re.compile(r"\0(\d+);")


class Place(NamedTuple):
    """What follows comes from this line of this file."""

    file: str
    line: int
    """0 where the text's lines are not the file's."""

    def down(self, lines: int) -> "Place":
        return Place(self.file, self.line + lines)


@dataclass(frozen=True, slots=True)
class Origin:
    """From this offset on, a page's text comes from this line of this file."""

    offset: int
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Target:
    """A name by which any page can refer to this spot: a label, or an object of an API."""

    kind: Literal["label", "object"]
    name: str
    anchor: str = ""
    """A reader leaves it empty for that of the heading that follows."""
    title: str = ""
    """That heading's words."""
    type: str = ""
    """Of an object of a project's own kind, such as a setting. It is referred to as `type:name`."""


ReferenceKind: TypeAlias = Literal[
    "page", "child", "children", "listed", "label", "object", "any", "autoref"
]


@dataclass(frozen=True, slots=True)
class Reference:
    """A link that only the whole of the docs can complete. Its span stands if nothing has the name.

    A `child` is a page in a table of contents, `children` a glob of them, and `listed` one that
    gets no link. An `autoref` is mkdocstrings' form, which in other docs is mere text.
    """

    kind: ReferenceKind
    names: tuple[str, ...]
    """To try in order. One that starts with a dot is the end of a name.

    After a label may come `page#title` or `#title`, for a section. After a glob come the entries
    that precede it, whose pages it leaves out.
    """
    title: str = ""
    """In Markdown. Empty for the target's own."""
    start: int = 0
    end: int = 0
    is_reversed: bool = False


Mark: TypeAlias = Place | Target | Reference | None
"""None ends a reference."""
Locate: TypeAlias = Callable[[int], Place]


class Unmarked(NamedTuple):
    text: str
    origins: tuple[Origin, ...]
    targets: list[tuple[int, Target]]
    references: tuple[Reference, ...]


class Marks:
    """The marks of one page."""

    def __init__(self) -> None:
        self._marks: list[Mark] = []

    def add(self, mark: Mark) -> str:
        self._marks.append(mark)
        return f"\0{len(self._marks) - 1};"

    def refer(self, reference: Reference, fallback: str) -> str:
        return self.add(replace(reference, title=MARK.sub("", reference.title))) + (
            MARK.sub("", fallback) + self.add(None)
        )

    def rewrite(self, marked: str, find: Callable[[str, Locate], Iterable[Edit]]) -> str:
        """Apply the edits that `find` gives for the bare text. They may hold marks of their own."""
        text, spots = _split(marked)
        places = [(at, mark) for at, n in spots if isinstance(mark := self._marks[n], Place)]
        locate = _locator(text, places)
        edits = [(at, at, f"\0{n};") for at, n in spots]
        found = sorted(find(text, locate), key=lambda edit: edit[:2])
        for start, end, new in found:
            is_moved = "\n" in new or "\0" in new or text.find("\n", start, end) >= 0
            edits.append((start, end, new + (self.add(locate(end)) if is_moved else "")))
        return apply_edits(text, edits) if found else marked

    def remove(self, marked: str) -> Unmarked:
        text, spots = _split(marked)
        origins: list[Origin] = []
        targets: list[tuple[int, Target]] = []
        references: list[Reference] = []
        opened: Reference | None = None
        for offset, number in spots:
            match self._marks[number]:
                case Place(file, line):
                    origins.append(Origin(offset, file, line))
                case Target() as target:
                    targets.append((offset, target))
                case Reference() as reference:
                    opened = replace(reference, start=offset)
                case None if opened:
                    references.append(replace(opened, end=offset))
                    opened = None
        return Unmarked(text, tuple(origins), targets, tuple(references))


def _split(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """Return the bare text, and the offset and number of each mark."""
    parts = MARK.split(marked)
    spots, offset = [], 0
    for before, number in zip(parts[::2], parts[1::2], strict=False):
        offset += len(before)
        spots.append((offset, int(number)))
    return "".join(parts[::2]), spots


def _locator(text: str, places: list[tuple[int, Place]]) -> Locate:
    breaks: list[int] = []

    def locate(offset: int) -> Place:
        if not breaks:
            breaks.extend([-1, *(found.start() for found in re.finditer("\n", text))])
        start, place = places[max(0, bisect_right(places, offset, key=lambda at: at[0]) - 1)]
        return place.down(bisect_right(breaks, offset - 1) - bisect_right(breaks, start - 1))

    return locate
