"""Code as tokens, with one class for each of the few colours that the style sheet has."""

from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from pygments import token as kinds
from pygments.token import _TokenType

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# The first kind that holds a token decides.
_KINDS = {
    "t-added": [kinds.Generic.Inserted],
    "t-removed": [kinds.Generic.Deleted],
    "t-comment": [kinds.Comment, kinds.Generic.Prompt, kinds.Generic.Output],
    "t-constant": [kinds.Number, kinds.Keyword.Constant, kinds.Name.Constant, kinds.Name.Builtin],
    "t-keyword": [kinds.Keyword, kinds.Operator.Word],
    "t-string": [kinds.String],
    "t-function": [kinds.Name.Function, kinds.Name.Class, kinds.Name.Decorator],
    "t-key": [kinds.Name.Tag, kinds.Name.Attribute, kinds.Name.Variable, kinds.Generic.Heading],
}
CLASSES = frozenset({*_KINDS, "t-prompt", "t-output"})

_ALIASES = {
    "cjs": "js",
    "go-html-template": "html+jinja",
    "json5": "js",
    "jsonc": "json",
    "mdx": "md",
    "mjs": "js",
    "pyproject": "toml",
    "vue-html": "html",
    "yml": "yaml",
}
# Lexing is slow, and past this size nobody reads the colours.
LONGEST = 40_000


class Token(NamedTuple):
    name: str
    """Its class, if it has a colour."""
    text: str


def tokens_of(code: str, language: str) -> list[Token]:
    """Split code into tokens for highlighting, which together are the code unchanged."""
    lexer = _lexer(language) if language and len(code) <= LONGEST else None
    runs = groupby(lexer.get_tokens(code) if lexer else (), lambda token: _class_of(token[0]))
    tokens = [Token(name, "".join(text for _, text in run)) for name, run in runs]
    # Some lexers drop or add characters.
    is_whole = "".join(token.text for token in tokens) in (code, code + "\n")
    return tokens if is_whole else [Token("", code)]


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
def _class_of(token: _TokenType) -> str:
    lineage = set(token.split())
    return next((name for name, held in _KINDS.items() if lineage & set(held)), "")
