"""Turn what models really send into the body of an async function.

Nothing here adds or removes a line break, so errors keep their line numbers.
"""

import re
from collections import defaultdict
from itertools import takewhile

from ..wire import Fault
from .engine import ProgramError
from .js_tokens import Token, statements_of, tokens_of

_KEYWORD_DECLARATIONS = {"const", "let", "var", "class"}
_DECLARATIONS = _KEYWORD_DECLARATIONS | {"interface", "type", "enum", "declare", "abstract"}
_CONTROL = {
    *("if", "else", "for", "while", "do", "switch", "try", "catch", "finally"),
    *("throw", "return", "import", "{"),
}
# As the last statement, these are there for their effect.
_EFFECTS = {"setTimeout", "setInterval", "delete", "with", "debugger"}
_ASSIGNMENT = re.compile(r"(?:\*\*|\?\?|&&|\|\||<<|>>>?|[-+*/%&|^])?=")
_TARGET = r"(?:[\w$]+|\() (?:\. [\w$#]+ |[(\[!] )*+"
_STEP = re.compile(rf"(?:\+\+|--) {_TARGET}|{_TARGET}(?:\+\+|--) ")
_FUNCTION = re.compile(r"(?:async )?(?:function |(?:< .*> )?\( (?::.*)?=> |[\w$]+ => )")
# JavaScript reads a statement that starts like this as a block, which nobody means.
_OBJECT = re.compile(r'\{ (?:\.\.\. |[\w$]+ [:,}] |" : )')
_LONG_INTEGER = re.compile(r"[1-9][0-9_]{15,}|0[xX][0-9a-fA-F_]{14,}|0[oObB][0-7_]{18,}")
_NEEDS_A_LOOK = re.compile(rf"(?<![\w.])(?:(?:export|import|module)\b|{_LONG_INTEGER.pattern})")
# With no string, comment or pattern in it, the line cannot be part of one, nor hide a brace.
_PLAIN_RETURN = re.compile(r"""return [^;'"`/\r\u2028\u2029]*;?""")


def as_function(body: str) -> str:
    """Wrap a program as an async function, whose `__last` calls a final value if it is one."""
    return f"(async function (__last) {{{body}\n}})"


def as_body(source: str) -> str:
    if source.startswith("#!"):
        source = f"//{source[2:]}"
    if _ends_in_return(source) and not _NEEDS_A_LOOK.search(source):
        return source
    tokens = tokens_of(source)
    _check_integers(source, tokens)
    edits: list[tuple[int, int, str]] = []
    statements: list[list[Token]] = []
    entry = None
    for statement in statements_of(tokens):
        words, start = [token.text for token in statement[:4]], statement[0].start
        if words[:2] in (["import", "type"], ["export", "{"]):
            edits.append((start, statement[-1].end, ";"))
        elif words[:2] == ["export", "default"] or words == ["module", ".", "exports", "="]:
            rest = statement[2 if words[0] == "export" else 4 :]
            name = _function_name(rest)
            edits.append((start, rest[0].start if rest else start, "" if name else "var __main = "))
            entry = name or "__main"
        elif words[0] == "export" and len(statement) > 1:
            edits.append((start, statement[1].start, ""))
            statements.append(statement[1:])
        else:
            statements.append(statement)

    last = statements[-1] if statements else None
    if last and _is_expression(last, tokens) and not _defers_to(entry, last):
        edits.append((last[0].start, last[0].start, "return __last(("))
        edits.append((last[-1].end, last[-1].end, "))"))
    elif entry := entry or _uncalled_function(statements, tokens):
        edits.append((len(source), len(source), f"\n;return __last({entry})"))
    pieces: list[str] = []
    at = 0
    for start, end, text in sorted(edits):
        pieces += source[at:start], text, "\n" * source.count("\n", start, end)
        at = end
    return "".join(pieces) + source[at:]


def _ends_in_return(source: str) -> bool:
    """Return whether a program's last line is a plain `return`, and so needs no closer look."""
    last = source.rstrip().rpartition("\n")[2]
    return bool(_PLAIN_RETURN.fullmatch(last)) and last.count("{") == last.count("}")


def _check_integers(source: str, tokens: list[Token]) -> None:
    """Refuse an integer that the engine would round, or that could never equal a BigInt."""
    for at, token in enumerate(tokens):
        if _LONG_INTEGER.fullmatch(token.text):
            beside = {other.text for other in tokens[max(at - 1, 0) : at + 2]}
            if not _fits_number(token.text, is_compared=bool(beside & {"===", "!==", "case"})):
                digits = token.text[:100]
                message = (
                    f"{digits} is beyond 2^53, where a Number is not exact. "
                    f"Write {digits}n for a BigInt, or use an exponent for a float."
                )
                line = source.count("\n", 0, token.start) + 1
                raise ProgramError(Fault("ParseError", message, line))


def _fits_number(literal: str, *, is_compared: bool) -> bool:
    """Return whether an integer literal can stay a number. A round one is no id, so it can."""
    try:
        value = int(literal, 0)
        is_round = value == 2**53 or len(str(value).rstrip("0")) <= 15
    except ValueError:  # Thousands of digits, or a misplaced separator.
        return False
    if value < 2**53:
        return True
    return is_round and not is_compared and (value >= 10**21 or float(value) == value)


def _defers_to(entry: str | None, statement: list[Token]) -> bool:
    """Return whether the default export is still to be called, after this last statement."""
    return entry is not None and all(token.text != entry for token in statement)


def _is_expression(statement: list[Token], tokens: list[Token]) -> bool:
    words = [token.text for token in statement]
    if words == ["{"]:
        inside = [token for token in tokens if token.start >= statement[0].start]
        return bool(_OBJECT.match(_outline(inside[:3])))
    if _function_name(statement) or words[0] in _CONTROL | _EFFECTS or words[1:2] == [":"]:
        return False
    return not (_is_declaration(statement) or _is_assignment(statement))


def _is_declaration(statement: list[Token]) -> bool:
    """Return whether a statement declares something. TypeScript's words can be variables too."""
    first, *rest = statement[:2]
    is_named = any(t.kind == "word" and t.text not in ("in", "instanceof", "as") for t in rest)
    return first.text in (_DECLARATIONS if is_named else _KEYWORD_DECLARATIONS)


def _is_assignment(expression: list[Token]) -> bool:
    """Return whether an expression is an assignment. In a sequence, the last part decides."""
    commas = [at for at, token in enumerate(expression) if token.text == ","]
    part = expression[commas[-1] + 1 :] if commas else expression
    head = takewhile(lambda token: token.text not in ("=>", "?"), part)
    return any(_ASSIGNMENT.fullmatch(t.text) for t in head) or bool(_STEP.fullmatch(_outline(part)))


def _outline(tokens: list[Token]) -> str:
    """Return the tokens as text to match, in which every literal is a quotation mark."""
    return "".join('" ' if token.kind == "literal" else f"{token.text} " for token in tokens)


def _function_name(statement: list[Token]) -> str | None:
    """Return the name that a statement gives to a function, if that is what it does."""
    text = _outline(statement[:40])
    if declared := re.match(r"(?:async )?function (?:\* )?([\w$]+) ", text):
        return declared[1]
    bound = re.match(r"(?:const|let|var) ([\w$]+) (?::.*? )?= ", text)
    return bound[1] if bound and _FUNCTION.match(text, bound.end()) else None


def _uncalled_function(statements: list[list[Token]], tokens: list[Token]) -> str | None:
    """Return the function that the program defines and expects to have called for it."""
    uses = defaultdict(list)
    for at, token in enumerate(tokens):
        if not at or tokens[at - 1].text not in (".", "?."):
            uses[token.text].append(token.start)
    unused = [
        name
        for statement in statements
        if (name := _function_name(statement))
        and all(statement[0].start <= at < statement[-1].end for at in uses[name])
    ]
    if "main" in unused:
        return "main"
    only_declares = all(
        _function_name(statement)
        or (_is_declaration(statement) and all(t.text != "await" for t in statement))
        for statement in statements
    )
    return unused[-1] if unused and only_declares else None
