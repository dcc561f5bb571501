"""A manual's text as tools. A tool that cannot be served is left out, with a warning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import Field, TypeAdapter

from ..cli.shell import arguments_of
from ..config.documents import Malformed, parse, validate
from ..config.entries import Entry
from ..config.templates import CliTemplate, HttpTemplate, Model, OAuth2, Template, read_template
from ..openapi.operations import OpenApi, is_openapi
from ..openapi.security import check_address
from ..schemas import clean
from ..tools import Tool, as_data
from .requests import PLACEHOLDER


class _Described(Model):
    name: str = Field(min_length=1)
    description: str = ""
    inputs: dict[str, Any] = Field(default_factory=dict)
    outputs: dict[str, Any] = Field(default_factory=dict)
    template: dict[str, Any] = Field(alias="tool_call_template")


_DESCRIBED = TypeAdapter(_Described)


@dataclass
class ManualTools:
    tools: list[Tool] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The names of the tools that are not served, by the reason."""


def read_manual(text: str, entry: Entry, manual: Template, address: str) -> ManualTools:
    """`address` is where the text was fetched from, if it was."""
    listing = ManualTools()
    for label, make in _makers(_document(text, manual), entry, manual, address):
        try:
            listing.tools.append(make())
        except Malformed as error:
            listing.left_out.setdefault(str(error), []).append(label)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            # An OpenAPI document can be misshapen in more ways than are worth naming.
            listing.left_out.setdefault("the description is malformed", []).append(label)
    return listing


def _document(text: str, manual: Template) -> Any:
    if isinstance(manual, CliTemplate) and not text.lstrip().startswith(("{", "[")):
        # A program may print a banner before its manual.
        _, brace, rest = text.partition("\n{")
        for candidate in (brace + rest, brace + rest.partition("\n")[0]):
            if isinstance(document := as_data(candidate), dict):
                return document
    return parse(text)


def _makers(
    document: Any, entry: Entry, manual: Template, address: str
) -> Iterator[tuple[str, Callable[[], Tool]]]:
    def from_operation(api: OpenApi, *operation: Any) -> Tool:
        described = validate(_DESCRIBED, api.tool(*operation))
        return _tool(described, _template(described.template, entry, manual, address))

    def from_tool(data: Any) -> Tool:
        described = validate(_DESCRIBED, data)
        _check_protocol(described.template, manual)
        filled = entry.scope.fill(described.template)
        return _tool(described, _template(filled, entry, manual, address))

    if is_openapi(document):
        api = OpenApi(document, manual, address, entry.scope)
        for path, method, operation in api.operations():
            yield f"{method} {path}", partial(from_operation, api, path, method, operation)
        return
    tools = document.get("tools") if isinstance(document, dict) else document
    if not isinstance(tools, list):
        raise Malformed("it is neither a UTCP manual nor an OpenAPI document")
    for index, data in enumerate(tools):
        name = data.get("name") if isinstance(data, dict) else None
        yield str(name or f"tools[{index}]"), partial(from_tool, data)


def _check_protocol(template: dict[str, Any], manual: Template) -> None:
    """A manual on the network must not be able to run commands or read files unasked."""
    kind = template.get("call_template_type")
    if kind not in (manual.allowed_communication_protocols or (manual.call_template_type,)):
        raise Malformed(f"the manual's `allowed_communication_protocols` does not list {kind!r}")


def _template(data: dict[str, Any], entry: Entry, manual: Template, address: str) -> Template:
    _check_protocol(data, manual)
    template = read_template(data)
    if isinstance(template, HttpTemplate):
        is_operators = manual.base_url and template.url.startswith(
            manual.base_url.rstrip("/") + "/"
        )
        check_address(template.url, "" if is_operators else address)
        if isinstance(template.auth, OAuth2) and template.auth != manual.auth_tools:
            check_address(template.auth.token_url, address)
    entry.scope.secrets.collect(template.model_dump())
    return template


def _tool(described: _Described, template: Template) -> Tool:
    inputs = clean(described.inputs)
    # A placeholder is an argument, whether or not the manual declares it.
    method, used = "", []
    if isinstance(template, HttpTemplate):
        method, used = template.http_method, PLACEHOLDER.findall(template.url)
    elif isinstance(template, CliTemplate):
        used = arguments_of(template.commands)
    for name in used:
        inputs.setdefault("properties", {}).setdefault(name, {})
    return Tool(
        name=described.name,
        description=described.description,
        inputs=inputs,
        outputs=clean(described.outputs),
        read_only=method == "GET" or not isinstance(template, HttpTemplate | CliTemplate),
        idempotent=method in ("PUT", "DELETE"),
        target=template,
    )
