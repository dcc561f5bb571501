"""Keep the integers in a tool's input exact, whatever the program's language made of them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fanlight.capabilities import InvalidInput

from .forms import ANY, Array, Form, Object, Scalar, Tuple, Union

_LONG_DIGITS = re.compile(r"-?[1-9][0-9]{15,999}")


@dataclass(frozen=True)
class Place:
    """A part of an input that takes an integer, or has a part that does."""

    types: set[str]
    parts: "dict[object, Place | None]"
    other_parts: "Place | None"

    def needs_integer_for(self, json_type: str) -> bool:
        return "integer" in self.types and json_type not in self.types


def integer_places(forms: Iterable[Form]) -> Place | None:
    """Return the places in a value of any of these forms that take integers, if there are any."""
    options = [o for form in forms for o in (form.options if isinstance(form, Union) else [form])]
    if not options or ANY in options:
        return None
    types: set[str] = set()
    named: dict[object, list[Form]] = defaultdict(list)
    others: list[Form] = []
    for option in options:
        match option:
            case Scalar(name):
                types.add(name)
            case Array(item):
                others.append(item)
            case Tuple(items):
                for position, item in enumerate(items):
                    named[position].append(item)
            case Object(members, rest):
                others += [rest] if rest else []
                for member in members:
                    named[member.name].append(member.form)
    parts = {key: integer_places(inner) for key, inner in named.items()}
    place = Place(types, parts, integer_places(others))
    return place if "integer" in types or place.other_parts or any(parts.values()) else None


def make_exact(data: Any, place: Place, path: tuple[object, ...] = ()) -> None:
    """Turn a large BigInt's digits into an integer where only one fits, and refuse a large float.

    Validation would take that float for the integer nearest to it, which may be another id.
    """
    if not isinstance(data, dict | list):
        return
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        kind = type(value)
        if kind is int or (inner := place.parts.get(key, place.other_parts)) is None:
            continue
        if kind is str:
            if _LONG_DIGITS.fullmatch(value) and inner.needs_integer_for("string"):
                data[key] = int(value)
        elif isinstance(value, float):
            if abs(value) >= 2**53 and inner.needs_integer_for("number"):
                reason = (
                    f"{value!r} is a float beyond 2^53, so it may have been rounded. "
                    "Keep such an integer as a BigInt in JavaScript, or as an int in Python"
                )
                raise InvalidInput.of([(".".join(map(str, (*path, key))), reason)])
        elif value:
            make_exact(value, inner, (*path, key))
