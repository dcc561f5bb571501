"""JSON or YAML to data, with errors that give the place and never quote the text."""

import json
import re
from collections import ChainMap
from collections.abc import Callable
from typing import Any

import yaml
import yamlcore

from .decoding import Unreadable

# YAML's aliases let a small file stand for an enormous one.
_MOST_VALUES = 5_000_000
# The parser that takes comments is hundreds of times slower, and meant for hand-written files.
_LONGEST_LENIENT = 100_000
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_JSON_START = re.compile(r"\s*[{\[/]")
_MOST_DEPTH = 500
_Loader = getattr(yamlcore, "CCoreLoader", yamlcore.CoreLoader)


def parse_data(text: str, *, unique_keys: bool = False) -> Any:
    """Read JSON, with any comments and trailing commas, or else YAML."""
    if not text.strip():
        raise Unreadable("it is empty")
    try:
        if _JSON_START.match(text):
            return _parse_json(text, _unique if unique_keys else None)
        return _parse_yaml(text)
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None


def _parse_json(text: str, pairs: Callable[[Any], Any] | None) -> Any:
    try:
        return json.loads(text, object_pairs_hook=pairs)
    except json.JSONDecodeError as error:
        line, column = error.lineno, error.colno
    if len(text) <= _LONGEST_LENIENT:
        import json5

        try:
            return json5.loads(text, object_pairs_hook=pairs)
        except ValueError as error:
            if place := re.search(r":(\d+) .* at column (\d+)", str(error), re.DOTALL):
                line, column = int(place[1]), int(place[2])
    raise Unreadable(f"line {line}, column {column}: this is not valid JSON")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise Unreadable(f"the key {key!r} is given twice. Remove or rename one")
        found[key] = value
    return found


def _parse_yaml(text: str) -> Any:
    """Read YAML 1.2, as OpenAPI asks, with the merge keys that hand-written files use."""
    loader = _Loader(text)
    values = 0

    def plain(node: yaml.Node) -> Any:
        nonlocal values
        if (values := values + 1) > _MOST_VALUES:
            raise Unreadable("its aliases expand to too much")
        if isinstance(node, yaml.ScalarNode):
            return loader.construct_object(node) if node.tag in _TYPED else node.value
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        mapping = {str(key.value): plain(value) for key, value in node.value}
        merged = mapping.pop("<<", [])
        return dict(ChainMap(mapping, *(merged if isinstance(merged, list) else [merged])))

    try:
        _check_depth(text)
        root = loader.get_single_node()
        return root and plain(root)
    except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise Unreadable(f"{where}this is neither JSON nor YAML") from None


def _check_depth(text: str) -> None:
    """Refuse nesting on which the loader in C would overflow the stack and end the process."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MOST_DEPTH:
            raise RecursionError
