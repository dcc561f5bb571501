"""MyST: Sphinx's directives, roles and labels within Markdown."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..configs import read_config
from ..markdown.front_keys import listed_texts
from ..markdown.structure import read_structure
from ..markdown.syntax import Edit, boundaries, covers
from ..markdown.writing import indented
from ..marks import Locate, Target
from ..withholding.cells import removed_by_tags
from ..withholding.markdown import published
from ..withholding.parts import Part, removals
from .context import Context, Directive, take_options
from .directives import directive_text, is_known, label_anchor, normal_name
from .roles import require_few_roles, role_text

_HINT = re.compile(
    r"```[ \t]*+\{|~~~[ \t]*+\{|:::[ \t]*+\{|\}`|\)=[ \t]*$|\n(?:[ \t>*+-]*+%|\+\+\+)", re.MULTILINE
)
_FENCE = re.compile(
    r"^(?P<lead>(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+)"
    r"(?P<mark>`{3,}+(?=[ \t]*+\{|[^`\n]*$)|~{3,}+|:{3,}+)"
    r"(?:[ \t]*+\{(?P<name>[A-Za-z][\w:-]*+)\})?(?P<rest>.*)",
    re.MULTILINE,
)
_DIRECTIVE = re.compile(r"\{(?<=[`~: \t]\{)[A-Za-z][\w:-]*+\}")
_ROLE_START = re.compile(r"\{(?P<name>[a-z][\w:+-]{0,60}+)\}(?P<ticks>`++)")
_ROLE = re.compile(_ROLE_START.pattern + r"(?P<text>[^`]{1,1000}+)(?P=ticks)")
_LABEL = re.compile(r"^[ \t]*+(?P<label>\((?P<name>[^\s()][^()\n]*+)\)=[ \t]*$\n*+)", re.MULTILINE)
_BEFORE_HEADING = re.compile(r"(?:\([^()\n]++\)=\s++|\{[^{}\n]*+\}\s++){0,20}+#{1,6} ")
_COMMENT = re.compile(r"^(?:[ \t>]|[-*+] )*+(?P<comment>%.*)", re.MULTILINE)
_CELL = re.compile(r"^\+\+\+(?P<metadata>.*)|^`{3,}\{(?:code|raw)-cell\}|\Z", re.MULTILINE)
_GENERATORS = ("sphinx", "jupyter-book")


class _Block(NamedTuple):
    opening: re.Match[str]
    body_end: int
    end: int


def may_be_in(text: str) -> bool:
    return _HINT.search("\n" + text) is not None


def convert(text: str, context: Context) -> str:
    return published(rewrite(context.reading.at(context.place) + text, context), context.reading)


def rewrite(marked: str, context: Context) -> str:
    return context.reading.marks.rewrite(marked, lambda text, locate: _edits(text, locate, context))


def _edits(text: str, locate: Locate, context: Context) -> Iterator[Edit]:
    if not may_be_in(text):
        return
    require_few_roles(text)
    page, found = context.page, list(_blocks(text)) if _DIRECTIVE.search(text) else []
    page.is_myst |= page.reading.generator in _GENERATORS
    if not (found or page.is_myst or ")=" in text or _ROLE_START.search(text)):
        return
    structure, marks = read_structure(text, mdx=False), context.reading.marks
    found = [block for block in found if not covers(structure.hidden, block.opening.start())]
    inside = boundaries((block.opening.start(), block.end) for block in found)
    page.is_myst |= bool(found)
    headings = [
        (start, level) for level, (start, _) in structure.headings if not covers(inside, start)
    ]

    def at(offset: int) -> Context:
        above = bisect_right(headings, offset, key=lambda heading: heading[0])
        return replace(
            context, place=locate(offset), level=headings[above - 1][1] if above else context.level
        )

    def is_prose(offset: int) -> bool:
        return not covers(inside, offset) and not covers(structure.code, offset)

    # Each start is tried alone: a match that starts in code could swallow the role after it.
    starts = (found.start() for found in _ROLE_START.finditer(text))
    roles = filter(None, (_ROLE.match(text, start) for start in starts if is_prose(start)))
    # In the order of the page, since a directive can change how a later role is read.
    parts: dict[int, _Block | re.Match[str]] = {block.opening.start(): block for block in found}
    parts |= {role.start(): role for role in roles}
    for _, part in sorted(parts.items()):
        if isinstance(part, _Block):
            yield from _directive(text, part, at(part.opening.start()))
        elif (written := role_text(part["name"], part["text"], at(part.start()))) is not None:
            yield *part.span(), written
        elif context.page.config or found:
            at(part.start()).omit(f"unknown role: {part['name']}")
    for label in _LABEL.finditer(text) if ")=" in text else ():
        if is_prose(label.start("label")):
            page.is_myst = True
            if _BEFORE_HEADING.match(text, label.end()):
                yield *label.span("label"), marks.add(Target("label", label["name"].lower()))
            else:
                yield *label.span("label"), label_anchor(label["name"], marks.add) + "\n\n"
    if page.is_myst:
        yield from removals(text, (part for part in _comments(text) if is_prose(part.start)))


def _comments(text: str) -> Iterator[Part]:
    """Yield the `%` lines, and the text cells of a notebook that are tagged for removal."""
    yield from (Part(*line.span("comment")) for line in _COMMENT.finditer(text))
    for cell, following in pairwise(_CELL.finditer(text)):
        if "input" in removed_by_tags(re.findall(r"[\w-]+", cell["metadata"] or "")):
            yield Part(cell.start(), following.start() - bool(following[0]))


def _blocks(text: str) -> Iterator[_Block]:
    """Yield the outermost MyST directives, other than those inside plain code blocks."""
    position = 0
    while opening := _FENCE.search(text, position):
        mark, name = opening["mark"], opening["name"]
        position = opening.end()
        if name or mark[0] != ":":
            closer = re.compile(rf"^[ \t>]*+{mark}{mark[0]}*+[ \t]*$", re.MULTILINE)
            closing = closer.search(text, position)
            body_end, position = closing.span() if closing else (len(text), len(text))
            if name and (is_known(normal_name(name)) or not _is_language(name)):
                yield _Block(opening, body_end, position)


def _is_language(name: str) -> bool:
    """Return whether a name in braces is a code block's language, as Quarto writes it."""
    from pygments.lexers import get_all_lexers

    return name == "ojs" or any(
        name.lower() in aliases for _, aliases, _, _ in get_all_lexers(plugins=False)
    )


def _directive(text: str, block: _Block, context: Context) -> Iterator[Edit]:
    opening = block.opening
    margin = re.sub(r"[^>\t]", " ", opening["lead"])
    unindent = re.compile(rf"^[ \t>]{{0,{len(margin)}}}")
    lines = [
        unindent.sub("", line) for line in text[opening.end() : block.body_end].split("\n")[1:]
    ]
    name = normal_name(opening["name"])
    options, taken = ({}, 0) if name == "eval-rst" else _options(lines)
    body = "\n".join(lines[taken:])
    directive = Directive(name, opening["rest"].strip(), options, body.rstrip(), taken + 1, context)
    written = directive_text(directive)
    start, end = opening.start("mark"), block.end
    if not written:
        yield start, end + 2 * (not margin and text.startswith("\n\n", end)), ""
    else:
        # A fence needs no blank line around it, but what takes its place may.
        before = "\n" * (
            text[max(0, opening.start() - 2) : opening.start()].strip("\n") != ""
            and margin == opening["lead"]
        )
        after = "\n" * (text[end : end + 2].strip("\n") != "")
        yield start, end, indented(before + written, margin) + (after and after + margin.rstrip())


def _options(lines: list[str]) -> tuple[dict[str, str], int]:
    """Read a directive's options, as `:name: value` lines or YAML, and count their lines."""
    bare = [line.strip() for line in lines]
    if bare[:1] == ["---"] and "---" in bare[1:]:
        end = bare.index("---", 1)
        with suppress(ValueError):
            if isinstance(data := read_config("options.yml", "\n".join(lines[1:end])), dict):
                return {key: _option_text(value) for key, value in data.items()}, end + 1
    options, taken = take_options(lines)
    return {name: _unquoted(value) for name, value in options.items()}, taken


def _option_text(value: object) -> str:
    return ",".join(listed_texts(value))


def _unquoted(value: str) -> str:
    with suppress(ValueError):
        if value.startswith(("'", '"')):
            return _option_text(read_config("option.yml", value))
    return value
