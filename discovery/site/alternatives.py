"""A JSON Schema as a flat list of alternatives, with no `$ref`, `allOf`, `anyOf` or `oneOf` on top.

It keeps what a form needs, and may allow more than the schema does: the call itself validates.
"""

from itertools import islice, product
from typing import Any

from fanlight.capabilities.schemas import Schema, resolve

_MOST = 200
_COMBINING = ("$ref", "allOf", "anyOf", "oneOf")
_CHILDREN = ("items", "additionalProperties")


def alternatives(schema: object, root: Schema, trail: tuple[str, ...] = ()) -> list[Schema]:
    """Flatten a schema into choices of one `type` each. With none nothing fits, with `{}` all."""
    if not isinstance(schema, dict):
        return [] if schema is False else [{}]
    parts = []
    if isinstance(reference := schema.get("$ref"), str) and reference not in trail:
        parts.append(alternatives(resolve(root, reference), root, (*trail, reference)))
    parts += [alternatives(part, root, trail) for part in schema.get("allOf", ())]
    for branches in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
        parts.append([one for branch in branches for one in alternatives(branch, root, trail)])

    found = _by_type({key: value for key, value in schema.items() if key not in _COMBINING})
    for part in parts:
        merged = (_both(own, other) for own, other in product(found, part))
        found = list(islice((one for one in merged if one is not None), _MOST + 1))
        if len(found) > _MOST:
            return [{}]
    return found


def _by_type(schema: Schema) -> list[Schema]:
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if isinstance(types := schema.get("type"), list):
        return [schema | {"type": name} for name in types]
    return [schema]


def _both(own: Schema, other: Schema) -> Schema | None:
    """Return the schema of what fits both, or None if nothing can. In a clash, `own` wins."""
    merged = other | own
    types = {schema["type"] for schema in (own, other) if "type" in schema}
    if types == {"integer", "number"}:
        merged["type"] = "integer"
    elif len(types) > 1:
        return None
    shared = own.keys() & other.keys()
    if "enum" in shared:
        merged["enum"] = [value for value in own["enum"] if value in other["enum"]]
    if "required" in shared:
        merged["required"] = [*own["required"], *other["required"]]
    if "properties" in shared:
        ours, theirs = own["properties"], other["properties"]
        in_both = {name: _all_of(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()}
        merged["properties"] = ours | theirs | in_both
    for keyword in shared.intersection(_CHILDREN):
        merged[keyword] = _all_of(own[keyword], other[keyword])
    return merged


def _all_of(first: Any, second: Any) -> Any:
    return first if first == second else {"allOf": [first, second]}
