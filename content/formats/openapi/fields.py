"""Write a JSON Schema as a nested list of its fields, and values as examples."""

import json
from collections.abc import Iterator
from typing import Any

from fanlight.capabilities.schemas import Schema, inline

from ..markdown.blocks import open_fence
from ..markdown.front_keys import listed_texts
from ..markdown.plain import one_line, shorten
from ..markdown.writing import blocks, bullets, code, escape, fenced
from ..reading import Malformed, Reading
from ..withholding.markdown import published_text
from .description import Description
from .document import listed, mapping

_MOST_DEPTH, _MOST_CHOICES, _VALUE_CHARS, _EXAMPLE_CHARS = 10, 300, 200, 6000
_MOST_CHARS = 100_000_000
"""Of all of a document's pages. References let a small one stand for any amount."""
_FLAGS = {"readOnly": "read-only", "writeOnly": "write-only", "deprecated": "deprecated"}
_FACTS = {
    "const": "Always",
    "default": "Default",
    "minimum": "Minimum",
    "exclusiveMinimum": "Above",
    "maximum": "Maximum",
    "exclusiveMaximum": "Below",
    "multipleOf": "A multiple of",
    "minLength": "Minimum length",
    "maxLength": "Maximum length",
    "minItems": "Minimum items",
    "maxItems": "Maximum items",
    "pattern": "Pattern",
    "example": "Example",
}


class FieldWriter:
    """Writes the schemas and descriptions of one document."""

    def __init__(self, description: Description, reading: Reading) -> None:
        self._document, self._hidden = description.document, description.hidden.fields
        self._reading, self._room = reading, _MOST_CHARS

    def prose(self, node: object) -> str:
        """Return a description, which is Markdown, without its comments."""
        if not (text := self._document.text(node)):
            return ""
        text = published_text(clean(self._spend(text)), self._reading).strip()
        return f"{text}\n{open_fence(text)}".rstrip() if "```" in text or "~~~" in text else text

    def expand(self, schema: object, room: int) -> Schema:
        """Follow references, the nearest first. Past `room` parts, a type has no fields."""
        return inline(mapping(schema), self._find, room)

    def field(
        self, label: str, schema: Schema, notes: list[str], skip: str = "", depth: int = 0
    ) -> str:
        """Write a field, and those in it. `skip` is the flag of the fields that do not apply."""
        schema = _merged(schema)
        inner = _merged(mapping(schema.get("items"))) or schema
        notes = [
            _type(schema),
            *notes,
            *(word for flag, word in _FLAGS.items() if schema.get(flag) is True),
        ]
        about = self.prose(schema.get("description") or inner.get("description"))
        head = f"{label} ({', '.join(notes)})" if label else f"Type: {', '.join(notes)}."
        fields = bullets(self._inner(inner, skip, depth + 1)) if depth < _MOST_DEPTH else ""
        facts = self._spend(" ".join(self._facts(inner | schema, is_simple=not fields)))
        if "\n" in about:
            return blocks(filter(None, [head, about, facts, fields]))
        about += "." * bool(facts and about[-1:].isalnum())
        line = " ".join(filter(None, [head + ":" * bool(label and (about or facts)), about, facts]))
        return ("\n" if label else "\n\n").join(filter(None, [line, fields]))

    def example(self, value: Any, media_type: str, title: str) -> str:
        if not isinstance(value, str):
            text = _json(self._shown(value), _EXAMPLE_CHARS, indent=2)
            return fenced(self._spend(text), "json", title)
        text = self._spend(shorten(clean(value), _EXAMPLE_CHARS))
        language = next((name for name in ("json", "xml") if name in media_type), "text")
        return "" if any(name in text for name in self._hidden) else fenced(text, language, title)

    def _inner(self, schema: Schema, skip: str, depth: int) -> Iterator[str]:
        required = set(listed_texts(schema.get("required")))
        for name, field in mapping(schema.get("properties")).items():
            if mapping(field).get(skip) is not True:
                notes = ["required"] * (name in required)
                yield self.field(code(clean(self._spend(name))), mapping(field), notes, skip, depth)
        if others := mapping(schema.get("additionalProperties")):
            yield self.field("*Any other key*", others, [], skip, depth)
        choices = _choices(schema)
        if any(choice.keys() - {"type", "title", "format"} for choice in choices):
            for number, choice in enumerate(choices, 1):
                yield self.field(f"*Option {number}*", choice, [], skip, depth)

    def _facts(self, schema: Schema, *, is_simple: bool) -> Iterator[str]:
        if isinstance(values := schema.get("enum"), list) and values:
            more = len(values) - _MOST_CHOICES
            shown = ", ".join(map(_value, values[:_MOST_CHOICES]))
            yield f"One of {shown}{f' and {more:,} more' * (more > 0)}."
        if isinstance(examples := schema.get("examples"), list) and examples:
            schema = {"example": examples[0]} | schema
        for key in [key for key in _FACTS if schema.get(key) is not None]:
            # In version 3.0, `exclusiveMinimum` is a flag on `minimum`.
            is_flag = key.startswith("exclusive") and isinstance(schema[key], bool)
            exclusive = f"exclusive{key.title()}"
            label = _FACTS[exclusive if schema.get(exclusive) is True else key]
            if not is_flag and (is_simple or key != "example"):
                yield f"{label}: {_value(self._shown(schema[key]))}."

    def _find(self, reference: str) -> Schema:
        name = reference.rpartition("/")[2].removesuffix(".yaml").removesuffix(".json")
        return {"title": name} | self._document.find(reference)

    def _shown(self, value: Any) -> Any:
        if self._hidden and isinstance(value, dict):
            return {key: self._shown(v) for key, v in value.items() if key not in self._hidden}
        return list(map(self._shown, value)) if self._hidden and isinstance(value, list) else value

    def _spend(self, text: str) -> str:
        self._room -= len(text) + 10
        if self._room < 0:
            raise Malformed(f"its references expand to over {_MOST_CHARS:,} characters")
        return text


def words(value: object) -> str:
    """Return a title or a name as one line of plain text."""
    return one_line(clean(str(value))) if isinstance(value, str | int | float) else ""


def clean(text: str) -> str:
    """Remove what JSON can spell, and no page can hold."""
    return text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n")


def _merged(schema: Schema) -> Schema:
    """Join the parts of an `allOf`, and a choice between one type and null."""
    parts, choices = listed(schema.get("allOf")), _choices(schema)
    if len(others := [choice for choice in choices if choice.get("type") != "null"]) == 1:
        parts = [*parts, others[0] | ({"nullable": True} if len(choices) > 1 else {})]
        schema = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    if not parts:
        return schema
    whole: Schema = {}
    properties: Schema = {}
    required: list[str] = []
    for part in (*map(_merged, parts), schema):
        for name, field in mapping(part.get("properties")).items():
            properties[name] = properties.get(name, {}) | mapping(field)
        required += listed_texts(part.get("required"))
        whole |= part
    return whole | {"properties": properties, "required": required, "allOf": []}


def _choices(schema: Schema) -> list[Schema]:
    return listed(schema.get("oneOf") or schema.get("anyOf"))


def _type(schema: Schema) -> str:
    declared = schema.get("type") or ("object" if schema.get("properties") else [])
    names = [
        escape(words(name)) or "null"
        for name in (declared if isinstance(declared, list) else [declared])
    ]
    names = names or [_type(_merged(choice)) for choice in _choices(schema)] or ["any"]
    details = {}
    if items := mapping(schema.get("items")):
        details["array"] = f"array of {_type(_merged(items))}"
    if title := words(schema.get("title")):
        details["object"] = f"{escape(title)} object"
    if form := words(schema.get("format")):
        details |= {name: f"{name}, {escape(form)}" for name in ("string", "integer", "number")}
    names += ["null"] * (schema.get("nullable") is True or schema.get("x-nullable") is True)
    return " or ".join(dict.fromkeys(details.get(name, name) for name in names))


def _value(value: Any) -> str:
    is_bare = isinstance(value, str) and value.strip()
    return code(shorten(clean(value), _VALUE_CHARS) if is_bare else _json(value, _VALUE_CHARS))


def _json(value: Any, limit: int, indent: int | None = None) -> str:
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False, indent=indent).iterencode(value):
        if len(text := text + piece[:limit]) > limit:
            return clean(text[:limit]) + "…"
    return clean(text)
