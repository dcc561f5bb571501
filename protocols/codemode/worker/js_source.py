"""Turn what models really send into the body of an async function.

Nothing here adds or removes a line break, so errors keep their line numbers.
"""

import re
from collections import defaultdict
from itertools import pairwise

from .js_tokens import Token, statements_of, tokens_of

_DECLARATIONS = {"function", "const", "let", "var", "class", "interface", "type", "enum", "declare"}
_CONTROL = {"if", "else", "for", "while", "do", "switch", "try", "throw", "return", "import", "{"}
# As the last statement, these are there for their effect.
_EFFECTS = {"setTimeout", "setInterval", "delete", "with", "debugger"}
_ASSIGNMENT = re.compile(r"\+\+|--|(?:\*\*|\?\?|&&|\|\||[-+*%&|^])?=")
_FUNCTION = re.compile(r"(?:async )?(?:function |(?:< .*> )?\( (?::.*)?=> |[\w$]+ => )")
# JavaScript reads a statement that starts like this as a block, which nobody means.
_OBJECT = re.compile(r"""\{\s*(?:\.\.\.|[\w$]+\s*[:,}]|(["'])[^"'\n]*\1\s*:)""")
_MODULE_WORD = re.compile(r"\b(?:export|import|module)\b")


def as_function(body: str) -> str:
    """`__last` calls a function, and gives back any other value."""
    return f"(async function (__last) {{{body}\n}})"


def as_body(source: str) -> str:
    if source.startswith("#!"):
        source = f"//{source[2:]}"
    if _ends_in_return(source) and not _MODULE_WORD.search(source):
        return source
    tokens = tokens_of(source)
    edits: list[tuple[int, int, str]] = []
    statements: list[list[Token]] = []
    entry = None
    for statement in statements_of(source, tokens):
        words, start = [token.text for token in statement[:4]], statement[0].start
        if words[:2] in (["import", "type"], ["export", "{"]):
            edits.append((start, statement[-1].end, ""))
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
    if last and _is_expression(source, last) and not _defers_to(entry, last):
        edits.append((last[0].start, last[0].start, "return __last("))
        edits.append((last[-1].end, last[-1].end, ")"))
    elif entry := entry or _uncalled_function(statements, tokens):
        edits.append((len(source), len(source), f"\n;return __last({entry})"))
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + "\n" * source.count("\n", start, end) + source[end:]
    return source


def _ends_in_return(source: str) -> bool:
    """The common case, which needs no closer look."""
    last = source.rstrip().rpartition("\n")[2]
    return last.startswith("return ") and last.count("{") == last.count("}")


def _defers_to(entry: str | None, statement: list[Token]) -> bool:
    """A default export is the program, unless the last statement already calls it."""
    return entry is not None and all(token.text != entry for token in statement)


def _is_expression(source: str, statement: list[Token]) -> bool:
    words = [token.text for token in statement]
    if words == ["{"]:
        return bool(_OBJECT.match(source, statement[0].start))
    if _function_name(statement) or words[0] in _CONTROL | _EFFECTS or words[1:2] == [":"]:
        return False
    if words[0] in _DECLARATIONS - {"function"} and len(words) > 1 and words[1] != ".":
        return False
    head = words[: words.index("=>")] if "=>" in words else words
    return not any(_ASSIGNMENT.fullmatch(word) for word in head)


def _function_name(statement: list[Token]) -> str | None:
    """The name that a statement gives to a function, if that is what it does."""
    text = " ".join(token.text for token in statement[:40]) + " "
    if declared := re.match(r"(?:async )?function (?:\* )?([\w$]+) ", text):
        return declared[1]
    bound = re.match(r"(?:const|let|var) ([\w$]+) (?::.*? )?= ", text)
    return bound[1] if bound and _FUNCTION.match(text, bound.end()) else None


def _uncalled_function(statements: list[list[Token]], tokens: list[Token]) -> str | None:
    """The function that the program defines and expects to have called for it."""
    uses = defaultdict(list)
    for before, token in pairwise(tokens):
        if before.text != ".":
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
        or (statement[0].text in _DECLARATIONS and all(t.text != "await" for t in statement))
        for statement in statements
    )
    return unused[-1] if unused and only_declares else None
