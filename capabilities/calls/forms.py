"""A pydantic model as a form: the flat schema that clients can show, and the check of an answer."""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake

from ..definition.standard_failures import InvalidInput
from ..errors import DefinitionError
from ..schemas import Schema, encode_json, inline
from .peers import ELICIT, Json

T = TypeVar("T")

_SCALARS = ("string", "number", "integer", "boolean")
_NULL = {"type": "null"}
# Clients refuse a whole form for any other.
_FORMATS = ("email", "uri", "date", "date-time")


class Form(Generic[T]):
    """One question, whose answer is a `model`."""

    def __init__(self, message: str, model: type[T]) -> None:
        self.key, self._adapter = to_snake(model.__name__), TypeAdapter(model)
        schema = inline(self._adapter.json_schema())
        if "properties" not in schema:
            raise DefinitionError(f"elicit takes a model with fields, not {model.__name__}.")
        fields = {name: _field(name, field) for name, field in schema["properties"].items()}
        # A form has no null, so a field that may be one is left empty instead.
        required, types = schema.get("required", []), schema["properties"]
        self._empty = dict.fromkeys(n for n in required if _NULL in types[n].get("anyOf", ()))
        required = [name for name in required if name not in self._empty]
        flat = {"type": "object", "properties": fields, "required": required}
        self.request = form_request(message, flat)

    def parse(self, content: object) -> T:
        content = self._empty | content if isinstance(content, dict) else content
        try:
            return self._adapter.validate_json(encode_json(content))
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
            raise InvalidInput.of(
                (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
                for fault in faults
            ) from None


def form_request(message: str, schema: Schema) -> Json:
    params = {"mode": "form", "message": message, "requestedSchema": schema}
    return {"method": ELICIT, "params": params}


def _field(name: str, schema: Schema) -> Schema:
    field = _plain(schema)
    if field.get("type") == "array":
        items = field["items"] = _plain(field.get("items", {}))
        is_shown = items.get("type", "string") == "string" and {"enum", "anyOf"} & items.keys()
    else:
        is_shown = field.get("type") in _SCALARS
    if not is_shown:
        raise DefinitionError(
            f"A form cannot hold the field {name!r}. Use text, a number, a boolean, a choice of "
            "strings, or a list of such choices."
        )
    return field


def _plain(schema: Schema) -> Schema:
    """Write an optional field as its type, and a constant as a choice of one."""
    field: dict[str, Any] = {key: value for key, value in schema.items() if value is not None}
    others = [each for each in field.get("anyOf", ()) if each.get("type") != "null"]
    if len(others) == 1 and "type" in others[0]:
        del field["anyOf"]
        field = others[0] | field
    if "const" in field:
        field["enum"] = [field.pop("const")]
    if field.get("format") not in _FORMATS:
        field.pop("format", None)
    return field
