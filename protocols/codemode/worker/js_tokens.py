"""Just enough reading of JavaScript and TypeScript to find where statements start and end.

A mistake here is not a hole: the text that comes of it runs in the same sandbox.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

_BREAKS = "\n\r\u2028\u2029"
_BREAK = re.compile(f"[{_BREAKS}]")
_GAP = re.compile(rf"(?:(?://|<!--|\n[ \t]*+-->)[^{_BREAKS}]*|[\s\ufeff]|/\*(?s:.*?)(?:\*/|\Z))*+")
_TOKEN = re.compile(
    r"""(?P<literal>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?
        |(?:[0-9][0-9_]*+\.?|\.(?=[0-9]))(?:[0-9_]*+[eE][+-])?\w*+)
    |(?P<word>(?:\\u\{\w*+\}|[\w$\#\\]|[^\0-\x7f\s\ufeff])++)
    |(?P<mark>=>|\+\+|--|\.\.\.|\?\.(?![0-9])|[=!]==?|(?:<<?|>{1,3}|\*\*|\?\?|&&|\|\||[-+*/%&|^])=
        |\?\?|.)""",
    re.VERBOSE | re.DOTALL,
)
_PATTERN = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?\w*")
_TEMPLATE = re.compile(r"(?:[^`\\$]|\\.|\$(?!\{))*+(?:`|\$\{|\\?\Z)", re.DOTALL)

_DECLARES = {"const", "let", "var"}
_BEFORE_VALUE = {"return", "typeof", "await", "void", "new", "delete", "throw", "case", "yield"}
_BEFORE_BODY = {"do", "else", "try", "catch", "finally"}
_HEADED = {"if", "for", "while", "with", "switch", "catch"}
_BETWEEN = {"in", "instanceof", "extends", "implements"}
_BETWEEN_ON_ONE_LINE = {"of", "as", "satisfies"}
_MODIFIERS = {"export", "default", "async", "declare", "abstract"}


class Token(NamedTuple):
    kind: str
    """`word`, `literal`, `mark`, or `group` for a pair of brackets with all that is between."""
    text: str
    start: int
    end: int
    begins: bool = False
    """Whether it begins a statement that is not the body of an `if`, a loop or a label."""


class _Next(Enum):
    """What the grammar expects, which decides what a slash, a brace and a line break mean."""

    STATEMENT = auto()
    BODY = auto()
    VALUE = auto()
    OPERATOR = auto()
    END = auto()
    """After `let x` or `() => {}`, which no operator can follow."""


@dataclass
class _Bracket:
    """An open bracket, and what is known of the statement that is being read in it."""

    then: _Next
    """What is expected once it closes."""
    is_block: bool = False
    is_hole: bool = False
    open_dos: int = 0
    open_questions: int = 0
    open_angles: int = 0
    after_body: _Next | None = None
    """Set between a `function` or a `class` and its body."""
    first_word: str = ""
    in_type: bool = False


def tokens_of(source: str) -> list[Token]:
    return list(_Scanner().scan(source))


def statements_of(tokens: list[Token]) -> list[list[Token]]:
    """Return the top-level statements, with brackets folded and without their semicolons."""
    statements: list[list[Token]] = [[]]
    for token in _folded(tokens):
        if token.begins:
            statements.append([])
        if token.text != ";":
            statements[-1].append(token)
    return [statement for statement in statements if statement]


def _folded(tokens: list[Token]) -> Iterator[Token]:
    depth, opener = 0, None
    for token in tokens:
        if token.text in ("(", "[", "{"):
            opener = opener if depth else token
            depth += 1
        elif opener and depth and token.text in (")", "]", "}"):
            depth -= 1
            if not depth:
                yield opener._replace(kind="group", end=token.end)
        elif not depth:
            yield token


class _Scanner:
    def __init__(self) -> None:
        self._open = [_Bracket(_Next.STATEMENT, is_block=True)]
        self._next = _Next.STATEMENT
        self._last = ""
        """The last mark or keyword, or nothing after a property's name or a literal."""
        self._may_be_label = False
        self._after_head = _Next.BODY

    def scan(self, source: str) -> Iterator[Token]:
        at = 0
        while found := _TOKEN.match(source, start := _end_of(_GAP, source, at)):
            kind, text = str(found.lastgroup), found[0]
            if _BREAK.search(source, at, start) and self._ends_at_break(kind, text):
                self._next = _Next.STATEMENT
            at, begins = found.end(), self._next is _Next.STATEMENT
            if text == "}" and self._open[-1].is_hole:
                self._open.pop()
                yield Token("mark", "}", start, at)
                text, begins = "`", False
            if text == "`":
                kind, at = "literal", _end_of(_TEMPLATE, source, at)
            elif text in ("/", "/=") and self._next is not _Next.OPERATOR:
                at = _end_of(_PATTERN, source, start)
                kind, text = "literal", source[start:at]
            yield Token(kind, text, start, at, begins)
            self._read(kind, text)
            # A template's holes count as brackets: `...${ opens one, and }...` closes it.
            if text == "`" and source[at - 1] == "{":
                self._open.append(_Bracket(_Next.OPERATOR, is_hole=True))
                self._next = _Next.VALUE
                yield Token("mark", "{", at - 1, at)

    def _ends_at_break(self, kind: str, text: str) -> bool:
        """Return whether a semicolon is implied between the last line and this token."""
        bracket = self._open[-1]
        if not bracket.is_block or self._last in ("function", "class"):
            return False
        if self._next is _Next.END:
            return text not in ("=", ",", ":")
        if self._next is not _Next.OPERATOR:
            return self._last in ("return", "yield")
        if kind != "mark":
            return text not in _BETWEEN
        if text in ("(", "[", "`"):
            return self._last in ("++", "--") or (bracket.in_type and not bracket.after_body)
        return text in ("++", "--", "!", "~") or (text == "{" and not bracket.after_body)

    def _read(self, kind: str, text: str) -> None:
        bracket = self._open[-1]
        is_first = self._next in (_Next.STATEMENT, _Next.BODY)
        if is_first:
            bracket.in_type, bracket.open_angles, bracket.after_body = False, 0, None
        if is_first or bracket.first_word in _MODIFIERS:
            bracket.first_word, is_first = text, True
        if kind == "mark":
            self._next = self._after_mark(text, bracket)
        elif kind == "word" and self._last not in (".", "?."):
            self._next = self._after_word(text, bracket, is_first)
        else:
            self._next, text = _Next.OPERATOR, ""
        self._may_be_label = is_first and kind == "word"
        if (self._last, text) not in (("for", "await"), ("function", "*")):
            self._last = text

    def _after_word(self, word: str, bracket: _Bracket, is_first: bool) -> _Next:
        if word in ("function", "class") or (is_first and word in ("interface", "enum")):
            bracket.after_body = _Next.STATEMENT if is_first else _Next.OPERATOR
        elif word in _HEADED:
            ends_do = word == "while" and bracket.open_dos > 0 and self._next is _Next.STATEMENT
            bracket.open_dos -= ends_do
            self._after_head = _Next.STATEMENT if ends_do else _Next.BODY
        elif self._next is _Next.OPERATOR and word in _BETWEEN | _BETWEEN_ON_ONE_LINE:
            bracket.in_type |= word in ("as", "satisfies")
            return _Next.VALUE
        elif self._last == bracket.first_word == "type":
            bracket.in_type = True
        elif bracket.in_type and word in ("void", "const"):
            return _Next.OPERATOR
        if word in _BEFORE_BODY:
            bracket.open_dos += word == "do"
            return _Next.BODY
        if word in _BEFORE_VALUE | _BETWEEN | _DECLARES or word in ("export", "default"):
            return _Next.VALUE
        is_declared = bracket.first_word in _DECLARES and self._last in (bracket.first_word, ",")
        is_jump = bracket.first_word in ("break", "continue", "debugger")
        return _Next.END if is_jump or (is_declared and not bracket.in_type) else _Next.OPERATOR

    def _after_mark(self, mark: str, bracket: _Bracket) -> _Next:
        match mark:
            case "{":
                self._open.append(opened := self._brace(bracket))
                return _Next.STATEMENT if opened.is_block else _Next.VALUE
            case "(" if self._last in _HEADED:
                self._open.append(_Bracket(self._after_head))
            case "(" | "[":
                if self._last == "function":  # Without a name it is a value, wherever it stands.
                    bracket.after_body = _Next.OPERATOR
                self._open.append(_Bracket(_Next.OPERATOR))
            case ")" | "]" | "}" if len(self._open) > 1:
                return self._open.pop().then
            case ";" if bracket.is_block:
                return _Next.STATEMENT
            case "++" | "--" | "!" if self._next is _Next.OPERATOR:
                return _Next.OPERATOR
            case "?":
                bracket.open_questions += 1
            case ":" if bracket.open_questions:
                bracket.open_questions -= 1
            case ":" if bracket.is_block and (self._may_be_label or bracket.first_word == "case"):
                return _Next.BODY
            case ":":
                bracket.in_type = bracket.is_block
            case "=" if bracket.first_word != "type":
                bracket.in_type = False
            case "<" if bracket.in_type:
                bracket.open_angles += 1
            case ">" if bracket.open_angles:
                bracket.open_angles -= 1
                return _Next.OPERATOR
        return _Next.VALUE

    def _brace(self, bracket: _Bracket) -> _Bracket:
        if self._last == "=>" and not bracket.after_body:
            return _Bracket(_Next.END, is_block=True)
        ends_type = self._last in (">", "void") and bracket.after_body
        if (self._next is _Next.VALUE and not ends_type) or self._last == "type":
            return _Bracket(_Next.OPERATOR)
        then, bracket.after_body = bracket.after_body or _Next.STATEMENT, None
        bracket.in_type = False
        return _Bracket(then, is_block=True)


def _end_of(pattern: re.Pattern[str], source: str, start: int) -> int:
    found = pattern.match(source, start)
    return found.end() if found else start
