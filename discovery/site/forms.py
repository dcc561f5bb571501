"""A capability's input schema as the fields of a form."""

import json
from typing import Literal, NamedTuple

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.schemas import Schema, inline, types_of


class Field(NamedTuple):
    """One input of a form. Every `control` but `text` and `lines` holds JSON."""

    name: str
    control: Literal["text", "lines", "number", "choice", "json"]
    type_name: str
    required: bool
    description: str
    placeholder: str
    choices: dict[str, str]
    """Labels, by their value as JSON."""


def fields_of(capability: AnyCapability) -> list[Field]:
    schema = inline(capability.contract.input.schema)
    if "properties" not in schema and (schema.keys() & {"anyOf", "oneOf", "allOf"}):
        # With no name, the field's value is the whole input.
        return [_field("", schema | {"type": "object"}, required=True)]
    required = schema.get("required", ())
    return [
        _field(name, field if isinstance(field, dict) else {}, required=name in required)
        for name, field in schema.get("properties", {}).items()
    ]


def _field(name: str, declared: Schema, *, required: bool) -> Field:
    schema = _without_null(declared)
    kinds = types_of(schema) - {"null"}
    values = [True, False] if kinds == {"boolean"} else []
    values = schema.get("enum") or ([schema["const"]] if "const" in schema else values)
    control: Literal["text", "lines", "number", "choice", "json"] = "json"
    if values:
        control = "choice"
    elif kinds == {"string"}:
        control = "lines" if name in ("code", "body", "text", "content") else "text"
    elif kinds and kinds <= {"integer", "number"}:
        control = "number"
    hint = schema.get("default")
    if hint is None and control == "json":
        hint = _skeleton(schema)
    return Field(
        name=name,
        control=control,
        type_name=" or ".join(sorted(kinds)) or "any",
        required=required,
        description=str(schema.get("description", "")),
        placeholder="" if hint is None else _label(hint),
        choices={json.dumps(value): _label(value) for value in values},
    )


def _without_null(schema: Schema) -> Schema:
    branches = [branch for branch in schema.get("anyOf", ()) if branch != {"type": "null"}]
    return branches[0] | schema if len(branches) == 1 and isinstance(branches[0], dict) else schema


def _skeleton(declared: object) -> object:
    """An empty value of the schema's shape, to show what to type."""
    match _without_null(declared) if isinstance(declared, dict) else {}:
        case {"const": value} | {"enum": [value, *_]} | {"default": value} if value is not None:
            return value
        case {"properties": dict(properties)}:
            return {name: _skeleton(child) for name, child in properties.items()}
        case {"items": item}:
            return [_skeleton(item)]
        case {"type": str(kind)}:
            empty = {"string": "", "integer": 0, "number": 0, "boolean": False}
            return (empty | {"object": {}, "array": []}).get(kind)
    return None


def _label(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
