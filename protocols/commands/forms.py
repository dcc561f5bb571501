"""Put a call's question to whoever is at the terminal, one field at a time."""

import sys
from typing import Any

from fanlight.capabilities import CannotAsk, InputRequired
from fanlight.capabilities.calls.shown import visible
from fanlight.capabilities.schemas import Schema, encode_json

from ..arguments import from_reply


def fill_in(question: InputRequired) -> dict[str, Any] | None:
    """Return the answer, or None if the person declines. An empty line takes a field's default."""
    fields: dict[str, Schema] = (question.form or {}).get("properties", {})
    heading = "\n".join(filter(None, [question.prompt, question.url]))
    print(visible(heading), "(Ctrl-D declines.)" * sys.stdin.isatty(), file=sys.stderr)
    try:
        if not fields:
            return {} if from_reply(_line("Go on? [y/N] "), {"type": "boolean"}) is True else None
        typed = {name: _line(f"{_label(name, field)}: ") for name, field in fields.items()}
    except EOFError:
        if sys.stdin.isatty():
            return None
        advice = "Run it in a terminal, or pipe in a line for each field."
        raise CannotAsk(f"{question.prompt} Nobody answered. {advice}", required={}) from None
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    return defaults | {name: from_reply(text, fields[name]) for name, text in typed.items() if text}


def _line(label: str) -> str:
    print(visible(label), end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _label(name: str, field: Schema) -> str:
    one = field.get("items", field)
    titled = one.get("oneOf") or one.get("anyOf") or ()
    choices = ["y", "n"] if one.get("type") == "boolean" else one.get("enum")
    offered = ", ".join(map(str, choices or [choice.get("const") for choice in titled]))
    hints = [f"({hint})" for hint in (field.get("description"), offered) if hint]
    default = [f"[{encode_json(field['default']).decode()}]"] if "default" in field else []
    return " ".join([field.get("title") or name, *hints, *default])
