"""Tool schemas in the plain forms that strict clients take.

These only describe a tool. The call path enforces the contract's own schemas.
"""

from typing import Any

from fanlight.capabilities.schemas import Schema, inline, map_children, types_of

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_ROOT = {*_COMBINATORS, "not", "if", "then", "else", "enum", "const"}
# These formats demand a time zone, which a naive datetime lacks; clients reject the whole result.
_ZONED_FORMATS = ("date-time", "time")


def input_schema(schema: Schema) -> Schema:
    """Rewrite an input schema for clients: no `$ref` anywhere, and no alternatives at the root."""
    return _plain(_flatten(inline(schema)))


def output_schema(schema: Schema) -> Schema | None:
    """Return an object schema, with any other output under `result`. None allows anything."""
    schema = _unzoned(_plain(inline(schema)))
    if is_object(schema):
        return schema | {"type": "object"}
    if schema.keys() <= {"title", "description"}:
        return None
    return {"type": "object", "properties": {"result": schema}, "required": ["result"]}


def is_object(schema: Schema) -> bool:
    return types_of(schema) == {"object"}


def _flatten(schema: Schema) -> Schema:
    """Merge the root's alternatives. A field stays required only if all of them require it."""
    flat = {keyword: value for keyword, value in schema.items() if keyword not in _REFUSED_AT_ROOT}
    properties = dict(_part(schema, "properties", dict))
    required = _part(schema, "required", list)
    for keyword in _COMBINATORS:
        branches = [_flatten(b) for b in _part(schema, keyword, list) if isinstance(b, dict)]
        properties = _merge_properties(branches) | properties
        demands = [branch.get("required", []) for branch in branches]
        enough = any if keyword == "allOf" else all
        required = required + [
            name for names in demands for name in names if enough(name in d for d in demands)
        ]
    flat.pop("required", None)
    flat |= {"type": "object", "properties": properties}
    if names := [name for name in required if isinstance(name, str)]:
        flat["required"] = list(dict.fromkeys(names))
    return flat


def _merge_properties(branches: list[Schema]) -> dict[str, Schema]:
    variants: dict[str, list[Schema]] = {}
    for branch in branches:
        for name, schema in branch["properties"].items():
            if schema not in variants.setdefault(name, []):
                variants[name].append(schema)
    return {name: s[0] if len(s) == 1 else {"anyOf": s} for name, s in variants.items()}


def _plain(schema: Schema) -> Schema:
    plain = map_children(schema, _plain)
    # Inlining repeats a definition, and validators refuse an `$id` that they meet twice.
    plain.pop("$id", None)
    # Branches of a recursive type look alike once they are cut short, which `oneOf` rejects.
    if "oneOf" in plain and "anyOf" not in plain:
        plain["anyOf"] = plain.pop("oneOf")
    if plain.get("type") == "array" or "array" in _part(plain, "type", list):
        plain.setdefault("items", {})
    if properties := _part(plain, "properties", dict):
        plain["properties"] = {
            name: child if isinstance(child, dict) else {} for name, child in properties.items()
        }
    return plain


def _unzoned(schema: Schema) -> Schema:
    copy = map_children(schema, _unzoned)
    if copy.get("format") in _ZONED_FORMATS:
        del copy["format"]
    return copy


def _part(schema: Schema, keyword: str, kind: type) -> Any:
    """Read a keyword as empty when it is malformed: one upstream must not spoil the listing."""
    value = schema.get(keyword)
    return value if isinstance(value, kind) else kind()
