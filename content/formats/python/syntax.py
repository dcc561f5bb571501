"""Rewrite the syntax of a newer Python so that the running one can parse it, line for line."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..markdown.syntax import Edit, apply_edits

_TOKEN = re.compile(
    r"""\#.*|[][(){}:]|(?P<format>\b(?i:r?[ft]|[ft]r))?(?P<quote>'{3}|"{3}|['"])"""
    r"|^[ \t]*+(?:"
    r"(?P<generic>(?:async[ \t]++)?(?:def|class)[ \t]++\w++[ \t]*+(?=\[))"
    r"|(?P<keyword>type[ \t]++(?=\w++[ \t]*+[\[=])|lazy[ \t]++(?=(?:import|from)\b))\w++[ \t]*+"
    r"|except\b\*?(?P<errors>[ \t]++[\w.]++(?:[ \t]*+,[ \t]*+[\w.]++)++[ \t]*+)(?=:))",
    re.MULTILINE,
)


class Rewritten(NamedTuple):
    source: str
    type_parameters: dict[int, str]
    """What stood in the brackets after a name, by its line. Each `type` statement has an entry."""


def for_this_python(source: str) -> Rewritten:
    """Take out type parameters, `type` and `lazy`, and what f-strings and `except` have gained."""
    edits: list[Edit] = []
    parameters: dict[int, str] = {}
    line, counted, at = 1, 0, 0
    while token := _TOKEN.search(source, at):
        at = _token_end(source, token)
        if token["format"] and not _can_parse(source[token.start() : at]):
            edits.append((token.start(), at, "'''..." + _breaks(source[token.start() : at], "'''")))
        elif token["errors"]:
            edits.append((*token.span("errors"), f"({token['errors']})"))
        elif token["generic"] or token["keyword"]:
            line, counted = line + source.count("\n", counted, at), at
            if token["keyword"]:
                edits.append((*token.span("keyword"), ""))
                parameters[line] = ""
            if source.startswith("[", at):
                start, at = at, _closing(source, at + 1, "]")
                edits.append((start, at, _breaks(source[start:at], "")))
                parameters[line] = _on_one_line(source[start + 1 : at - 1])
    return Rewritten(apply_edits(source, edits), parameters)


def _token_end(source: str, token: re.Match[str]) -> int:
    at, quote = token.end(), token["quote"]
    if not quote:
        return at
    stops = re.compile(rf"(?s)\\[^{{]|{quote}" + (r"|\{\{?" if token["format"] else ""))
    while stop := stops.search(source, at):
        # The format that follows a colon is read as the string's own text.
        at = _closing(source, stop.end(), ":}") if stop[0] == "{" else stop.end()
        if stop[0] == quote:
            return at
    return len(source)


def _tokens(source: str, at: int) -> Iterator[re.Match[str]]:
    while token := _TOKEN.search(source, at):
        at = _token_end(source, token)
        yield token


def _closing(source: str, start: int, closers: str) -> int:
    """Return the offset after the first of `closers` that no inner bracket or string holds."""
    depth = 0
    for token in _tokens(source, start):
        if not depth and token[0] in closers:
            return token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(source)


def _on_one_line(text: str) -> str:
    comments = [(*token.span(), "") for token in _tokens(text, 0) if token[0].startswith("#")]
    return " ".join(apply_edits(text, comments).split()).removesuffix(",")


def _breaks(text: str, end: str) -> str:
    """Return as many continued lines as a text has line breaks."""
    return "\\\n" * text.count("\n") + end


def _can_parse(expression: str) -> bool:
    try:
        ast.parse(expression)
    except SyntaxError:
        return False
    return True
