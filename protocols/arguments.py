"""Arguments that arrive as text: query strings, flags, and JSON that a client sent as a string."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json

from fanlight.capabilities.schemas import Schema, types_of


def from_text(text: str, schema: Schema) -> Any:
    """Decode text as JSON, unless the schema takes strings. What fails is left to validation."""
    if "string" in types_of(schema):
        return text
    try:
        return from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return text


def from_texts(texts: list[str], schema: Schema) -> Any:
    """Decode a parameter given once or more. A list takes one item each time, or JSON once."""
    whole = from_text(texts[-1], schema)
    if len(texts) == 1 and (isinstance(whole, list) or "array" not in types_of(schema)):
        return whole
    branches = [schema, *schema.get("anyOf", ())]
    items = (branch.get("items") for branch in branches if isinstance(branch, dict))
    item_schema = next((item for item in items if isinstance(item, dict)), {})
    return [from_text(text, item_schema) for text in texts]


def from_pairs(pairs: Iterable[tuple[str, str]], input_schema: Schema) -> dict[str, Any]:
    """Decode a query string's pairs by a capability's inlined input schema."""
    grouped: dict[str, list[str]] = {}
    for name, text in pairs:
        grouped.setdefault(name, []).append(text)
    return {
        name: from_texts(texts, _property(input_schema, name)) for name, texts in grouped.items()
    }


def unstringify(arguments: dict[str, Any], input_schema: Schema) -> dict[str, Any]:
    """Decode each list or object that was sent as a JSON string where no string is allowed."""
    repaired = dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, str):
            schema = _property(input_schema, name)
            if types_of(schema) & {"array", "object"}:
                repaired[name] = from_text(value, schema)
    return repaired


def _property(input_schema: Schema, name: str) -> Schema:
    found = input_schema.get("properties", {}).get(name)
    return found if isinstance(found, dict) else {}
