"""Walk and summarise a JSON Schema."""

from collections.abc import Callable
from typing import Any, TypeAlias

from pydantic.json_schema import GenerateJsonSchema

Schema: TypeAlias = dict[str, Any]

_NAMED = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_SINGLE = {"items", "additionalProperties", "propertyNames", "contains", "not"}
_SINGLE |= {"if", "then", "else"}


class Untitled(GenerateJsonSchema):
    """Leaves out field titles, which repeat the field's name and cost a model tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def map_children(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Copy a schema with `change` applied to each schema directly inside it."""

    def visit(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _NAMED and isinstance(value, dict):
            copy[keyword] = {name: visit(child) for name, child in value.items()}
        elif keyword in _LISTED and isinstance(value, list):
            copy[keyword] = [visit(child) for child in value]
        elif keyword in _SINGLE:
            copy[keyword] = visit(value)
    return copy


def types_of(schema: Schema) -> set[str]:
    """Return the JSON types that an inlined schema allows. Empty means any."""
    declared = schema.get("type")
    if declared:
        return {declared} if isinstance(declared, str) else set(declared)
    branches = schema.get("anyOf") or schema.get("oneOf") or []
    allowed = [types_of(branch) if isinstance(branch, dict) else set() for branch in branches]
    return set().union(*allowed) if all(allowed) else set()


def outline(schema: Schema) -> dict[str, str]:
    """Return the types of an object's properties, by their names. An optional one ends in `?`."""
    required, found = schema.get("required", ()), {}
    for name, field in schema.get("properties", {}).items():
        types = sorted(types_of(field)) if isinstance(field, dict) else []
        found[name if name in required else f"{name}?"] = " | ".join(types) or "any"
    return found
