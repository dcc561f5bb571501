"""A capability's input as the shapes from which the playground builds a form.

A shape lists the variants that a value may take. Shapes refer to each other by their place in
one table, so a recursive model is finite here, and the page unfolds only what is asked for.
"""

import json
from typing import Any, Literal, NotRequired, TypedDict

from pydantic_core import core_schema

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.definition.shapes import TypedInput
from fanlight.capabilities.schemas import Schema
from fanlight.capabilities.schemas.exact import Exact

from ..text import caption
from .alternatives import alternatives

_MOST_SHAPES = 5000
_DECIMAL = "x-fanlight-decimal"
_PLAIN = ("string", "integer", "number", "null")

Kind = Literal[
    "string", "integer", "number", "decimal", "null", "choice", "object", "map", "array", "any"
]


class Field(TypedDict):
    name: str
    shape: int
    required: bool


class Variant(TypedDict):
    kind: Kind
    label: str
    choices: NotRequired[list[str]]
    """Each as JSON."""
    fields: NotRequired[list[Field]]
    first: NotRequired[list[int]]
    """The shapes of a tuple's places."""
    each: NotRequired[int]
    """The shape of an array's other items, or of a map's values."""


class Shape(TypedDict):
    variants: list[Variant]
    description: str
    default: NotRequired[str]
    """As JSON."""


class _MarkingDecimals(Exact):
    """The published schema can call a `Decimal` a number, but only a string keeps its digits."""

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        return {"type": "string", _DECIMAL: True}


def shapes_of(capability: AnyCapability) -> list[Shape]:
    """Describe a capability's input for the playground's form. The first shape is the whole."""
    taken = capability.contract.input
    if isinstance(taken, TypedInput):
        return _Table(taken.record.schema_by(_MarkingDecimals)).shapes()
    return _Table(taken.schema).shapes()


class _Table:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._schemas: list[object] = [root]
        self._places: dict[str, int] = {}

    def shapes(self) -> list[Shape]:
        # Each shape adds the schemas inside it to the list, which this loop then reaches.
        return [self._shape(schema) for schema in self._schemas]

    def _place(self, schema: object) -> int:
        if len(self._schemas) >= _MOST_SHAPES:
            schema = {}
        place = self._places.setdefault(_json(schema), len(self._schemas))
        if place == len(self._schemas):
            self._schemas.append(schema)
        return place

    def _shape(self, schema: object) -> Shape:
        options = alternatives(schema, self._root) or [{}]
        objects = [option for option in options if option.get("properties")]
        variants: list[Variant] = []
        for option in options:
            if (variant := self._variant(option, objects)) not in variants:
                variants.append(variant)
        # A word that only one of several alternatives has is not about the whole value.
        stated = [option for option in options if option.get("type") != "null"] or options
        shared = {k: v for k, v in stated[0].items() if all(o.get(k) == v for o in stated)}
        shape = Shape(
            variants=_with_one_choice(variants),
            description=caption(str(shared.get("description", "")), 1000),
        )
        if "default" in shared:
            shape["default"] = _json(shared["default"])
        return shape

    def _variant(self, option: Schema, objects: list[Schema]) -> Variant:
        kind = option.get("type")
        values = option.get("enum") or ([True, False] if kind == "boolean" else [])
        if values and kind != "null":
            label = "boolean" if kind == "boolean" else "choice"
            return Variant(kind="choice", label=label, choices=[_json(v) for v in values])
        if _DECIMAL in option:
            return Variant(kind="decimal", label="decimal")
        if kind in _PLAIN:
            form = f" ({caption(str(option['format']), 30)})" if "format" in option else ""
            return Variant(kind=kind, label=kind + form)
        if kind == "array" or (kind is None and "items" in option):
            first = [self._place(item) for item in option.get("prefixItems", ())]
            each = self._place(option.get("items", {}))
            return Variant(kind="array", label="array", first=first, each=each)
        if kind not in ("object", None) or not (kind or "properties" in option):
            return Variant(kind="any", label="JSON")
        if option.get("properties") or option.get("additionalProperties") is False:
            return self._object(option, objects)
        # A dict whose keys have a pattern lists its values there.
        patterned: object = next(iter(option.get("patternProperties", {}).values()), {})
        each = self._place(option.get("additionalProperties") or patterned)
        return Variant(kind="map", label="object", each=each)

    def _object(self, option: Schema, objects: list[Schema]) -> Variant:
        """Describe one object of a union, with a label that tells it from the other `objects`."""
        required, label = option.get("required", []), "object"
        properties = option.get("properties", {})
        properties = properties | {name: {} for name in required if name not in properties}
        if others := [other for other in objects if other is not option]:
            tags = self._tags(properties)
            required = [*required, *tags]
            label = _label(option, others, list(tags.values()))
        fields = [
            Field(name=name, shape=self._place(child), required=name in required)
            for name, child in properties.items()
            if child is not False
        ]
        return Variant(kind="object", label=label, fields=fields)

    def _tags(self, properties: Schema) -> dict[str, str]:
        """Return the fields that can hold only one string."""
        tags = {}
        for name, child in properties.items():
            match alternatives(child, self._root):
                case [{"enum": [str(tag)]}]:
                    tags[name] = tag
        return tags


def _label(option: Schema, others: list[Schema], tags: list[str]) -> str:
    if (title := option.get("title")) and all(other.get("title") != title for other in others):
        return caption(str(title), 60)
    for keyword in ("required", "properties"):
        own = [
            n for n in option.get(keyword, ()) if any(n not in o.get(keyword, ()) for o in others)
        ]
        if tags or own:
            return caption(", ".join(tags) or f"with {', '.join(own)}", 60)
    return "object"


def _with_one_choice(variants: list[Variant]) -> list[Variant]:
    """Merge all listed values into one menu, and null with them if there is nothing else."""
    choices = [variant for variant in variants if variant["kind"] == "choice"]
    if not choices:
        return variants
    others = [variant for variant in variants if variant["kind"] != "choice"]
    values = [value for choice in choices for value in choice["choices"]]
    if [variant["kind"] for variant in others] == ["null"]:
        values, others = [*values, "null"], []
    label = choices[0]["label"] if len(choices) == 1 else "choice"
    return [Variant(kind="choice", label=label, choices=list(dict.fromkeys(values))), *others]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
