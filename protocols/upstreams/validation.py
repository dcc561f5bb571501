"""Check input against an upstream's cleaned schema, in time that is proportional to its size.

jsonschema-rs decides whether a value fits. Its own errors are not used: it builds all of them at
once, each with a copy of its value, which takes seconds for a long list.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Any, TypeAlias

import jsonschema_rs
import msgspec

from fanlight.capabilities.schemas import Schema, map_children
from fanlight.capabilities.schemas.budget import search

Path: TypeAlias = tuple[str | int, ...]

_MESSAGES = {
    "type": "The value is not of type {}",
    "enum": "The value is not one of {}",
    "const": "{} was expected",
    "pattern": "The value does not match {}",
    "minimum": "The value is less than the minimum of {}",
    "maximum": "The value is greater than the maximum of {}",
    "exclusiveMinimum": "The value is less than or equal to the minimum of {}",
    "exclusiveMaximum": "The value is greater than or equal to the maximum of {}",
    "multipleOf": "The value is not a multiple of {}",
    "minLength": "The value is too short: its least length is {}",
    "maxLength": "The value is too long: its greatest length is {}",
    "minItems": "The value has too few items: the least is {}",
    "maxItems": "The value has too many items: the most is {}",
    "minProperties": "The value has too few properties: the least is {}",
    "maxProperties": "The value has too many properties: the most is {}",
    "uniqueItems": "The items must differ from one another",
    "contains": "The value has no item that fits {}",
    "propertyNames": "The value has a property whose name does not fit {}",
    "anyOf": "The value is not valid under any of the given schemas",
    "oneOf": "The value is not valid under exactly one of the given schemas",
    "not": "The value should not be valid under {}",
}
# The linear engine's time for a character grows with the size of the compiled pattern.
_LINEAR = jsonschema_rs.RegexOptions(size_limit=4096)
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Validator:
    """Checks values against one schema. Use it inside `budget.time_limit`."""

    def __init__(self, schema: Schema, unlisted: tuple[str, ...] = ()) -> None:
        """Take the schema, and the `unlisted` arguments that an error does not suggest."""
        self._schema, self._unlisted = schema, unlisted
        self._tests: dict[int, Callable[[Any], bool]] = {}

    def issues(self, value: Any) -> Iterator[tuple[str, str]]:
        """Yield the dotted path and the message of each fault, finding them only as asked."""
        if not self.fits(self._schema, value):
            for path, message in self._explain(self._schema, value, ()):
                yield ".".join(map(str, path)), message

    def fits(self, part: Schema | bool, value: Any) -> bool:
        """Return whether a value fits a part of the schema, which is compiled on first use."""
        if id(part) not in self._tests:
            self._tests[id(part)] = _compile(part)
        return self._tests[id(part)](value)

    def _explain(self, schema: Schema, value: Any, path: Path) -> Iterator[tuple[Path, str]]:
        for keyword, rule in schema.items():
            if keyword in _MESSAGES and not _compile({keyword: rule})(value):
                yield path, _MESSAGES[keyword].format(repr(rule))
        if isinstance(value, dict):
            for name in _required(schema, value):
                if name not in value:
                    yield (*path, name), "Field required"
        itself = (((), part, value) for part in self._also_applied(schema, value))
        for steps, part, child in chain(_children(schema, value), itself):
            if part is False:
                yield path + steps, self._refusal(schema, value if steps else None)
            elif isinstance(part, dict) and not self.fits(part, child):
                yield from self._explain(part, child, path + steps)

    def _also_applied(self, schema: Schema, value: Any) -> Iterator[Schema | bool]:
        yield from schema.get("allOf", ())
        if "if" in schema:
            yield schema.get("then" if self.fits(schema["if"], value) else "else", True)
        if isinstance(value, dict):
            dependents = schema.get("dependentSchemas", {})
            yield from (part for name, part in dependents.items() if name in value)

    def _refusal(self, schema: Schema, holder: Any) -> str:
        if not isinstance(holder, dict):
            return "No value is allowed here"
        names = [name for name in schema.get("properties", ()) if name not in self._unlisted]
        names += [f"any that matches {each!r}" for each in schema.get("patternProperties", ())]
        return f"Unknown argument (the arguments are: {', '.join(names) or 'none'})"


def _required(schema: Schema, value: dict[str, Any]) -> Iterator[str]:
    yield from schema.get("required", ())
    for name, others in schema.get("dependentRequired", {}).items():
        if name in value:
            yield from others


def _children(schema: Schema, value: Any) -> Iterator[tuple[Path, Schema | bool, Any]]:
    """Yield each item or property of a value, with its step and a schema that it must fit."""
    if isinstance(value, list):
        rest = repeat(schema["items"]) if "items" in schema else ()
        parts = chain(schema.get("prefixItems", ()), rest)
        yield from zip(zip(range(len(value))), parts, value, strict=False)
    elif isinstance(value, dict):
        named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
        for name, child in value.items():
            found = [named[name]] if name in named else []
            found += [part for pattern, part in patterns.items() if _matches(pattern, name)]
            for part in found or [schema.get("additionalProperties", True)]:
                yield (name,), part, child


def _matches(pattern: str, text: str) -> bool:
    # The linear engine's `\w` and `\d` are only ASCII, and an upstream's may be wider.
    linear = _linear(pattern) if text.isascii() else None
    return linear(text) if linear else search(pattern, text)


@lru_cache(maxsize=4096)
def _linear(pattern: str) -> Callable[[str], bool] | None:
    """Return None for a pattern with lookaround, a backreference or a long counted repeat."""
    schema = {"pattern": pattern}
    try:
        return jsonschema_rs.Draft202012Validator(schema, pattern_options=_LINEAR).is_valid
    except jsonschema_rs.ValidationError:
        return None


def _compile(schema: Schema | bool) -> Callable[[Any], bool]:
    return jsonschema_rs.Draft202012Validator(
        _with_own_keywords(schema) if isinstance(schema, dict) else schema,
        keywords=_KEYWORDS,
        validate_formats=False,
        offline=True,
    ).is_valid


def _with_own_keywords(schema: Schema) -> Schema:
    schema = dict(schema)
    if "patternProperties" in schema:
        together = ("properties", "patternProperties", "additionalProperties")
        schema["x-properties"] = {key: schema.pop(key) for key in together if key in schema}
    if any(type(choice) in (int, float) for choice in schema.get("enum", ())):
        schema["x-enum"] = schema.pop("enum")
    return map_children(schema, _with_own_keywords)


class _Keyword:
    """A keyword that is checked here, because the library's check of it can take minutes."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        self.rule = value

    def validate(self, instance: Any) -> None:
        if not self.allows(instance):
            raise ValueError

    def allows(self, value: Any) -> bool:
        raise NotImplementedError


class _Pattern(_Keyword):
    def allows(self, value: Any) -> bool:
        return not isinstance(value, str) or _matches(self.rule, value)


class _Properties(_Keyword):
    """Checks the properties of an object whose schema has patterns for their names."""

    def allows(self, value: Any) -> bool:
        fits = self._validator.fits
        return all(fits(part, child) for _, part, child in _children(self.rule, value))

    @cached_property
    def _validator(self) -> Validator:
        return Validator(self.rule)


class _UniqueItems(_Keyword):
    """Checks `uniqueItems`, for which the library compares every pair of very wide integers."""

    def allows(self, value: Any) -> bool:
        if not (self.rule and isinstance(value, list)):
            return True
        return len(set(map(_encode_sorted, value))) == len(value)


class _Enum(_Keyword):
    """Checks `enum`, for which the library writes out a number such as 1e300 for each choice."""

    def allows(self, value: Any) -> bool:
        if isinstance(value, list | dict):
            return value in self.rule
        return (value, isinstance(value, bool)) in self._scalars

    @cached_property
    def _scalars(self) -> set[tuple[Any, bool]]:
        scalars = (choice for choice in self.rule if not isinstance(choice, list | dict))
        return {(choice, isinstance(choice, bool)) for choice in scalars}


_KEYWORDS: dict[str, Any] = {
    "pattern": _Pattern,
    "uniqueItems": _UniqueItems,
    "x-properties": _Properties,
    "x-enum": _Enum,
}
