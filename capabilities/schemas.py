"""JSON Schema: generate it plainly, walk it, and remove its references."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from pydantic.json_schema import GenerateJsonSchema

Schema: TypeAlias = dict[str, Any]

_NAMED = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_SINGLE = {"items", "additionalProperties", "propertyNames", "contains", "not"}
_SINGLE |= {"if", "then", "else"}

# Densely linked definitions expand exponentially, so those are followed less deeply.
_MOST_EXPANSIONS = 500
_DEPTHS = (16, 8, 4, 2)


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


def resolve(root: Schema, reference: str) -> Schema:
    """Follow a local `$ref`. One that leads nowhere allows anything."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    target: Any = root
    for step in reference.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else {}


def inline(root: Schema) -> Schema:
    """Copy a schema without `$ref`. Where a type holds itself, only its outer type is kept."""
    for depth in _DEPTHS:
        with suppress(OverflowError):
            return _expand(root, depth, _MOST_EXPANSIONS)
    return _expand(root, 1, math.inf)


def _expand(root: Schema, depth: int, budget: float) -> Schema:
    def visit(schema: Schema, trail: tuple[str, ...]) -> Schema:
        nonlocal budget
        # A discriminator's mapping points into `$defs`; the branches' `const` says the same.
        dropped = ("$ref", "$defs", "definitions", "discriminator")
        own = {keyword: value for keyword, value in schema.items() if keyword not in dropped}
        own = map_children(own, lambda child: visit(child, trail))
        reference = schema.get("$ref")
        if not isinstance(reference, str):
            return own
        target = resolve(root, reference)
        if reference in trail or len(trail) > depth:
            return {key: target[key] for key in ("type", "title") if key in target} | own
        if (budget := budget - 1) < 0:
            raise OverflowError
        return visit(target, (*trail, reference)) | own

    return visit(root, ("#",))


def types_of(schema: Schema) -> set[str]:
    """The JSON types that an inlined schema allows. Empty means any."""
    declared = schema.get("type")
    if declared:
        return {declared} if isinstance(declared, str) else set(declared)
    branches = schema.get("anyOf") or schema.get("oneOf") or []
    allowed = [types_of(branch) if isinstance(branch, dict) else set() for branch in branches]
    return set().union(*allowed) if all(allowed) else set()
