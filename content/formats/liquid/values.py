"""Liquid's values: what is known of them, and how they read as text, numbers and lists."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

INCOMPLETE = "\ufdd1"
"""Ends captured text that lacks a part. It can be shown, but it decides no condition."""


class Unknown(Exception):
    """Only Jekyll, or one of its plugins, could give a value."""


class Settings(ChainMap[Any, Any]):
    """A table in which a missing key is not known, since a plugin or a default may give it."""

    def __getitem__(self, key: object) -> object:
        value = super().__getitem__(key)
        return Settings(value) if isinstance(value, dict) else value

    def __missing__(self, key: object) -> object:
        raise Unknown


def member(value: Any, key: Any) -> Any:
    """Return `value.key`. A function stands for a folder of data files."""
    if callable(value):
        return value(text(key))
    if isinstance(value, Settings) or (isinstance(value, dict) and key in value):
        return value[key]
    if key == "size" and isinstance(value, str | list | dict):
        return len(value)
    index = {"first": 0, "last": -1}.get(key, key)
    is_item = isinstance(value, list) and isinstance(index, int)
    return value[index] if is_item and -len(value) <= index < len(value) else None


def is_truthy(value: object) -> bool:
    return value is not None and value is not False


def text(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(text, value))
    if isinstance(value, Mapping) or callable(value):
        raise Unknown
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def items(value: object) -> list[Any]:
    if isinstance(value, Mapping):
        return [[key, value[key]] for key in value]
    if callable(value):
        raise Unknown
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def number(value: object) -> int | float:
    written = text(value) or "0"
    if len(written) > 30:
        raise Unknown
    return float(written) if "." in written else int(written)
