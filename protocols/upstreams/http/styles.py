"""Write a value in one of OpenAPI's styles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..connection import as_text

Escape: TypeAlias = Callable[[str], str]

SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
STYLES = ("simple", "label", "matrix", "form", "deepObject", *SEPARATORS)


class Ambiguous(ValueError):
    """An item holds its list's separator, so the upstream would read it as two."""


@dataclass(frozen=True)
class Style:
    """How a list or an object becomes text."""

    name: str = "form"
    explode: bool = True
    objects_as_json: bool = False

    def pairs(self, name: str, value: Any, escape: Escape) -> list[tuple[str, str]]:
        """Write a value as the names and values of a query, a cookie or a form."""
        value = self._prepared(value)
        if value is None:
            return []
        if self.name == "deepObject":
            found = list(_bracketed(name, value))
        elif self.explode:
            members = value.items() if isinstance(value, dict) else [(name, value)]
            found = [(key, item) for key, member in members for item in _items(member)]
        else:
            return [(escape(name), self._joined(value, escape))]
        return [(escape(key), escape(as_text(item))) for key, item in found]

    def text(self, name: str, value: Any, escape: Escape) -> str:
        """Write a value as the text of a path segment or a header."""
        value = self._prepared(value)
        if self.name == "matrix":
            pairs = self.pairs(name, value, escape) or [(escape(name), "")]
            return "".join(f";{key}={text}" if text else f";{key}" for key, text in pairs)
        prefix = "." if self.name == "label" else ""
        if not self.explode:
            return prefix + self._joined(value, escape)
        pairs = self.pairs(name, value, escape)
        words = (f"{key}={text}" if isinstance(value, dict) else text for key, text in pairs)
        return prefix + (prefix or ",").join(words)

    def _prepared(self, value: Any) -> Any:
        return as_text(value) if self.objects_as_json and isinstance(value, dict) else value

    def _joined(self, value: Any, escape: Escape) -> str:
        if isinstance(value, dict):
            value = [word for pair in value.items() if pair[1] is not None for word in pair]
        separator = SEPARATORS.get(self.name, ",")
        # A comma stays bare, which tells it from an item's own. The others cannot.
        joint = separator if separator == "," else escape(separator)
        words = [escape(as_text(item)) for item in _items(value)]
        if isinstance(value, list) and any(joint in word for word in words):
            raise Ambiguous(f"An item cannot hold {separator!r}, which parts the items")
        return joint.join(words)


PLAIN = Style(objects_as_json=True)
"""UTCP's way, and that of a form's field which names no style."""


def _items(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Flatten a nested value into names such as `a[b][0]`, as Stripe, PHP and `qs` read them."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", item)
    elif value is not None:
        yield name, value
