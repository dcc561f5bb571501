"""The filters of Liquid and Jekyll that docs use. Any other gives a value that is not known."""

import html
import json
import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import quote_plus

import pyromark

from .values import is_truthy, items, member, number, text


def _of_texts(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *values: function(*map(text, values))


def _of_numbers(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *values: function(*map(number, values))


def _date(value: str, form: str) -> str:
    return datetime.fromisoformat(value.replace(" +", "+").replace(" -", "-")).strftime(form)


def _sort(value: object, key: object = None, fold: Callable[[Any], Any] = lambda v: v) -> object:
    def order(item: object) -> tuple[bool, Any]:
        found = item if key is None else member(item, key)
        return found is not None, fold(found)

    return sorted(items(value), key=order)


def _where(value: object, key: object, wanted: object) -> object:
    def fits(item: object) -> bool:
        return text(wanted) in map(text, items(member(item, key)) or [None])

    return list(filter(fits, value.values() if isinstance(value, dict) else items(value)))


def _group_by(value: object, key: object) -> object:
    groups: dict[str, list[object]] = {}
    for item in items(value):
        groups.setdefault(text(member(item, key)), []).append(item)
    return [{"name": name, "items": group, "size": len(group)} for name, group in groups.items()]


def _truncate(value: object, most: int = 50, end: str = "...") -> str:
    whole = text(value)
    return whole if len(whole) <= most else whole[: max(0, most - len(end))] + end


_TEXT_FILTERS: dict[str, Callable[..., object]] = {
    "append": operator.add,
    "prepend": lambda value, start: start + value,
    "capitalize": str.capitalize,
    "downcase": str.lower,
    "upcase": str.upper,
    "strip": str.strip,
    "lstrip": str.lstrip,
    "rstrip": str.rstrip,
    "strip_newlines": lambda value: value.replace("\n", ""),
    "strip_html": lambda value: re.sub(r"<[^<>]*+>", "", value),
    "newline_to_br": lambda value: value.replace("\n", "<br />\n"),
    "normalize_whitespace": lambda value: " ".join(value.split()),
    "remove": lambda value, old: value.replace(old, ""),
    "remove_first": lambda value, old: value.replace(old, "", 1),
    "replace": lambda value, old, new="": value.replace(old, new),
    "replace_first": lambda value, old, new="": value.replace(old, new, 1),
    "split": lambda value, gap: value.split(None if gap == " " else gap) if value else [],
    "escape": html.escape,
    "xml_escape": html.escape,
    "url_encode": quote_plus,
    "slugify": lambda value: re.sub(r"[\W_]+", "-", value).strip("-").lower(),
    "smartify": str,
    "markdownify": lambda value: pyromark.html(value).strip(),
    # The docs are served at the root, whatever the site's own base is.
    "relative_url": lambda path: path if path.startswith("/") or "://" in path else f"/{path}",
    "date": _date,
    "date_to_string": lambda value: _date(value, "%d %b %Y"),
    "date_to_long_string": lambda value: _date(value, "%d %B %Y"),
}
_NUMBER_FILTERS: dict[str, Callable[..., object]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "modulo": operator.mod,
    "divided_by": lambda a, b: a // b if isinstance(a + b, int) else a / b,
}
FILTERS: dict[str, Callable[..., object]] = {
    **{name: _of_texts(function) for name, function in _TEXT_FILTERS.items()},
    **{name: _of_numbers(function) for name, function in _NUMBER_FILTERS.items()},
    "default": lambda value, other: value if is_truthy(value) and value not in ("", []) else other,
    "size": lambda value: member(value, "size") or 0,
    "first": lambda value: member(value, "first"),
    "last": lambda value: member(value, "last"),
    "join": lambda value, gap=" ": text(gap).join(map(text, items(value))),
    "map": lambda value, key: [member(item, key) for item in items(value)],
    "concat": lambda value, more: items(value) + items(more),
    "push": lambda value, item: [*items(value), item],
    "compact": lambda value: [item for item in items(value) if item is not None],
    "reverse": lambda value: items(value)[::-1],
    "uniq": lambda value: list(dict.fromkeys(items(value))),
    "sort": _sort,
    "sort_natural": lambda value, key=None: _sort(value, key, lambda v: text(v).casefold()),
    "where": _where,
    "group_by": _group_by,
    "truncate": _truncate,
    "jsonify": lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":")),
}


def growth(name: str, value: object, arguments: list[object]) -> int:
    """Return how many characters a filter may add by repeating an argument."""
    if name == "replace" and arguments:
        return text(value).count(text(arguments[0])) * len(text(arguments[1:]))
    return len(items(value)) * len(text(arguments)) if name in ("join", "where") else 0
