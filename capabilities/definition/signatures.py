"""Read what a definition declares: its type hints and its docstring."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

import docstring_parser

from ..errors import DefinitionError

REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    annotation: Any
    default: Any = REQUIRED


@dataclass(frozen=True, slots=True)
class Docstring:
    description: str
    parameters: dict[str, str]


def name_of(thing: object) -> str:
    return getattr(thing, "__name__", None) or repr(thing)


def hints_of(definition: object) -> dict[str, Any]:
    if isinstance(definition, partial):
        definition = definition.func
    if not (inspect.isroutine(definition) or inspect.isclass(definition)):
        # An object that is called. One that wraps a function has the function's hints.
        definition = getattr(definition, "__wrapped__", type(definition).__call__)
    try:
        return get_type_hints(definition, include_extras=True)
    except NameError as error:
        raise DefinitionError(
            f"{name_of(definition)}: cannot resolve a type hint ({error}). "
            "Define or import that type at module level, before this definition."
        ) from error


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """List a function's parameters, each of which must have a type and take a keyword."""
    owner, hints = name_of(function), hints_of(function)
    parameters = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise DefinitionError(
                f"{owner}: callers pass arguments by name, so `{name}` cannot be "
                f"{parameter.kind.description}. Declare it as an ordinary parameter."
            )
        if name == "self" and name not in hints:
            raise DefinitionError(
                f"{owner} is a method with no object yet. Leave it undecorated in its class, "
                f"and register `capability(instance.{owner})`."
            )
        if name not in hints:
            raise DefinitionError(f"{owner}: `{name}` has no type. Add one, as in `{name}: str`.")
        parameters.append(Parameter(name, hints[name], parameter.default))
    return parameters


def return_type_of(function: Callable[..., Any]) -> Any:
    hints = hints_of(function)
    if "return" not in hints:
        raise DefinitionError(
            f"{name_of(function)} has no return type. Add one, as in `-> str` or `-> None`."
        )
    return hints["return"]


def docstring_of(function: Callable[..., Any]) -> Docstring:
    """Split a Google, NumPy or Sphinx docstring into its prose and its parameters."""
    parsed = docstring_parser.parse(inspect.getdoc(function) or "")
    return Docstring(
        description=(parsed.description or "").strip(),
        parameters={
            entry.arg_name: " ".join(entry.description.split())
            for entry in parsed.params
            if entry.description
        },
    )
