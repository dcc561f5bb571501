"""Where a piece of text stands in its page, and a directive as either syntax gives it."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from ..marks import Place
from ..reading import Malformed, Reading
from .extensions import Extensions

_MAX_DEPTH = 24
_MAX_NESTED_CHARS = 30_000_000
_TEXT_OPTIONS = ("start-after", "end-before")
_OPTION = re.compile(r":([\w-]++):(?: |$)(.*)")

Converter: TypeAlias = Callable[[str, "Context"], str]


@dataclass(slots=True)
class PageState:
    """What one directive can change for the rest of its page."""

    reading: Reading
    rst: Converter
    myst: Converter
    root: str = ""
    """The folder of `conf.py`, at which an absolute name starts."""
    config: Mapping[str, Any] = field(default_factory=dict)
    extensions: Extensions = field(default_factory=Extensions)
    module: str = ""
    program: str = ""
    """The command whose options are being described."""
    language: str = ""
    """Of literal blocks."""
    default_role: str = "code"
    own_roles: set[str] = field(default_factory=set)
    sections: set[str] = field(default_factory=set)
    urls: dict[str, str] = field(default_factory=dict)
    substitutions: dict[str, Callable[[], str]] = field(default_factory=dict)
    is_myst: bool = False
    """Whether its Markdown is known to be MyST, in which `%` starts a comment."""
    is_orphan: bool = False
    nested_chars: int = 0

    def count_nested(self, size: int) -> None:
        """Count a block that lies within another. Each level of nesting copies its text."""
        self.nested_chars += size
        if self.nested_chars > _MAX_NESTED_CHARS:
            raise Malformed(
                f"its nested blocks pass the limit of {_MAX_NESTED_CHARS:,} characters, "
                "counted once for each level"
            )

    def setting(self, name: str, default: Any) -> Any:
        """Return a setting from `conf.py`, if it is a literal of the default's type."""
        value = self.config.get(name)
        return value if isinstance(value, type(default)) else default

    def path_of(self, name: str) -> str:
        """Return a file's or a page's name as a path from the docs folder."""
        start = self.root if name.startswith("/") else posixpath.dirname(self.reading.path)
        return posixpath.normpath(posixpath.join(start, name.lstrip("/")))


@dataclass(frozen=True, slots=True)
class Context:
    page: PageState
    syntax: Converter
    place: Place
    level: int = 0
    """Of the heading above."""
    scopes: tuple[str, ...] = ()
    """The objects being described, from which references start."""
    included: tuple[str, ...] = ()
    depth: int = 0
    lacks_manual: bool = False
    """Whether this is a docstring without its Sphinx project, whose pages and labels it names."""
    unknown: str = ""
    """The directive around this text, if what it would do with the text is not known."""

    @property
    def reading(self) -> Reading:
        return self.page.reading

    def convert(self, text: str, **changes: Any) -> str:
        """Convert the text inside a directive to Markdown."""
        if self.depth >= _MAX_DEPTH:
            raise ValueError(f"directives are nested more than {_MAX_DEPTH} deep")
        self.page.count_nested(len(text))
        inner = replace(self, depth=self.depth + 1, **changes)
        return inner.syntax(text, inner).strip("\n") if text.strip() else ""

    def omit(self, message: str) -> None:
        self.reading.omit(self.place, message)


@dataclass(frozen=True, slots=True)
class Directive:
    name: str
    argument: str
    options: dict[str, str]
    body: str
    body_line: int
    """Counted from the directive's first line, which is 0."""
    context: Context
    opens_section: bool = False
    """Whether a section's title comes next."""

    def content(self, **changes: Any) -> str:
        place = self.context.place.down(self.body_line)
        return self.context.convert(self.body, place=place, **changes)

    def title(self) -> str:
        return " ".join(self.context.convert(self.argument).split())

    def names(self, option: str) -> list[str]:
        return self.options.get(option, "").replace(",", " ").split()


def take_options(lines: list[str]) -> tuple[dict[str, str], int]:
    """Return the `:name: value` lines at the start, and how many lines they take."""
    options: dict[str, str] = {}
    name = ""
    for n, line in enumerate(lines):
        if option := _OPTION.fullmatch(line.rstrip()):
            name = option[1]
            options[name] = option[2].strip()
        elif name and line.startswith(" ") and line.strip():
            joint = "\n" if name in _TEXT_OPTIONS else " "
            options[name] = f"{options[name]}{joint}{line.strip()}".strip()
        else:
            return options, n
    return options, len(lines)


def is_option(line: str) -> bool:
    return _OPTION.fullmatch(line.rstrip()) is not None
