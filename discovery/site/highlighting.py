"""Code as HTML, with one class for each of the few colours that the style sheet has."""

from functools import lru_cache
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

from pygments.token import Token, _TokenType

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# The first kind that holds a token decides.
_KINDS = {
    "t-prompt": [Token.Generic.Prompt],
    "t-output": [Token.Generic.Output],
    "t-added": [Token.Generic.Inserted],
    "t-removed": [Token.Generic.Deleted],
    "t-comment": [Token.Comment],
    "t-constant": [Token.Number, Token.Keyword.Constant, Token.Name.Constant, Token.Name.Builtin],
    "t-keyword": [Token.Keyword, Token.Operator.Word],
    "t-string": [Token.String],
    "t-function": [Token.Name.Function, Token.Name.Class, Token.Name.Decorator],
    "t-key": [Token.Name.Tag, Token.Name.Attribute, Token.Name.Variable, Token.Generic.Heading],
}
CLASSES = frozenset(_KINDS)

_ALIASES = {
    "cjs": "js",
    "go-html-template": "html+jinja",
    "json5": "js",
    "jsonc": "json",
    "mdx": "md",
    "mjs": "js",
    "yml": "yaml",
}
# Lexing is slow, and past this size nobody reads the colours.
_LONGEST = 40_000


def highlight(code: str, language: str | None) -> str:
    if language in ("sh", "shell", "bash", "zsh") and code.startswith("$ "):
        language = "console"
    lexer = _lexer(language.lower()) if language and len(code) <= _LONGEST else None
    if lexer is None:
        return escape(code, quote=False)
    spans = []
    for name, tokens in groupby(lexer.get_tokens(code), lambda token: _class_of(token[0])):
        text = escape("".join(value for _, value in tokens), quote=False)
        spans.append(f'<span class="{name}">{text}</span>' if name else text)
    return "".join(spans)


@lru_cache(256)
def _lexer(language: str) -> "Lexer | None":
    # Imported at the first block of code, so that it costs a starting gateway nothing.
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(_ALIASES.get(language, language), stripnl=False)
    except ClassNotFound:
        return None


@lru_cache(512)
def _class_of(token: _TokenType) -> str | None:
    lineage = set(token.split())
    return next((name for name, kinds in _KINDS.items() if lineage & set(kinds)), None)
