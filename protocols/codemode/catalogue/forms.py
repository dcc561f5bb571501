"""Reduce any JSON Schema to the few forms that a type can be written in.

Upstream tools bring schemas that nobody has checked. What cannot be understood allows anything.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

from fanlight.capabilities.schemas import Schema, resolve

# References can expand exponentially, or for ever.
_MOST_NODES = 1500
_MOST_LEVELS = 16
_SCALARS = ("string", "integer", "number", "boolean", "null")


@dataclass(frozen=True)
class Scalar:
    name: str
    """A JSON type, `any` or `never`."""


@dataclass(frozen=True)
class Constant:
    value: str | int | float | bool


@dataclass(frozen=True)
class Array:
    item: "Form"


@dataclass(frozen=True)
class Tuple:
    items: tuple["Form", ...]


@dataclass(frozen=True)
class Member:
    name: str
    form: "Form"
    required: bool
    description: str


@dataclass(frozen=True)
class Object:
    members: tuple[Member, ...]
    rest: "Form | None"
    """The form of other keys' values, if there may be any."""


@dataclass(frozen=True)
class Union:
    options: tuple["Form", ...]


Form: TypeAlias = Scalar | Constant | Array | Tuple | Object | Union
ANY, NEVER, NULL = Scalar("any"), Scalar("never"), Scalar("null")
OBJECT = Scalar("object")
"""An object whose members are not shown."""


def form_of(root: Schema, *, output: bool = False) -> Form:
    """Reduce a JSON Schema to a `Form`. In an output, a member with a default is always there."""
    return _Reader(root, output).read(root, ("#",), 0)


class _Reader:
    def __init__(self, root: Schema, output: bool) -> None:
        self._root, self._output = root, output
        self._nodes = 0

    def read(self, schema: Any, trail: tuple[str, ...], level: int) -> Form:
        self._nodes += len(trail) > 1  # What no reference leads to cannot multiply.
        if schema is False:
            return NEVER
        is_spent = self._nodes > _MOST_NODES and len(trail) > 1
        if not isinstance(schema, dict) or is_spent or level > _MOST_LEVELS:
            return ANY
        form = self._own(schema, trail, level + 1)
        reference = schema.get("$ref")
        if isinstance(reference, str) and reference not in trail:
            target = resolve(self._root, reference)
            # A tagged union requires its tag beside the reference.
            required = [*_part(target, "required", list), *_part(schema, "required", list)]
            target = target | {"required": required}
            form = _both(self.read(target, (*trail, reference), level + 1), form)
        for part in _part(schema, "allOf", list):
            form = _both(form, self.read(part, trail, level + 1))
        if branches := _part(schema, "anyOf", list) or _part(schema, "oneOf", list):
            form = _both(form, union([self.read(b, trail, level + 1) for b in branches]))
        return union([form, NULL]) if schema.get("nullable") is True else form

    def _own(self, schema: Schema, trail: tuple[str, ...], level: int) -> Form:
        values = [schema["const"]] if "const" in schema else _part(schema, "enum", list)
        if values:
            return union([_constant(value) for value in values])
        declared = schema.get("type")
        if declared is None:
            declared = "object" if "properties" in schema else "array" if "items" in schema else ""
        names = declared if isinstance(declared, list) and declared else [declared]
        return union([self._typed(name, schema, trail, level) for name in names[:8]])

    def _typed(self, name: object, schema: Schema, trail: tuple[str, ...], level: int) -> Form:
        if name == "object":
            return self._object(schema, trail, level)
        if name != "array":
            return Scalar(str(name)) if name in _SCALARS else ANY
        leading = _part(schema, "prefixItems", list) or _part(schema, "items", list)
        if not leading:
            return Array(self.read(schema.get("items"), trail, level))
        if schema.get("minItems") == schema.get("maxItems") == len(leading):
            return Tuple(tuple(self.read(item, trail, level) for item in leading))
        return Array(ANY)

    def _object(self, schema: Schema, trail: tuple[str, ...], level: int) -> Object:
        required = _part(schema, "required", list)
        members = []
        for name, child in _part(schema, "properties", dict).items():
            details = child if isinstance(child, dict) else {}
            if details.get("readOnly") is True and not (self._output or name in required):
                continue
            present = name in required or (self._output and "default" in details)
            description = " ".join(_part(details, "description", str).split())
            members.append(Member(str(name), self.read(child, trail, level), present, description))
        rest = schema.get("additionalProperties", not members)
        if "patternProperties" in schema:
            rest = True
        return Object(tuple(members), None if rest is False else self.read(rest, trail, level))


def _part(schema: Schema, keyword: str, kind: type) -> Any:
    value = schema.get(keyword)
    return value if isinstance(value, kind) else kind()


def _constant(value: object) -> Form:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return Constant(value)
    return NULL if value is None else ANY


def union(forms: list[Form]) -> Form:
    flat = [o for form in forms for o in (form.options if isinstance(form, Union) else [form])]
    options = tuple(option for option in dict.fromkeys(flat) if option != NEVER)
    if ANY in options:
        return ANY
    return Union(options) if len(options) > 1 else next(iter(options), NEVER)


def _both(first: Form, second: Form) -> Form:
    """Return a form for values that fit both. It may allow more than they do."""
    if ANY in (first, second):
        return second if first == ANY else first
    if isinstance(first, Object) and isinstance(second, Object):
        members = {member.name: member for member in first.members + second.members}
        return Object(tuple(members.values()), second.rest if first.rest else None)
    if isinstance(first, Object) and isinstance(second, Union) and len(second.options) <= 16:
        return union([_both(first, o) if isinstance(o, Object) else o for o in second.options])
    return second if isinstance(first, Scalar) else first
