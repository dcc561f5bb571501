"""A set of named, typed fields: a capability's arguments, or a failure's data."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaMode
from pydantic_core import to_json

from ..errors import DefinitionError
from ..schemas import Schema
from ..schemas.core import takes_only_scalars
from ..schemas.exact import Exact
from ..schemas.trees import Untitled
from ..schemas.validation import Validator
from .signatures import REQUIRED, Parameter


class Record:
    """Converts fields between their Python names and values and their wire form."""

    def __init__(
        self,
        owner: str,
        parameters: Sequence[Parameter],
        *,
        mode: JsonSchemaMode,
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        # Numbered fields keep names such as `schema` and `json` clear of BaseModel's own.
        self._names = {f"field_{n}": parameter.name for n, parameter in enumerate(parameters)}
        fields: dict[str, Any] = {
            slot: _field(parameter, (descriptions or {}).get(parameter.name))
            for slot, parameter in zip(self._names, parameters, strict=True)
        }
        extra: Literal["forbid", "ignore"] = "forbid" if mode == "validation" else "ignore"
        try:
            config = ConfigDict(extra=extra, allow_inf_nan=False)
            self._model: type[BaseModel] = create_model(owner, __config__=config, **fields)
            self.schema: Schema = self._model.model_json_schema(
                schema_generator=Exact if mode == "validation" else Untitled, mode=mode
            )
        except PydanticUserError as error:
            raise not_json(owner, error) from error
        del self.schema["title"]
        self._validator = Validator(self._model)
        self.wire_names = {
            name: _wire_name(self._model.model_fields[slot]) for slot, name in self._names.items()
        }
        fields = self._model.model_fields
        self.omissible = {_wire_name(field) for field in fields.values() if field.exclude_if}

    def schema_by(self, generator: type[Untitled]) -> Schema:
        """Return the fields' input schema as another schema generator writes it."""
        return self._model.model_json_schema(schema_generator=generator)

    def parse(self, data: object) -> dict[str, Any]:
        """Validate wire data into Python values, keyed by Python name."""
        if isinstance(data, dict) and self._may_nest is not None:
            # A list or an object that will be refused anyway is emptied, since an error copies it.
            others = data.keys() - self._may_nest
            data = data | {name: [] for name in others if isinstance(data[name], list | dict)}
        # JSON mode gives every surface one set of rules, strict models included.
        values = self._validator.validate(to_json(data)).__dict__
        return {name: values[slot] for slot, name in self._names.items()}

    @cached_property
    def _may_nest(self) -> set[str] | None:
        """Return the wire names that may hold a list or an object, or None if unknown."""
        fields = self._model.model_fields
        if not all(isinstance(field.validation_alias, str) for field in fields.values()):
            return None
        node: Any = self._model.__pydantic_core_schema__
        while "fields" not in node:
            node = node["schema"]
        nesting = (slot for slot, field in node["fields"].items() if not takes_only_scalars(field))
        return {_wire_name(fields[slot]) for slot in nesting}

    def rename(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Key Python values by their wire names."""
        return {self.wire_names.get(name, name): value for name, value in values.items()}

    def build(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Validate Python values. Return them with their defaults, and as wire data."""
        record = self._model.model_validate(self.rename(values))
        complete = {name: getattr(record, slot) for slot, name in self._names.items()}
        return complete, record.model_dump(mode="json", by_alias=True)


def not_json(owner: str, error: Exception) -> DefinitionError:
    cause = str(error).partition(". ")[0].partition("\n")[0]
    return DefinitionError(
        f"{owner} uses a type that has no JSON form ({cause}). Use a pydantic model, a "
        "dataclass or a built-in type, or give the parameter the default `inject()` if it "
        "is a service."
    )


def _wire_name(field: FieldInfo) -> str:
    return field.validation_alias if isinstance(field.validation_alias, str) else str(field.alias)


def _field(parameter: Parameter, description: str | None) -> tuple[Any, Any]:
    annotation, metadata = parameter.annotation, []
    if get_origin(annotation) is Annotated:
        annotation, *metadata = get_args(annotation)
    default = ... if parameter.default is REQUIRED else parameter.default
    # Ours comes first, so that the definition's own alias and description win.
    ours = Field(alias=parameter.name, description=description)
    return Annotated[annotation, ours, *metadata], default
