"""The input and output of a contract: a schema, and the conversion that enforces it."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Protocol

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, PydanticSerializationError, to_json

from ..schemas import Schema
from ..schemas.budget import OverBudget
from ..schemas.checks import MOST_ISSUES
from ..schemas.effort import OutOfTries
from ..schemas.trees import Untitled
from ..schemas.validation import faults_in
from .records import Record, not_json
from .signatures import Parameter
from .standard_failures import InvalidInput

_AMBIGUOUS = (
    "The input nests too many values that could each be of several types. Send a smaller one, "
    "or ask the gateway's operator to give that union a discriminator"
)


class Input(Protocol):
    """Describes and checks a capability's arguments."""

    @property
    def schema(self) -> Schema:
        """Return an object schema. It may hold `$defs`, which `schemas.inline` removes."""

    def parse(self, arguments: object) -> dict[str, Any]:
        """Turn wire data into the handler's keyword arguments, or raise `InvalidInput`."""


class Output(Protocol):
    """Describes, checks and encodes a capability's result."""

    @property
    def schema(self) -> Schema: ...

    def dump(self, value: Any) -> Any:
        """Turn the handler's result into plain JSON data."""


class TypedInput:
    """The input that a function's parameters declare."""

    def __init__(
        self, owner: str, parameters: Sequence[Parameter], descriptions: Mapping[str, str]
    ) -> None:
        self.parameters = tuple(parameters)
        self.record = Record(owner, parameters, mode="validation", descriptions=descriptions)
        self.schema = self.record.schema

    def parse(self, arguments: object) -> dict[str, Any]:
        enough = len(self.parameters) + MOST_ISSUES
        if isinstance(arguments, dict) and len(arguments) > enough:
            # So many keys cannot all be arguments, and a few of the others show the fault.
            known = {n: arguments[n] for n in self.schema["properties"] if n in arguments}
            arguments = dict(islice(arguments.items(), enough)) | known
        try:
            return self.record.parse(arguments)
        except ValidationError as error:
            raise InvalidInput.of(map(self._issue, faults_in(error))) from None
        except OutOfTries:
            raise InvalidInput.of([("", _AMBIGUOUS)]) from None
        except OverBudget as refusal:
            raise InvalidInput.of([("", str(refusal))]) from None
        except PydanticSerializationError:
            raise InvalidInput.of([("", "The input is not valid JSON data")]) from None

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Key a Python call's arguments by their wire names."""
        named = {p.name: value for p, value in zip(self.parameters, args, strict=False)}
        if len(named) < len(args) or named.keys() & kwargs.keys():
            raise TypeError("Too many positional arguments, or one that is given twice.")
        return self.record.rename({**named, **kwargs})

    def _issue(self, error: ErrorDetails) -> tuple[str, str]:
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            known = ", ".join(self.record.wire_names.values()) or "none"
            message = f"Unknown argument (the arguments are: {known})"
        return ".".join(map(str, error["loc"])), message


class TypedOutput:
    """The output that a function's return type declares."""

    def __init__(self, owner: str, annotation: Any) -> None:
        self.annotation = annotation
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
            self.schema = self._adapter.json_schema(schema_generator=Untitled, mode="serialization")
        except PydanticUserError as error:
            raise not_json(owner, error) from error

    def dump(self, value: Any) -> Any:
        checked = self._adapter.validator.validate_python(value, by_name=True)
        return self._adapter.serializer.to_python(
            checked, mode="json", by_alias=True, warnings="error"
        )

    def parse(self, data: Any) -> Any:
        return self._adapter.validate_json(to_json(data), by_name=True)
