"""Validate JSON with a pydantic model: exactly, and at a cost that its size bounds."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import ErrorDetails, SchemaValidator, ValidationError, core_schema

from . import budget, checks, effort
from .core import Node, map_nodes, recursive, references

_LARGE = 16_384
_MANY_VALUES = 200
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)

_ARRAYS = {"list", "tuple", "set", "frozenset", "deque"}
_MAPPINGS = {"dict", "frozendict", "ordered-dict", "counter"}
_OBJECTS = {"model-fields", "dataclass-args", "typed-dict"}
_PLAIN_KEYS = (None, {"type": "any"}, {"type": "str"})


class _Traits(NamedTuple):
    """What an input may hold. Only such an input pays for the check that goes with it."""

    large: bool
    whole_floats: bool
    beyond_floats: bool


def _traits_of(text: bytes) -> tuple[bool, bool, bool]:
    """Return whether JSON text is large, may hold a whole float, and may hold a huge number."""
    digits = text.translate(_DIGITS_TO_ZERO)
    large = len(text) > _LARGE or text.count(b",") > _MANY_VALUES
    # On bytes, `in` first raises and clears a TypeError, which costs more than the search.
    return large, text.find(b".0") >= 0 or digits.find(b"0e") >= 0, digits.find(b"0" * 309) >= 0


class _Variant(NamedTuple):
    validator: SchemaValidator
    is_timed: bool
    """Whether any of its checks may draw on a budget of time."""


class Validator:
    """Validates input against a type, and stops where its unions would multiply the work."""

    def __init__(self, model: type[BaseModel]) -> None:
        self._model = model
        self._variant = cache(self._build)

    def validate(self, text: bytes) -> Any:
        traits = _traits_of(text)
        validator, is_timed = self._variant(traits, brief=False)
        if not (is_timed or self._is_recursive):
            return validator.validate_json(text)
        with budget.time_limit():
            if not self._is_recursive:
                return validator.validate_json(text)
            # In a recursive type, faults multiply and each is copied at every level above it.
            with suppress(effort.OutOfTries):
                effort.allow(tries=300, seconds=0.25)
                return validator.validate_json(text)
            effort.allow(tries=20_000 + len(text) // 16, seconds=1)
            return self._variant(traits, brief=True).validator.validate_json(text)

    @cached_property
    def _is_recursive(self) -> bool:
        return bool(recursive(_definitions_in(self._model.__pydantic_core_schema__)))

    def _build(self, traits: tuple[bool, bool, bool], *, brief: bool) -> _Variant:
        return _Builder(self._model.__pydantic_core_schema__, _Traits(*traits), brief).build()


def faults_in(error: ValidationError) -> Iterator[ErrorDetails]:
    """Yield what is wrong with the input, without the marks that counting leaves."""
    for fault in error.errors(include_url=False, include_context=False, include_input=False):
        if fault["type"] != effort.COUNTED:
            fault["loc"] = tuple(step for step in fault["loc"] if step != effort.COUNTED)
            yield fault


def _definitions_in(schema: Node) -> dict[str, Node]:
    return {node["ref"]: node for node in schema.get("definitions", ())}


def _backtracks(node: Node, config: dict[str, Any]) -> bool:
    """Return whether pydantic would match this node's pattern with Python's `re`."""
    if node.get("type") != "str" or node.get("pattern") is None:
        return False
    engine = node.get("regex_engine") or config.get("regex_engine")
    return engine == "python-re" or not isinstance(node["pattern"], str)


def _with_timed_patterns(node: Node, config: dict[str, Any]) -> Node:
    node = map_nodes(node, partial(_with_timed_patterns, config=config))
    return checks.timed_pattern(node) if _backtracks(node, config) else node


class _Builder:
    """Makes a validator from a core schema, with the checks that some traits call for."""

    def __init__(self, schema: Node, traits: _Traits, brief: bool) -> None:
        self._schema, self._traits, self._brief = schema, traits, brief
        self._definitions = _definitions_in(schema)
        self._recursive = recursive(self._definitions)
        self._is_timed = traits.large

    def build(self) -> _Variant:
        # By default each model is read by its class's own validator, whatever the schema says.
        validator = SchemaValidator(self._visit(self._schema, {}), _use_prebuilt=False)
        return _Variant(validator, self._is_timed)

    def _visit(self, original: Node, config: dict[str, Any]) -> Node:
        config = original.get("config", config)
        node = map_nodes(original, partial(self._visit, config=config))
        name = node.pop("ref", None)
        if node.get("type") == "union":
            node["choices"] = self._choices(original["choices"], node["choices"])
        node = self._checked(node, config)
        return node | {"ref": name} if name else node

    def _checked(self, node: Node, config: dict[str, Any]) -> Node:
        kind, traits = node.get("type"), self._traits
        if node.get("schema_ref") in self._recursive:
            return effort.brief(node) if self._brief else effort.count_failure(node)
        if traits.large and kind in _ARRAYS | _MAPPINGS:
            node["fail_fast"] = True
        if traits.large and kind in ("set", "frozenset"):
            node["items_schema"] = checks.timed_key(node.get("items_schema"))
        if _backtracks(node, config):
            self._is_timed = True
            return checks.timed_pattern(node)
        if traits.large and kind in _OBJECTS:
            extra = node.get("extra_behavior") or config.get("extra_fields_behavior")
            return checks.few_unknown_keys(node) if extra == "forbid" else node
        if traits.whole_floats and kind == "int":
            return checks.exact_integer(node, strict=node.get("strict", config.get("strict")))
        if traits.beyond_floats and kind == "float":
            node["allow_inf_nan"] = False
        if kind in _MAPPINGS and node.get("keys_schema") not in _PLAIN_KEYS:
            keys = self._key(node["keys_schema"], config)
            return checks.distinct_keys(node | {"keys_schema": keys})
        return node

    def _target(self, node: Node) -> Node:
        return self._definitions.get(node.get("schema_ref"), node)

    def _key(self, node: Node, config: dict[str, Any]) -> Node:
        target = self._target(node)
        choices = target.get("members") or target.get("expected")
        if choices:
            return checks.spelled_key(node, choices)
        node, self._is_timed = _with_timed_patterns(node, config), True
        return checks.timed_key(node) if self._traits.large else node

    def _choices(self, originals: list[Any], changed: list[Any]) -> list[Any]:
        # An error's path holds the name of its choice, which a check would change.
        choices = [
            new if isinstance(new, tuple) else (new, self._name(old))
            for old, new in zip(originals, changed, strict=True)
        ]
        # Each choice reads the whole value, so two that nest double the work at every level.
        nesting = [node for node, _ in choices if references(node) & self._recursive]
        arrays = sum(node["type"] in _ARRAYS for node in nesting)
        multiplies = arrays > 1 or len(nesting) - arrays > 1
        return [*choices, effort.count_try()] if multiplies else choices

    def _name(self, node: Node) -> str:
        target = self._target(node)
        if target["type"] in ("model", "dataclass"):
            return str(target.get("cls_name") or target["cls"].__name__)
        definitions = [*self._definitions.values()] if references(node) else []
        return SchemaValidator(core_schema.definitions_schema(node, definitions)).title
