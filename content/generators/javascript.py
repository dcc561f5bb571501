"""Read the literals of a settings file in JavaScript or TypeScript, without running it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)"""
    r"""|("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|`(?:\\(?s:.)|[^`\\])*+`"""
    r"""|(?<=[(,=:])[ ]*+/(?![/*])(?:\\.|[^/\\\n]){1,200}+/|[\w$]+|\.\.\.|\S)"""
)
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_KEYWORDS = {"true": True, "false": False}
_MAX_DEPTH, _MOST_SPREAD = 100, 1000


class Computed(str):
    """Stands for a value that only running the code would give. Its text starts the expression."""


class Script:
    """The object literals of a file, as dictionaries of strings, lists and `Computed` values."""

    def __init__(self, source: str) -> None:
        self.objects: list[dict[str, Any]] = []
        """In the order in which they open."""
        self.named: dict[str, Any] = {}
        """The literal that each name holds or returns. One is the `default` export's."""
        self._declared = ""
        self._tokens = [token for token in _TOKEN.findall(source) if token]
        self._at = 0
        self._constants: dict[str, Any] = {}
        while self._peek():
            self._expression(0)
            self._at += 1

    def values(self, key: str) -> Iterator[Any]:
        """Yield the key's value in each object that has it."""
        return (found[key] for found in self.objects if key in found)

    def value(self, key: str, default: Any = None) -> Any:
        return next(self.values(key), default)

    def mentions(self, word: str) -> int:
        """Return how often the code has a word, outside its comments."""
        return sum(token.strip("\"'") == word for token in self._tokens)

    def _peek(self, ahead: int = 0) -> str:
        index = self._at + ahead
        return self._tokens[index] if index < len(self._tokens) else ""

    def _expression(self, depth: int) -> Any:
        """Read up to a comma or a closing bracket. Anything but a single literal is computed."""
        first, terms = self._peek(), []
        while self._peek() not in ("", ",", ";", "}", "]", ")"):
            if self._peek() == "const" and (length := self._declaration_length()):
                name = self._peek(1)
                self._at += length
                self.named[name] = self._constants[name] = self._term(depth)
            else:
                terms.append(self._noted_term(depth))
        is_cast = len(terms) > 1 and terms[1] in ("as", "satisfies")
        return terms[0] if len(terms) == 1 or is_cast else Computed(first)

    def _noted_term(self, depth: int) -> Any:
        """Read a term, and note it if it is what the last declared name returns."""
        if self._peek() in ("const", "function", "default"):
            self._declared = self._peek(self._peek() != "default")
        name, is_result = self._declared, self._at and self._peek(-1) in ("return", ">", "default")
        term = self._term(depth)
        if is_result and term and isinstance(term, list | dict):
            self.named.setdefault(name, term)
        return term

    def _declaration_length(self) -> int:
        """Return how many tokens `const name: Type =` has, or 0 if no literal follows it."""
        length = next((n + 1 for n in range(2, 12) if self._peek(n) == "="), 0)
        return length if length and self._peek(length) in ("[", "{") else 0

    def _term(self, depth: int) -> Any:
        token = self._peek()
        self._at += 1
        if token in _CLOSERS and depth < _MAX_DEPTH:
            return self._object(depth + 1) if token == "{" else self._items(token, depth + 1)
        if token[0] in "\"'`" and len(token) > 1 and "${" not in token:
            return re.sub(r"\\(.)", r"\1", token[1:-1])
        if self._peek() == "." and token in self._constants:
            self._forget(token)
        return _KEYWORDS.get(token, self._constants.get(token, Computed(token)))

    def _forget(self, name: str) -> None:
        """Mark a list as computed, since a method such as `push` may change it."""
        if isinstance(self._constants[name], list):
            self._constants[name].append(Computed(name))

    def _items(self, opener: str, depth: int) -> Any:
        items: list[Any] = []
        while self._peek() not in ("", _CLOSERS[opener]):
            is_spread = self._peek() == "..."
            self._at += is_spread
            item = self._expression(depth)
            items += item[:_MOST_SPREAD] if is_spread and isinstance(item, list) else [item]
            self._at += self._peek() != _CLOSERS[opener]
        self._at += 1
        return items if opener == "[" else Computed(opener)

    def _object(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        self.objects.append(found)
        while self._peek() not in ("", "}"):
            key, follower = self._peek().strip("\"'"), self._peek(1)
            self._at += 2 if follower == ":" else key == "..."
            value = self._expression(depth)
            if key == "..." and isinstance(value, dict):
                found.update(islice(value.items(), _MOST_SPREAD))
            elif follower in (":", ",", "}"):
                found[key] = value
            self._at += self._peek() != "}"
        self._at += 1
        return found


def strings(value: Any) -> tuple[list[str], bool]:
    """Return the strings in a list, and whether they are all that it holds."""
    items = value if isinstance(value, list) else [value]
    known = [item for item in items if type(item) is str]
    return known, len(known) == len(items)


def string(value: Any, default: str) -> str:
    return value if type(value) is str else default
