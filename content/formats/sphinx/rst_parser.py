"""Parse reStructuredText with docutils, leaving each directive and role to Fanlight.

docutils keeps its directives and roles in tables that the whole process shares, and some of its own
read files and URLs. So the parser's states are extended instead, and none of those ever runs.
"""

import re
from collections.abc import Callable
from copy import copy
from functools import cache, partial
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList, string2lines

MAX_LINE_CHARS = 10_000
_DIRECTIVE = re.compile(r"(?:\.\. +)?(?P<name>\S+?) ?::(?P<rest>.*)")
_TITLE = re.compile(
    r"^(?:(?P<over>[^\w\s])(?P=over)++\n *+)?\S.*\n(?P<under>[^\w\s])(?P=under)++$", re.MULTILINE
)

Insert = Callable[["Call"], tuple[str, list[str]] | None]
"""Gives the file and lines that take a directive's place, or None to keep the directive."""


class Call(nodes.Inline, nodes.Element):
    """A directive, with the attributes `name`, `lines` and `title_styles`.

    Its first line follows the `::`. The styles are those of the sections so far, outermost first.
    """


class Role(nodes.Inline, nodes.Element):
    """A role, with the attributes `name` and `text`."""


class Unparsed(nodes.Inline, nodes.TextElement):
    """A paragraph that is too long to parse: unclosed marks cost the square of its length."""


def parse(
    text: str, source: str, insert: Insert, count_nested: Callable[[int], None]
) -> nodes.document:
    """Parse reStructuredText. `count_nested` gets each nested block's size, and may raise."""
    settings = copy(_settings())
    settings.insert, settings.count_nested = insert, count_nested
    inliner = states.Inliner()
    inliner.interpreted = _role  # type: ignore[method-assign, assignment]
    inliner.parse = partial(_bounded, inliner.parse)  # type: ignore[method-assign]
    document = utils.new_document(source, settings)
    document.reporter.attach_observer(document.note_parse_message)
    lines = _Lines(string2lines(text, convert_whitespace=True), source)
    states.RSTStateMachine(_STATES, "Body").run(lines, document, inliner=inliner)
    return document


def first_title_style(text: str) -> str | tuple[str, str] | None:
    """Return the style of the first section title, in the form that the parser lists styles in."""
    title = _TITLE.search(text)
    return title and ((title["over"], title["under"]) if title["over"] else title["under"])


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.warning_stream = settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


def _bounded(parse_inline: Callable[..., Any], text: str, *arguments: Any) -> Any:
    return (
        ([Unparsed("", text)], []) if len(text) > MAX_LINE_CHARS else parse_inline(text, *arguments)
    )


def _role(source: str, text: str, name: str, line: int) -> tuple[list[Role], list[Any]]:
    keeps_backslashes = name in ("math", "code", "regexp")
    return [Role(source, name=name, text=nodes.unescape(text, keeps_backslashes))], []


class _Tail:
    """The items of a list from some index on, without a copy of them."""

    def __init__(self, items: Any, start: int) -> None:
        is_tail = isinstance(items, _Tail)
        self._items: list[Any] = items._items if is_tail else items
        self._start: int = start + (items._start if is_tail else 0)

    def __len__(self) -> int:
        return max(0, len(self._items) - self._start)

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(self._start, len(self._items))[index]
        return self._items[
            slice(chosen.start, chosen.stop) if isinstance(chosen, range) else chosen
        ]

    def __setitem__(self, index: int, item: Any) -> None:
        self._items[self._start + index] = item


class _Lines(StringList):
    """The parser's input.

    For each list and directive, docutils takes a copy of all the lines that follow it, so a page's
    time would grow with the square of its length. This gives it a view instead.
    """

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice) or index.stop is not None or (index.start or 0) <= 0:
            return super().__getitem__(index)
        rest: Any = _Lines(parent=self, parent_offset=index.start)
        rest.data, rest.items = _Tail(self.data, index.start), _Tail(self.items, index.start)
        return rest

    def insert(self, i: int, *arguments: Any, **options: Any) -> None:
        lines: Any = self
        if isinstance(lines.data, _Tail):
            lines.parent.insert(i + lines.parent_offset, *arguments, **options)
        else:
            super().insert(i, *arguments, **options)


class _Deferring:
    """Makes each state of the parser leave directives for the writer to handle."""

    state_machine: Any
    document: Any
    memo: Any
    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def nested_parse(self, block: StringList, *arguments: Any, **options: Any) -> Any:
        self.document.settings.count_nested(sum(map(len, block.data)))
        return super().nested_parse(block, *arguments, **options)  # type: ignore[misc]

    def run_directive(self, *_: object) -> tuple[list[Call], bool]:
        machine = self.state_machine
        source, line = machine.get_source_and_line()
        opening = _DIRECTIVE.match(machine.line.strip())
        assert opening
        block, _indent, _offset, blank_finish = machine.get_first_known_indented(
            len(machine.line), strip_top=False
        )
        call = Call("", name=opening["name"], lines=[opening["rest"].strip(), *block[1:]])
        call["title_styles"] = tuple(self.memo.title_styles)
        call.source, call.line = source, line
        if inserted := self.document.settings.insert(call):
            machine.insert_input(inserted[1], inserted[0])
            return [], blank_finish
        return [call], blank_finish

    unknown_directive = run_directive


_STATES: Any = tuple(
    type(state.__name__, (_Deferring, state), {}) for state in states.state_classes
)
