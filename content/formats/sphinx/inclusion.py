"""The directives that take their text from another file."""

import ast
import difflib
import posixpath
import re
from textwrap import dedent
from typing import TypeAlias

from ..markdown.front_matter import split_front_matter
from ..markdown.syntax import is_markdown
from ..markdown.writing import absent, fenced
from ..marks import Place
from ..python.syntax import for_this_python
from ..reading import MAX_INCLUDE_DEPTH
from .context import Directive

_MAX_DIFF_LINES = 2000
_RANGE = re.compile(r"(\d{1,9})?(-)?(\d{1,9})?")
_LEADING_SPACE = re.compile(r"\A[ \t]++(?!.*\n[ \t]++\S)")
_INCLUDES = ("include", "mdinclude", "literalinclude")
_OPTIONS = frozenset(
    """pyobject start-line end-line start-after end-before start-at end-at lines
    literal code parser encoding tab-width number-lines class name language force dedent linenos
    lineno-start lineno-match emphasize-lines caption prepend append diff
    heading-offset relative-docs relative-images""".split()  # noqa: SIM905
)
"""Any other may ask for a part in some way that is not understood."""

Lines: TypeAlias = list[tuple[int, str]]


def load(directive: Directive, name: str) -> tuple[Place, str] | None:
    """Return the part of a file that a directive's options select, or report the failure."""
    context, reading = directive.context, directive.context.reading
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(context.place.file), name))
    paths = list(dict.fromkeys((context.page.path_of(name), beside)))
    if reading.may_include() and len(context.included) < MAX_INCLUDE_DEPTH:
        for path in paths:
            is_text = directive.name != "include" or "literal" in directive.options
            if not is_text and path in (reading.path, *context.included):
                continue
            if (source := reading.files.load(path)) is None:
                continue
            start = split_front_matter(source)[1] if is_markdown(path) and not is_text else 0
            part = _select(source, start, directive)
            if part and reading.reserve(len(part[1])):
                return Place(path, part[0]), part[1]
            paths = []
            break
    reading.broken(context.place, name, paths[:1])
    return None


def include(directive: Directive) -> str:
    context, options, name = directive.context, directive.options, directive.argument
    if name.startswith("<"):
        return ""  # One of docutils' own lists of characters.
    if context.unknown and not options.keys() & {"literal", "code"}:
        # Such a directive may only gather what it includes, as SQLAlchemy's changelogs do.
        context.omit(f"include left out: it is inside the unknown directive {context.unknown}")
        return ""
    if not (found := load(directive, name)):
        return absent(name)
    place, text = found
    if "literal" in options or "code" in options:
        return fenced(text, options.get("code", ""))
    is_myst = is_markdown(place.file) or "myst" in options.get("parser", "")
    context.page.is_myst |= is_myst
    syntax = context.page.myst if is_myst else context.syntax
    if place.file.endswith(".rst"):
        syntax = context.page.rst
    return context.convert(
        text, syntax=syntax, place=place, included=(*context.included, place.file)
    )


def literalinclude(directive: Directive) -> str:
    options = directive.options
    if not (found := load(directive, directive.argument)):
        return absent(directive.argument)
    if "diff" in options:
        return _diff(directive, found[1])
    text = dedent(found[1]) if options.keys() & {"dedent", "pyobject"} else found[1]
    text = "\n".join((options.get("prepend", ""), text.strip("\n"), options.get("append", "")))
    language = options.get("language") or posixpath.splitext(found[0].file)[1][1:]
    return fenced(text, language, options.get("caption", ""), options.get("emphasize-lines", ""))


def _diff(directive: Directive, text: str) -> str:
    names = directive.options["diff"], directive.argument
    if not (found := load(directive, names[0])):
        return absent(names[0])
    old, new = found[1].split("\n"), text.split("\n")
    if max(len(old), len(new)) > _MAX_DIFF_LINES:
        directive.context.omit(f"diff left out: a file has over {_MAX_DIFF_LINES:,} lines")
        return absent(names[1])
    lines = difflib.unified_diff(old, new, *names, lineterm="")
    return fenced("\n".join(lines), "diff", directive.options.get("caption", ""))


def _select(source: str, body_start: int, directive: Directive) -> tuple[int, str] | None:
    """Return the selected text and its first line, or None if an option is unknown or fails."""
    options = directive.options
    if directive.name in _INCLUDES and (directive.body or options.keys() - _OPTIONS):
        return None
    lines = list(enumerate(source.removesuffix("\n").split("\n"), 1))
    try:
        if "pyobject" in options:
            lines = lines[_lines_of(options["pyobject"], source)]
        first, last = (
            int(options[k]) if k in options else None for k in ("start-line", "end-line")
        )
        lines = lines[first:last]
        if directive.name != "literalinclude":
            lines = _between(lines, options.get("start-after"), options.get("end-before"))
        elif "start-after" in options:
            lines = lines[_index(lines, options["start-after"]) + 1 :]
        if "start-at" in options:
            lines = lines[_index(lines, options["start-at"]) :]
        if "end-at" in options:
            lines = lines[: _index(lines, options["end-at"]) + 1]
        elif "end-before" in options and directive.name == "literalinclude":
            # Sphinx does not look for this in the first line.
            lines = lines[: _index(lines[1:], options["end-before"]) + 1]
        if "lines" in options:
            lines = [
                line for text in directive.names("lines")[:100] for line in lines[_slice(text)]
            ]
    except (ValueError, SyntaxError):
        return None
    if not lines:
        return None
    header_lines = source.count("\n", 0, body_start)
    lines = [line for line in lines if line[0] > header_lines]
    return lines[0][0] if lines else 1, "\n".join(text for _, text in lines)


def _between(lines: Lines, after: str | None, before: str | None) -> Lines:
    """Cut as docutils does: a marker may be anywhere and span lines, and "" is a blank line."""
    if not lines or after is before is None:
        return lines
    text = "\n".join(line for _, line in lines) + "\n"
    start = 0 if after is None else text.index(after or "\n\n") + len(after or "\n\n")
    end = len(text) if before is None else text.index(before or "\n\n", start)
    # What follows a marker in its line is not indented, and so is no quotation.
    part = text[start:end] if text[start - 1] == "\n" else _LEADING_SPACE.sub("", text[start:end])
    first = lines[0][0] + text.count("\n", 0, start)
    return list(enumerate(part.removesuffix("\n").split("\n"), first))


def _index(lines: Lines, needle: str) -> int:
    return [bool(needle) and needle in text for _, text in lines].index(True)


def _slice(text: str) -> slice:
    if not (match := _RANGE.fullmatch(text)):
        raise ValueError(text)
    first, last = match[1], match[3] if match[2] else match[1]
    return slice(max(0, int(first or 1) - 1), int(last) if last else None)


def _lines_of(name: str, source: str) -> slice:
    kinds = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    body = ast.parse(for_this_python(source).source).body
    for part in name.split("."):
        found = [node for node in body if isinstance(node, kinds) and node.name == part]
        if not found:
            raise ValueError(name)
        node, body = found[-1], found[-1].body
    return slice(min(n.lineno for n in (node, *node.decorator_list)) - 1, node.end_lineno)
