"""Just enough reading of JavaScript and TypeScript to find where statements start and end.

A mistake here is not a hole: the text that comes of it runs in the same sandbox.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\s*(?:(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<word>[\w$\#]+)
    |(?P<literal>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)
    |(?P<mark>=>|\+\+|--|[=!]==?|[<>]=|(?:\*\*|\?\?|&&|\|\||[-+*%&|^])=|\S)|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_PATTERN = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)++/?\w*")
_TEMPLATE = re.compile(r"(?:[^`\\$]|\\.|\$(?!\{))*+(`|\$\{|\\?\Z)", re.DOTALL)

_BEFORE_VALUE = {"return", "typeof", "await", "void", "new", "delete", "throw", "case", "yield"}
_BETWEEN = {"in", "of", "instanceof", "as", "satisfies", "extends", "else", "catch", "finally"}
_UNFINISHED = _BEFORE_VALUE | _BETWEEN | {"do", "const", "let", "var", "export", "default"}
_HEADED = {"if", "for", "while", "with"}
_ENDS_WITH_BLOCK = _HEADED | {"function", "class", "try", "switch", "interface", "enum", "{"}


class Token(NamedTuple):
    kind: str
    """`word`, `literal`, `mark`, or `group` for a pair of brackets with all that is between."""
    text: str
    start: int
    end: int


def tokens_of(source: str) -> list[Token]:
    tokens: list[Token] = []
    in_template: list[bool] = []
    at = 0
    while (found := _TOKEN.match(source, at)) and (kind := found.lastgroup):
        text, start, at = found[kind], found.start(kind), found.end()
        if kind == "comment":
            continue
        if text == "{":
            in_template.append(False)
        elif text == "`" or (text == "}" and in_template and in_template.pop()):
            if rest := _TEMPLATE.match(source, at):
                # A template's holes count as brackets: `...${ opens one, and }...` closes it.
                if text == "}":
                    tokens.append(Token("mark", "}", start, at))
                tokens.append(Token("literal", "`", start, at := rest.end()))
                if rest[1] == "${":
                    in_template.append(True)
                    tokens.append(Token("mark", "{", at - 1, at))
                continue
        elif text == "/" and not (tokens and _ends_value(tokens[-1])):
            pattern = _PATTERN.match(source, start)
            if pattern:
                kind, text, at = "literal", pattern[0], pattern.end()
        tokens.append(Token(kind, text, start, at))
    return tokens


def statements_of(source: str, tokens: list[Token]) -> list[list[Token]]:
    """The top-level statements, with brackets folded and without their semicolons."""
    statements: list[list[Token]] = [[]]
    for token in _folded(tokens):
        current = statements[-1]
        if token.text == ";":
            statements.append([])
        elif current and _starts_anew(
            current, token, "\n" in source[current[-1].end : token.start]
        ):
            statements.append([token])
        else:
            current.append(token)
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
                yield Token("group", opener.text, opener.start, token.end)
        elif not depth:
            yield token


def _ends_value(token: Token) -> bool:
    if token.kind == "mark":
        return token.text in (")", "]", "}", "++", "--")
    return token.text not in _UNFINISHED


def _starts_anew(statement: list[Token], token: Token, on_new_line: bool) -> bool:
    last = statement[-1]
    if token.text in _BETWEEN:
        return False
    words = [t.text for t in statement[:5] if t.text not in ("export", "default", "async")] or [""]
    if last.text == "{" and words[0] in _ENDS_WITH_BLOCK and words[:2] != ["function", "("]:
        # A brace after a colon or the like is a return type, and the body is still to come.
        return len(statement) < 2 or statement[-2].text not in (":", "<", "|", "&", ",", "`")
    before = [t.text for t in statement[-3:-1]]
    if last.text == "(" and ((before[-1:] and before[-1] in _HEADED) or before == ["for", "await"]):
        return False
    ends = _ends_value(last) or last.text == "!" or (last.text == ">" and words[0] == "type")
    return on_new_line and ends and token.kind in ("word", "literal") and token.text != "`"
