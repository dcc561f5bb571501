"""`@resource` and `@prompt`: functions that MCP clients read, and that users pick from a menu."""

import base64
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ParamSpec, TypeAlias, TypeVar, Unpack, overload

from pydantic_core import to_jsonable_python

from ..errors import DefinitionError
from ..schemas import Schema, encode_json
from .contracts import AnyCapability, Capability
from .decorators import Decorator, Options, declare

P = ParamSpec("P")
R = TypeVar("R")

Completers: TypeAlias = Mapping[str, Callable[..., Iterable[str] | Awaitable[Iterable[str]]]]

APP_TYPE = "text/html;profile=mcp-app"

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_EXPRESSION = re.compile(r"\{[+#./;?&]?([^{}]*)\}")


def resource(
    uri: str,
    /,
    *,
    mime_type: str | None = None,
    complete: Completers | None = None,
    **options: Unpack[Options],
) -> Decorator:
    """Serve what a function returns at a URI. Each `{variable}` in it is a parameter."""
    if not (isinstance(uri, str) and _SCHEME.match(uri)):
        raise DefinitionError('@resource takes a URI, as in @resource("notes://{id}").')
    mime_type = mime_type or (APP_TYPE if uri.startswith("ui://") else None)

    def decorate(function: Callable[P, R]) -> Capability[P, R]:
        made = _declared(function, complete, options, kind="resource", output=Contents(mime_type))
        schema = made.contract.input.schema
        variables = {v.rstrip("*") for found in _EXPRESSION.findall(uri) for v in found.split(",")}
        if not {*schema.get("required", ())} <= variables <= schema["properties"].keys():
            raise DefinitionError(
                f"{made.name} takes ({', '.join(schema['properties'])}), but {uri} has "
                f"({', '.join(sorted(variables))}). Make them the same."
            )
        return replace(made.contract, uri=uri).implement(function)

    return decorate


@overload
def prompt(function: Callable[P, R], /) -> Capability[P, R]: ...
@overload
def prompt(*, complete: Completers | None = None, **options: Unpack[Options]) -> Decorator: ...
def prompt(
    function: Callable[..., Any] | None = None,
    /,
    *,
    complete: Completers | None = None,
    **options: Unpack[Options],
) -> Any:
    """Serve what a function returns as a prompt's messages."""

    def decorate(function: Callable[..., Any]) -> AnyCapability:
        return _declared(function, complete, options, kind="prompt", output=_Messages())

    return decorate if function is None else decorate(function)


class Contents:
    """The output of a resource: text, bytes or JSON data. None means that there is none."""

    schema: Schema = {}

    def __init__(self, mime_type: str | None) -> None:
        self.mime_type = mime_type

    def dump(self, value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, bytes):
            body, usual = {"blob": base64.b64encode(value).decode()}, "application/octet-stream"
        elif isinstance(value, str):
            body, usual = {"text": value}, "text/plain"
        else:
            text = encode_json(to_jsonable_python(value, by_alias=True)).decode()
            body, usual = {"text": text}, "application/json"
        return body | {"mimeType": self.mime_type or usual}


class _Messages:
    """The output of a prompt: text, a content block or a message, or a list of those."""

    schema: Schema = {}

    def dump(self, value: Any) -> Any:
        data = to_jsonable_python(value, by_alias=True, exclude_none=True)
        return list(map(_message, data if isinstance(data, list) else [data]))


def _message(item: Any) -> dict[str, Any]:
    message = (
        item if isinstance(item, dict) and "role" in item else {"role": "user", "content": item}
    )
    if isinstance(text := message["content"], str):
        return message | {"content": {"type": "text", "text": text}}
    return message


def _declared(
    function: Callable[..., Any], complete: Completers | None, options: Options, **fields: Any
) -> AnyCapability:
    contract = declare(function, {"read_only": True, **options})
    if unknown := (complete or {}).keys() - contract.input.schema["properties"].keys():
        raise DefinitionError(f"{contract.name} has no parameter {min(unknown)!r} to complete.")
    completers = {}
    for name, completer in (complete or {}).items():
        own = declare(completer, {"name": f"{contract.name}_completion", "read_only": True})
        if name not in own.input.schema["properties"]:
            raise DefinitionError(f"{contract.name}: what completes {name!r} must take `{name}`.")
        completers[name] = replace(own, public=contract.public, scopes=contract.scopes).implement(
            completer
        )
    return replace(contract, completers=completers, **fields).implement(function)
