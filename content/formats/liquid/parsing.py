"""Parse Liquid into a tree of text and tags."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..markdown.blocks import MAX_MARGIN
from ..marks import Place
from ..reading import Malformed

MAX_DEPTH = 24
_TAG = re.compile(
    r"""\{%-?\s*+(?P<name>#|\w++)(?P<markup>(?:["']\{%["']|[^%{]|%(?!\})|\{(?!%))*+)%\}"""
    r"""|\{\{(?![{%])-?(?P<output>(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^{}]){0,500}+)\}\}"""
)
_RAW_END = re.compile(r"\{%-?\s*+endraw\s*+-?%\}|\Z")
_BRANCHES = {
    **dict.fromkeys(("if", "unless"), ("elsif", "elif", "elseif", "else")),
    **dict.fromkeys(("capture", "comment", "highlight"), ()),
    "case": ("when", "else"),
    "for": ("else",),
}


class Text(NamedTuple):
    place: Place
    text: str


@dataclass(slots=True)
class Tag:
    """A tag, or with no name an output such as `{{ page.title }}`."""

    place: Place
    name: str
    markup: str
    written: str
    margin: int
    body: list["Node"] = field(default_factory=list)
    branches: list["Tag"] = field(default_factory=list)
    """Such as `else`, each with a body of its own."""
    is_open: bool = False
    """Whether it starts a block that never ends."""

    def walk(self) -> Iterator["Tag"]:
        yield self
        for node in (*self.body, *self.branches):
            if isinstance(node, Tag):
                yield from node.walk()


Node: TypeAlias = Text | Tag


def parse(source: str, place: Place, is_live: Callable[[int], bool] = lambda _: True) -> list[Node]:
    """Parse a template. `is_live` says where a tag is no mere example."""
    blocks = [Tag(place, "", "", "", 0)]

    def counts(offset: int) -> bool:
        return blocks[-1].name in ("comment", "highlight") or is_live(offset)

    for node in _nodes(source, place, counts):
        block = blocks[-1]
        if isinstance(node, Tag) and block.is_open and node.name == f"end{block.name}":
            blocks.pop().is_open = False
        elif isinstance(node, Tag) and node.name in _BRANCHES.get(block.name, ()):
            block.branches.append(node)
        elif block.name != "comment" or (isinstance(node, Tag) and node.name == "comment"):
            (block.branches[-1] if block.branches else block).body.append(node)
            if isinstance(node, Tag) and node.name in _BRANCHES:
                node.is_open = True
                blocks.append(node)
        if len(blocks) > MAX_DEPTH:
            raise Malformed(f"its Liquid is nested more than {MAX_DEPTH} deep")
    return blocks[0].body


def _nodes(source: str, place: Place, counts: Callable[[int], bool]) -> Iterator[Node]:
    done = position = counted = 0

    def place_at(offset: int) -> Place:
        nonlocal place, counted
        place, counted = place.down(source.count("\n", counted, offset)), offset
        return place

    def text_before(end: int, *, trims: bool) -> Text:
        start, text = done, source[done:end]
        if source.endswith(("-%}", "-}}"), 0, done):
            start, text = end - len(text.lstrip()), text.lstrip()
        return Text(place_at(start), text.rstrip() if trims else text)

    while tag := _TAG.search(source, position):
        position = tag.end()
        if not counts(tag.start()):
            continue
        yield text_before(tag.start(), trims=tag[0][2] == "-")
        markup = (tag["markup"] or tag["output"] or "").removesuffix("-").strip()
        line = source[max(0, tag.start() - MAX_MARGIN) : tag.start()].rpartition("\n")[2]
        margin = len(line) - len(line.lstrip())
        yield Tag(place_at(tag.start()), tag["name"] or "", markup, tag[0], margin)
        if tag["name"] == "raw":
            closer = next(_RAW_END.finditer(source, position))
            yield Text(place_at(position), source[position : closer.start()])
            yield Tag(place_at(closer.start()), "raw", "", closer[0], 0)
            position = closer.end()
        done = position
    yield text_before(len(source), trims=False)
