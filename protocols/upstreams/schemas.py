"""An upstream's JSON Schema, whatever its dialect and its mistakes, as a contract's shapes."""

import math
import re
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic_core import from_json, to_json

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import Schema, inline, map_children
from fanlight.capabilities.schemas.budget import OverBudget, time_limit
from fanlight.capabilities.schemas.checks import MOST_ISSUES

from .validation import Validator

MOST_PARTS = 1000
WITH_RESPONSE = "withResponse"

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_PYTHON_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "str": "string"}
_KEYWORDS: dict[Any, str] = {
    str: "title description format pattern contentMediaType contentEncoding x-mcp-header",
    list: "enum examples required allOf anyOf oneOf prefixItems",
    dict: "properties patternProperties dependentSchemas dependentRequired",
    bool: "uniqueItems readOnly writeOnly deprecated",
    (dict, bool): "items additionalProperties propertyNames contains not if then else",
    (int, float): "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf "
    "minLength maxLength minItems maxItems minProperties maxProperties",
    object: "const default",
}
_KINDS = {keyword: kind for kind, words in _KEYWORDS.items() for keyword in words.split()}


def clean(schema: Schema) -> Schema:
    """Return valid JSON Schema 2020-12 with no reference. What is not understood allows all."""
    try:
        cleaned = _clean(inline(schema, room=MOST_PARTS))
        to_json(cleaned)
    except (RecursionError, ValueError):
        return {}  # Too deep or not Unicode, which would break every listing that held it.
    return cleaned


def check_form(request: dict[str, Any], content: object) -> None:
    """Raise `InvalidInput` unless an answer fits the form that an upstream has sent."""
    if schema := request["params"].get("requestedSchema"):
        JsonInput(clean(schema)).parse(content)


class JsonInput:
    """Hands the handler all of the arguments as one, since they need not be Python names."""

    def __init__(self, schema: Schema, *, takes_with_response: bool = False) -> None:
        """Take the tool's schema. The flag for the whole response is accepted but not listed."""
        self.schema: Schema = {"properties": {}} | schema | {"type": "object"}
        self._flags = {WITH_RESPONSE: {"type": "boolean"}} if takes_with_response else {}

    def parse(self, arguments: object) -> dict[str, Any]:
        try:
            data = from_json(to_json(arguments), allow_inf_nan=False)
        except ValueError:
            raise InvalidInput.of([("", "The input is not valid JSON data")]) from None
        try:
            with time_limit():
                issues = dict.fromkeys(islice(self._validator.issues(data), MOST_ISSUES))
        except OverBudget as refusal:
            raise InvalidInput.of([("", str(refusal))]) from None
        if issues:
            raise InvalidInput.of(issues)
        # The copy's numbers are floats, so input that is JSON data already goes on as it came.
        return {"arguments": copy(arguments) if arguments == data else data}

    @cached_property
    def _validator(self) -> Validator:
        schema = self.schema | {"properties": self.schema["properties"] | self._flags}
        # YAML can give a schema keys and values that JSON lacks, such as dates.
        return Validator(from_json(to_json(schema)), unlisted=tuple(self._flags))


@dataclass(frozen=True)
class JsonOutput:
    schema: Schema
    is_advisory: bool
    """The schema gives a program its types, but nothing holds the upstream to it."""

    def dump(self, value: Any) -> Any:
        return value


def _clean(schema: Schema) -> Schema:
    schema = _modernised(schema)
    kept = {key: value for key, value in schema.items() if _is_usable(key, value)}
    if types := _types(schema):
        kept = {"type": types[0] if len(types) == 1 else types} | kept
    for keyword in ("properties", "patternProperties", "dependentSchemas"):
        if keyword in kept:
            kept[keyword] = {name: _as_schema(child) for name, child in kept[keyword].items()}
    for keyword in ("allOf", "anyOf", "oneOf", "prefixItems"):
        if keyword in kept:
            kept[keyword] = [_as_schema(child) for child in kept[keyword]]
    if schema.get("patternProperties") and "patternProperties" not in kept:
        kept.pop("additionalProperties", None)  # It would refuse what the patterns allow.
    if "required" in kept:
        kept["required"] = _names(kept["required"])
    if "dependentRequired" in kept:
        kept["dependentRequired"] = {k: _names(v) for k, v in kept["dependentRequired"].items()}
    return map_children(kept, _clean)


def _names(listed: list[Any]) -> list[str]:
    return list(dict.fromkeys(map(str, listed)))


def _modernised(schema: Schema) -> Schema:
    """Translate from the older drafts and from OpenAPI 3.0."""
    schema = dict(schema)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True:
            schema[exclusive] = schema.pop(bound, None)
    # Branches that OpenAPI tells apart by a discriminator, or that were cut short, overlap.
    if "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if schema.pop("nullable", None) is True or schema.pop("x-nullable", None) is True:
        if any(schema.get(keyword) for keyword in ("allOf", "anyOf", "enum")):
            return {"anyOf": [schema, {"type": "null"}], "description": schema.get("description")}
        if types := _types(schema):
            schema["type"] = [*types, "null"]
    return schema


def _is_usable(keyword: str, value: Any) -> bool:
    kind = _KINDS.get(keyword)
    # UTCP's own writer gives every keyword that is unset as null.
    if kind is None or value is None or not isinstance(value, kind):
        return False
    if kind == (int, float):
        return not isinstance(value, bool) and _is_sound(keyword, value)
    if keyword in ("pattern", "patternProperties"):
        return all(map(_compiles, [value] if keyword == "pattern" else value))
    if keyword == "dependentRequired":
        return all(isinstance(names, list) for names in value.values())
    return kind is not list or bool(value)


def _is_sound(keyword: str, number: float) -> bool:
    if keyword.endswith("imum"):
        return math.isfinite(number)
    # Whole steps only: in floating point, 19.99 is not a multiple of 0.01.
    return number % 1 == 0 and number >= (1 if keyword == "multipleOf" else 0)


def _types(schema: Schema) -> list[str]:
    declared = schema.get("type")
    names = [str(name).lower() for name in (declared if isinstance(declared, list) else [declared])]
    types = _names([_PYTHON_TYPES.get(name, name) for name in names])
    return types if all(name in _TYPES for name in types) else []


def _as_schema(child: Any) -> Schema:
    if child is False:
        return {"not": {}}
    return child if isinstance(child, dict) else {}


def _compiles(pattern: str) -> bool:
    if re.search(r"(?<!\\)\[\[|\[:\w+:\]", pattern):
        return False  # Python would read a class such as [[:alpha:]] as something else.
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return False
    return True
