"""Files and text to JSON data, with errors that give the place and never quote the text."""

import json
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import json5
import yaml
import yamlcore
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from fanlight.capabilities.features.setup_files import read_setup_file
from fanlight.content.text.decoding import Unreadable, decode

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 32 * 1024 * 1024
# YAML's aliases let a small file stand for an enormous one.
_MOST_VALUES = 5_000_000
# The parser that takes comments is hundreds of times slower, and meant for hand-written files.
_LONGEST_LENIENT = 100_000
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_JSON_START = re.compile(r"\s*[{\[/]")


class Malformed(Exception):
    """A document is not what it should be. The message names the place and the cause."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place in front of any `Malformed` from the block."""
    try:
        yield
    except Malformed as error:
        raise Malformed(f"{place}: {error}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Read at most one byte more than `limit`."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise Malformed(f"it cannot be read ({getattr(error, 'strerror', error)})") from None


def read_text(path: Path, *, is_optional: bool = False) -> str:
    """Return the text of the upstreams file, or of a dotenv file that it names."""
    data = read_setup_file(path, partial(read_bytes, limit=MAX_DOCUMENT_BYTES))
    if data is None:
        if is_optional:
            return ""
        raise Malformed("it cannot be read (No such file or directory)")
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Malformed(f"it is over {MAX_DOCUMENT_BYTES >> 20} MiB")
    return text_of(data)


def text_of(data: bytes) -> str:
    try:
        return decode(data)
    except Unreadable as error:
        raise Malformed(str(error)) from None


def parse(text: str, *, unique_keys: bool = False) -> Any:
    """Read JSON, with any comments and trailing commas, or else YAML."""
    if not text.strip():
        raise Malformed("it is empty")
    try:
        if _JSON_START.match(text):
            return _parse_json(text, _unique if unique_keys else None)
        return _parse_yaml(text)
    except RecursionError:
        raise Malformed("it is nested too deeply") from None


def validate(kind: TypeAdapter[T], data: Any) -> T:
    try:
        return kind.validate_python(data)
    except ValidationError as error:
        raise Malformed(_describe(error.errors(include_input=False)[0])) from None


def _parse_json(text: str, pairs: Callable[[Any], Any] | None) -> Any:
    try:
        return json.loads(text, object_pairs_hook=pairs)
    except json.JSONDecodeError as error:
        line, column = error.lineno, error.colno
    if len(text) <= _LONGEST_LENIENT:
        try:
            return json5.loads(text, object_pairs_hook=pairs)
        except ValueError as error:
            if place := re.search(r":(\d+) .* at column (\d+)", str(error), re.DOTALL):
                line, column = int(place[1]), int(place[2])
    raise Malformed(f"line {line}, column {column}: this is not valid JSON")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise Malformed(f"the key {key!r} is given twice. Remove or rename one")
        found[key] = value
    return found


def _parse_yaml(text: str) -> Any:
    """Read YAML 1.2, as OpenAPI asks, with the merge keys that hand-written files use."""
    loader = getattr(yamlcore, "CCoreLoader", yamlcore.CoreLoader)(text)
    values = 0

    def plain(node: yaml.Node) -> Any:
        nonlocal values
        if (values := values + 1) > _MOST_VALUES:
            raise Malformed("its aliases expand to too much")
        if isinstance(node, yaml.ScalarNode):
            return loader.construct_object(node) if node.tag in _TYPED else node.value
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        mapping = {str(key.value): plain(value) for key, value in node.value}
        merged = mapping.pop("<<", [])
        return dict(ChainMap(mapping, *(merged if isinstance(merged, list) else [merged])))

    try:
        root = loader.get_single_node()
        return root and plain(root)
    except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise Malformed(f"{where}this is neither JSON nor YAML") from None


def _describe(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"].startswith("union_tag"):
        choices = f"one of {context['expected_tags']}" if "expected_tags" in context else "given"
        cause = f"{context['discriminator']} must be {choices}"
    else:
        cause = {
            "missing": "this is required",
            "extra_forbidden": "there is no such option",
            "model_type": "this should be an object",
            "model_attributes_type": "this should be an object",
            "dict_type": "this should be an object",
            "tuple_type": "this should be a list",
        }.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input", "this")
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    return f"{place.removeprefix('.')}: {cause}".removeprefix(": ")
