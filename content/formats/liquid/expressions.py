"""Evaluate Liquid's expressions and conditions, within a budget of work."""

import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..reading import Malformed
from .filters import FILTERS, growth
from .values import INCOMPLETE, Unknown, is_truthy, items, member, number, text

TERM = (
    r""""[^"]*+"|'[^']*+'|\([^()]*+\)"""
    r"|[\w-]++\??(?:\.[\w-]++\??|\[[^\[\]]*+\])*+"
)
_TOKEN = re.compile(rf"{TERM}|[=!<>]=|<>|\S")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_KEY = re.compile(r"\[([^\[\]]*+)\]|([\w?-]++)")
_EMPTY = ("empty", "blank")
_WORDS = {"true": True, "false": False, "nil": None, "null": None}
_ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
MAX_STEPS = 3_000_000
_CHARS_IN_STEP = 16


class Scope:
    """The variables of one page. Its methods raise `Unknown` for what they cannot evaluate."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.assigned: dict[str, Any] = {}
        """A variable whose value is not known holds the class `Unknown`."""
        self._names = ChainMap(self.assigned, variables)
        self._steps = 0

    def spend(self, steps: int, chars: int = 0) -> None:
        self._steps += steps + chars // _CHARS_IN_STEP
        if self._steps > MAX_STEPS:
            raise Malformed(f"its Liquid passes the limit of {MAX_STEPS:,} steps")

    @contextmanager
    def within(self, variables: dict[str, Any]) -> Iterator[None]:
        self._names.maps.insert(0, variables)
        try:
            yield
        finally:
            del self._names.maps[0]

    def value(self, markup: str) -> Any:
        """Evaluate a term with any filters, such as `page.title | upcase`."""
        with _as_unknown():
            ([first], _), *filters = _split(markup, "|")
            value = self._term(first)
            for (name, *rest), _ in filters:
                arguments = [self._term(word) for word in rest[1:] if word != ","]
                value = self._filtered(name, *self._paid([value, *arguments]))
            return value

    def text(self, markup: str) -> str:
        return text(self._paid(self.value(markup))).replace("\0", "")

    def holds(self, markup: str) -> bool:
        """Evaluate a condition. Liquid groups `and` and `or` from the right."""
        with _as_unknown():
            for clause, joint in _split(markup, "and", "or"):
                if (result := self._compares(clause)) == (joint == "or"):
                    break
            return result

    def _compares(self, clause: list[str]) -> bool:
        if len(clause) == 1:
            return is_truthy(self._term(clause[0]))
        first, sign, second = clause
        left = self._paid(self._term(first))
        right = None if second in _EMPTY else self._paid(self._term(second))
        if any(isinstance(side, str) and INCOMPLETE in side for side in (left, right)):
            raise Unknown
        if sign == "contains":
            return text(right) in left if isinstance(left, str) else right in (left or ())
        if sign in _ORDERS:
            return left is not None and right is not None and _ORDERS[sign](left, right)
        if second in _EMPTY:
            is_blank = not is_truthy(left) or (isinstance(left, str) and left.isspace())
            is_equal = left in ("", [], {}) or (second == "blank" and is_blank)
        else:
            is_equal = left == right and isinstance(left, bool) == isinstance(right, bool)
        return is_equal == {"==": True, "!=": False, "<>": False}[sign]

    def _term(self, word: str) -> Any:
        if word[0] in "\"'" and word[1:]:
            return word[1:-1]
        if word[0] == "(":
            first, last = (int(number(self.value(end))) for end in word[1:-1].split(".."))
            self.spend(max(0, last - first))
            return list(range(first, last + 1))
        if _NUMBER.fullmatch(word):
            return number(word)
        if word in _WORDS:
            return _WORDS[word]
        name, *keys = (key or self.value(inner) for inner, key in _KEY.findall(word))
        if (value := self._names[name]) is Unknown:
            raise Unknown
        for key in keys:
            if (value := member(value, key)) is Unknown:
                raise Unknown
        return value

    def _filtered(self, name: str, value: Any, *arguments: Any) -> Any:
        if name == "where_exp":
            return list(filter(self._test(*arguments), items(value)))
        if name == "absolute_url":
            path = text(FILTERS["relative_url"](value))
            return path if "://" in path else self.text("site.url | append: site.baseurl") + path
        self.spend(0, growth(name, value, list(arguments)))
        result = FILTERS[name](value, *arguments)
        if isinstance(value, str) and INCOMPLETE in value and INCOMPLETE not in str(result):
            raise Unknown
        return result

    def _test(self, name: str, condition: str) -> Callable[[object], bool]:
        def test(item: object) -> bool:
            self.spend(20 + len(condition))
            with self.within({name: item}):
                return self.holds(condition)

        return test

    def _paid(self, value: Any) -> Any:
        """Pay for all of a value. By YAML's aliases, it can be far larger than its file."""
        waiting = [value]
        while waiting:
            part = waiting.pop()
            if part is Unknown:
                raise Unknown
            self.spend(1, len(part) if isinstance(part, str) else 0)
            if isinstance(part, Mapping):
                waiting += [*part, *part.values()]
            elif isinstance(part, list):
                waiting += part
        return value


def _split(markup: str, *joints: str) -> list[tuple[list[str], str]]:
    """Return the runs of words between the joints, each with the joint that follows it."""
    runs: list[tuple[list[str], str]] = []
    words: list[str] = []
    for word in _TOKEN.findall(markup):
        if word in joints:
            runs.append((words, word))
            words = []
        else:
            words.append(word)
    return [*runs, (words, "")]


@contextmanager
def _as_unknown() -> Iterator[None]:
    """Take a name, a filter or syntax that is not known, or a wrong argument, as `Unknown`."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError):
        raise Unknown from None
