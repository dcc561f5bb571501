"""An input's JSON Schema, with the rules that pydantic enforces and does not list."""

import json
from decimal import Decimal
from functools import partial

from pydantic.json_schema import JsonSchemaMode
from pydantic_core import CoreSchema, core_schema

from .core import Node
from .references import resolve
from .trees import Schema, Untitled, map_children, types_of

_LIMITS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_LIMITS |= {"multiple_of": "multipleOf"}
_SIZES = {"array": "Items", "object": "Properties"}
_HASHABLE = {"anyOf": [{"type": name} for name in ("string", "number", "boolean", "null")]}

_WHOLE = "(0|[1-9][0-9]*)"
_LOCAL_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
_DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"


class Exact(Untitled):
    """Writes a JSON Schema that accepts nothing which the call refuses, as far as it can."""

    def generate(self, schema: CoreSchema, mode: JsonSchemaMode = "validation") -> Schema:
        root = super().generate(schema, mode)
        return _complete(root, root)

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> Schema:
        listed = super().tagged_union_schema(schema)
        tag = schema["discriminator"]
        if callable(tag):
            return {"anyOf": listed["oneOf"]}  # The choices' schemas may overlap.
        if "discriminator" not in listed and isinstance(tag, list):
            # Pydantic cannot find an aliased tag in a recursive or a nested union.
            alias: Node = tag[-1]
            listed["discriminator"] = {"propertyName": alias[0]}
        return listed

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        number = super().decimal_schema(schema)["anyOf"][0]
        digits, places = schema.get("max_digits"), schema.get("decimal_places")
        text = _numeral(number, _digits(digits, places))
        if places is not None:
            number.setdefault("multipleOf", float(Decimal(10) ** -places))
        if digits is not None:
            limit = 10 ** max(digits - (places or 0), 0)
            number.setdefault("multipleOf", 1)
            number = _limited(_limited(number, "gt", -limit), "lt", limit)
        return {"anyOf": [number, {"type": "string"} | text]} if text else number

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> Schema:
        if schema.get("tz_constraint") == "naive":  # The format `date-time` demands a zone.
            return {"type": "string", "pattern": f"^{_DATE}T{_LOCAL_TIME}$"}
        return super().datetime_schema(schema)

    def uuid_schema(self, schema: core_schema.UuidSchema) -> Schema:
        listed = super().uuid_schema(schema)
        if version := schema.get("version"):
            pattern = f"^h{{8}}-h{{4}}-{version}h{{3}}-[89abAB]h{{3}}-h{{12}}$"
            listed["pattern"] = pattern.replace("h", "[0-9a-fA-F]")
        return listed

    def dataclass_args_schema(self, schema: Node) -> Schema:
        taken = [field for field in schema["fields"] if field.get("init") is not False]
        return super().dataclass_args_schema(schema | {"fields": taken})

    def set_schema(self, schema: Node) -> Schema:
        listed = super().set_schema(schema)
        return listed | {"items": listed["items"] or _HASHABLE}

    def dict_schema(self, schema: Node) -> Schema:
        listed = super().dict_schema(schema)
        keys = schema.get("keys_schema")
        names = keys and self._names(self.generate_inner(keys))
        return listed | {"propertyNames": names} if names else listed

    frozenset_schema = set_schema
    frozendict_schema = ordered_dict_schema = counter_schema = dict_schema

    def _names(self, key: Schema) -> Schema:
        """Return the schema of the texts that are valid keys of this type."""
        key = self.resolve_ref_schema(key)
        if "anyOf" in key:
            return {"anyOf": [self._names(branch) for branch in key["anyOf"]]}
        if values := [key["const"]] if "const" in key else key.get("enum"):
            return {"enum": [v if isinstance(v, str) else json.dumps(v) for v in values]}
        match key.get("type"):
            case "string" | None:
                return {word: rule for word, rule in key.items() if word not in ("type", "title")}
            case "boolean":
                return {"enum": ["true", "false"]}
            case "integer" | "number" as kind:
                digits = _WHOLE if kind == "integer" else _digits(None, None)
                return _numeral(key, digits) or {"pattern": f"^-?{digits}$"}
        return {"not": {}}


def _digits(most: int | None, places: int | None) -> str:
    """Return a pattern for an unsigned number, within a count of digits and of decimal places."""
    if most is not None and places is None:
        splits = (_digits(most, places) for places in range(most + 1))
        return f"({'|'.join(splits)})"
    if most is None or places is None:
        whole = "[0-9]+"
    else:
        whole = f"[0-9]{{1,{most - places}}}" if most > places else "0"
    if places is None:
        return rf"{whole}(\.[0-9]+)?"
    return whole + (rf"(\.[0-9]{{1,{places}}}0*)?" if places else r"(\.0+)?")


def _numeral(number: Schema, digits: str) -> Schema | None:
    """Return the schema of a number as text, or None if it has a limit other than its sign."""
    limits = {word: number[name] for word, name in _LIMITS.items() if name in number}
    if limits == {"gt": 0}:
        return {"pattern": f"^{digits}$", "not": {"pattern": "^[0.]*$"}}
    if limits == {"ge": 0}:
        return {"pattern": f"^{digits}$"}
    return None if limits else {"pattern": f"^-?{digits}$"}


def _limited(schema: Schema, word: str, limit: float) -> Schema:
    """Add a limit, unless the schema has a tighter one."""
    tighter = max if word in ("gt", "ge") else min
    return schema | {_LIMITS[word]: tighter(limit, schema.get(_LIMITS[word], limit))}


def _complete(schema: Schema, root: Schema) -> Schema:
    schema = map_children(schema, partial(_complete, root=root))
    if isinstance(tag := schema.get("discriminator"), dict):
        schema = _requiring(tag["propertyName"], schema, root)
    # On a union, or after a validator, pydantic lists a limit under a name that says nothing.
    for word in _LIMITS:
        if isinstance(schema.get(word), int | float):
            limit = schema.pop(word)
            schema = _limited(schema, word, limit)
    for end in ("min", "max"):
        if (size := schema.get(f"{end}Length")) is not None:
            kinds = _kinds(schema, root) & _SIZES.keys()
            schema |= {end + _SIZES[kind]: size for kind in sorted(kinds)}
    return schema


def _requiring(tag: str, schema: Schema, root: Schema) -> Schema:
    """Require a union's tag in every choice: a default cannot say which choice was meant."""
    target = resolve(root, schema.get("$ref", "")) | schema
    if "oneOf" in target and "$ref" not in schema:
        return schema | {"oneOf": [_requiring(tag, choice, root) for choice in schema["oneOf"]]}
    required = target.get("required", [])
    return schema if tag in required else schema | {"required": [*required, tag]}


def _kinds(schema: Schema, root: Schema) -> set[str]:
    branches = [b for b in (schema, *schema.get("anyOf", ())) if isinstance(b, dict)]
    return set().union(*(types_of(resolve(root, b.get("$ref", "")) | b) for b in branches))
