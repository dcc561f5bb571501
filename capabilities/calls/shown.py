"""What a person is shown of a call that they are asked to confirm."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from pydantic_core import to_jsonable_python

from ..definition.shapes import Input, TypedInput
from ..schemas import Schema, decode_json, encode_json, inline, types_of

# Unicode's default ignorable characters that Python counts as printable.
_IGNORABLE = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


class Shown(NamedTuple):
    """The call that a person is asked about."""

    capability: str
    input: Any
    prompt: str
    in_program: bool = False


def with_defaults(shape: Input, arguments: object) -> Any:
    """Return valid arguments as they were sent, plus the default of all that they leave out."""
    sent = decode_json(encode_json(arguments))
    if not isinstance(shape, TypedInput):
        return _fill_from_schema(sent, inline(shape.schema))
    # A schema lacks the defaults that factories make.
    values = shape.record.rename(shape.parse(arguments))
    parsed = to_jsonable_python(values, bytes_mode="base64", inf_nan_mode="strings", fallback=repr)
    return _fill_from_parsed(sent, parsed)


def question_text(prompt: str, whole_input: object, seen: object = None) -> str:
    """Return the question with its input, unless that is just what the person has `seen`."""
    if not whole_input or whole_input == seen:
        return visible(prompt)
    return visible(f"{prompt}\nInput: {input_text(whole_input, indent=0)}")


def input_text(whole_input: object, *, indent: int) -> str:
    return msgspec.json.format(encode_json(whole_input), indent=indent).decode()


def visible(text: str) -> str:
    """Spell out each character that hides or reorders text, so that a question cannot mislead."""
    unseen = (c for c in set(text) - {"\n"} if not c.isprintable() or _IGNORABLE.match(c))
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in unseen})


def _fill_from_parsed(sent: Any, parsed: Any) -> Any:
    if isinstance(sent, dict) and isinstance(parsed, dict):
        return parsed | {key: _fill_from_parsed(sent[key], parsed.get(key)) for key in sent}
    if isinstance(sent, list) and isinstance(parsed, list) and len(sent) == len(parsed):
        return list(map(_fill_from_parsed, sent, parsed))
    return sent


def _fill_from_schema(value: Any, schema: Schema) -> Any:
    if isinstance(value, list):
        for part in _parts(schema, "array"):
            if isinstance(part.get("items"), dict):
                value = [_fill_from_schema(item, part["items"]) for item in value]
    elif isinstance(value, dict):
        value = dict(value)
        for part in _parts(schema, "object"):
            for name, field in part.get("properties", {}).items():
                if name in value:
                    value[name] = _fill_from_schema(value[name], field)
                elif isinstance(field, dict) and "default" in field:
                    value[name] = field["default"]
    return value


def _parts(schema: object, kind: str) -> Iterator[Schema]:
    """Yield the parts of a schema that are sure to apply to a value of this JSON type."""
    if not isinstance(schema, dict):
        return
    yield schema
    choices = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    fitting = [c for c in choices if isinstance(c, dict) and kind in (types_of(c) or [kind])]
    for part in [*schema.get("allOf", ()), *(fitting if len(fitting) == 1 else ())]:
        yield from _parts(part, kind)
