"""Arguments that arrive as text: query strings, flags, and JSON that a client sent as a string."""

from collections.abc import Iterable
from typing import Any

from fanlight.capabilities.schemas import Schema, decode_json, types_of

_BOOLEANS = dict.fromkeys(("y", "yes", "true"), True) | dict.fromkeys(("n", "no", "false"), False)


def from_text(text: str, schema: Schema) -> Any:
    """Decode text as JSON, unless the schema takes it as it is. Validation judges the rest."""
    if _is_choice(text, schema) or _takes_any_text(schema):
        return text
    try:
        return decode_json(text)
    except (ValueError, TypeError):
        return text


def from_texts(texts: list[str], schema: Schema) -> Any:
    """Decode a parameter given once or more. A list takes one item each time, or JSON once."""
    whole = from_text(texts[-1], schema)
    is_whole = isinstance(whole, list) or _is_choice(texts[-1], schema)
    if len(texts) == 1 and (is_whole or "array" not in types_of(schema)):
        return whole
    items = (branch.get("items") for branch in _branches(schema))
    item_schema = next((item for item in items if isinstance(item, dict)), {})
    return [from_text(text, item_schema) for text in texts]


def from_reply(text: str, schema: Schema) -> Any:
    """Decode what a person has typed for one field of a form."""
    if schema.get("type") == "boolean":
        return _BOOLEANS.get(text.strip().rstrip(".!").casefold(), text)
    if schema.get("type") == "array" and not text.startswith("["):
        return [item.strip() for item in text.split(",")]
    return from_text(text, schema)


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
    for name in input_schema.get("properties", ()):
        if isinstance(value := arguments.get(name), str):
            schema = _property(input_schema, name)
            if types_of(schema) & {"array", "object"}:
                repaired[name] = from_text(value, schema)
    return repaired


def _branches(schema: Schema) -> list[Schema]:
    branches = [schema, *(schema.get("anyOf") or schema.get("oneOf") or ())]
    return [branch for branch in branches if isinstance(branch, dict)]


def _takes_any_text(schema: Schema) -> bool:
    """Return whether the schema takes strings, other than a few that it names."""
    named = [b for b in _branches(schema) if "enum" in b or "const" in b]
    others = [b for b in _branches(schema)[1:] if b not in named]
    return "string" in types_of({"anyOf": others} if named else schema)


def _is_choice(text: str, schema: Schema) -> bool:
    return any(text in branch.get("enum", [branch.get("const")]) for branch in _branches(schema))


def _property(input_schema: Schema, name: str) -> Schema:
    found = input_schema.get("properties", {}).get(name)
    return found if isinstance(found, dict) else {}
