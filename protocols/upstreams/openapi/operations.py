"""An OpenAPI 3 or Swagger 2 document as the tools of a UTCP manual.

UTCP's own converter drops operations with no id, form bodies and relative servers, and leaves
nested references dangling. The tools and arguments that it does make keep their names here.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

from fanlight.capabilities.schemas import Schema, inline, map_children, resolve

from ..config.documents import Malformed
from ..config.templates import ApiKey, Template
from ..config.variables import Scope
from ..schemas import MOST_PARTS
from .security import Security

_METHODS = ("get", "post", "put", "patch", "delete")
_SEPARATORS = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
_SEPARATORS |= {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
# An output schema only gives programs their types, and a large API has a thousand of them.
_OUTPUT_PARTS = 150
_FORM = "application/x-www-form-urlencoded"
# The transport sets these, and a caller must not.
_OWN_HEADERS = ("accept", "content-type", "content-length", "authorization", "host")


def is_openapi(document: Any) -> bool:
    return isinstance(document, dict) and not {"openapi", "swagger", "paths"}.isdisjoint(document)


class OpenApi:
    """Turns an OpenAPI document's operations into tools."""

    def __init__(self, document: Schema, manual: Template, address: str, scope: Scope) -> None:
        self._document, self._manual, self._address = document, manual, address
        self._security = Security(document, manual, address, scope)

    def operations(self) -> Iterator[tuple[str, str, Schema]]:
        """Each path and method, with its path's parameters and servers folded in."""
        for path, item in _mapping(self._document.get("paths")).items():
            item = self._follow(item)
            for method, operation in item.items():
                if method.lower() in _METHODS and isinstance(operation, dict):
                    both = [*(item.get("parameters") or ()), *(operation.get("parameters") or ())]
                    folded = {"servers": item.get("servers")} | operation | {"parameters": both}
                    yield path, method.upper(), folded

    def tool(self, path: str, method: str, operation: Schema) -> dict[str, Any]:
        parameters = self._parameters(operation)
        inputs = [p for p in parameters if p["in"] in ("path", "query", "header", "cookie")]
        properties = {p["name"]: self._parameter_schema(p) for p in inputs}
        required = [p["name"] for p in inputs if p.get("required") or p["in"] == "path"]
        for name in re.findall(r"\{([^{}]+)\}", path):
            properties.setdefault(name, {})

        body_field = "requestBody" if "body" in properties else "body"
        content_type, body, is_required = self._body(operation, parameters)
        if body is not None:
            properties[body_field] = body
            required += [body_field] * is_required
        schema = {"properties": properties, "required": required, "additionalProperties": False}
        texts = (str(operation.get(key) or "").strip() for key in ("summary", "description"))
        return {
            "name": operation.get("operationId") or _name_of(method, path),
            "description": "\n\n".join(filter(None, dict.fromkeys(texts))) or f"{method} {path}",
            "inputs": _writable(inline(schema, self._document, MOST_PARTS)),
            "outputs": inline(self._output(operation), self._document, _OUTPUT_PARTS),
            "tool_call_template": {
                "call_template_type": "http",
                "http_method": method,
                "url": f"{self._server(operation).rstrip('/')}/{path.lstrip('/')}",
                "content_type": content_type,
                "body_field": body_field,
                "header_fields": [p["name"] for p in inputs if p["in"] == "header"],
                "cookie_fields": [p["name"] for p in inputs if p["in"] == "cookie"],
                "query_styles": {p["name"]: _style(p) for p in inputs if p["in"] == "query"},
                "auth": self._security.auth_for(operation),
            },
        }

    def _server(self, operation: Schema) -> str:
        if self._manual.base_url:
            return self._manual.base_url
        document = self._document
        if servers := operation.get("servers") or document.get("servers"):
            url = str(servers[0].get("url", "/"))
            for name, variable in _mapping(servers[0].get("variables")).items():
                url = url.replace(f"{{{name}}}", str(variable.get("default", "")))
        else:
            url = document.get("basePath") or "/"
            if host := document.get("host"):
                schemes = document.get("schemes") or [urlsplit(self._address).scheme or "https"]
                url = f"{'https' if 'https' in schemes else schemes[0]}://{host}{url}"
        if "://" not in (url := urljoin(self._address, url)):
            raise Malformed("the document names no server. Give the manual a `base_url`")
        return url

    def _parameters(self, operation: Schema) -> list[Schema]:
        found = {}
        for parameter in map(self._follow, operation["parameters"]):
            if "name" in parameter and "in" in parameter:
                name, place = str(parameter["name"]), parameter["in"]
                found[place, name.lower() if place == "header" else name] = parameter
        supplied = {("header", name) for name in _OWN_HEADERS}
        if isinstance(key := self._manual.auth_tools, ApiKey):
            supplied |= {(key.location, key.var_name), (key.location, key.var_name.lower())}
        return [parameter for place, parameter in found.items() if place not in supplied]

    def _parameter_schema(self, parameter: Schema) -> Schema:
        # Swagger 2 writes the schema's keywords on the parameter itself.
        schema = parameter.get("schema") or _media(parameter)[1] or parameter
        return _mapping(schema) | _description(parameter)

    def _body(self, operation: Schema, parameters: list[Schema]) -> tuple[str, Schema | None, bool]:
        if body := self._follow(operation.get("requestBody")):
            kind, schema = _media(body)
            return kind, schema | _description(body), bool(body.get("required"))
        for parameter in parameters:
            if parameter["in"] == "body":
                schema = self._parameter_schema(parameter)
                return "application/json", schema, bool(parameter.get("required"))
        if fields := [parameter for parameter in parameters if parameter["in"] == "formData"]:
            required = [field["name"] for field in fields if field.get("required")]
            properties = {field["name"]: self._parameter_schema(field) for field in fields}
            schema = {"type": "object", "properties": properties, "required": required}
            is_multipart = operation.get("consumes") == ["multipart/form-data"]
            return "multipart/form-data" if is_multipart else _FORM, schema, bool(required)
        return "application/json", None, False

    def _output(self, operation: Schema) -> Schema:
        responses = _mapping(operation.get("responses"))
        status = min((code for code in responses if code.startswith("2")), default="default")
        response = self._follow(responses.get(status))
        kind, schema = _media(response)
        return _mapping(response.get("schema")) or (schema if "json" in kind else {})

    def _follow(self, node: Any) -> Schema:
        for _ in range(10):
            if not isinstance(reference := _mapping(node).get("$ref"), str):
                break
            node = resolve(self._document, reference)
        return _mapping(node)


def _mapping(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def _description(node: Schema) -> Schema:
    return {"description": node["description"]} if node.get("description") else {}


def _media(node: Schema) -> tuple[str, Schema]:
    """The media type to use, JSON if there is one, and its schema."""
    content = _mapping(node.get("content"))
    kind = min(content, key=lambda kind: ("json" not in kind, kind != _FORM), default="*/*")
    schema = _mapping(_mapping(content.get(kind)).get("schema"))
    return "application/json" if "*" in kind else kind, schema


def _style(parameter: Schema) -> str:
    if "content" in parameter:
        return ""
    if "schema" not in parameter:
        return _SEPARATORS.get(parameter.get("collectionFormat", "csv"), "form")
    style = str(parameter.get("style", "form"))
    return style if parameter.get("explode", style == "form") else _SEPARATORS.get(style, style)


def _writable(schema: Schema) -> Schema:
    """A read-only property is required in responses alone."""
    schema = map_children(schema, _writable)
    if isinstance(required := schema.get("required"), list):
        properties = _mapping(schema.get("properties"))
        schema["required"] = [
            n for n in required if not _mapping(properties.get(n)).get("readOnly")
        ]
    return schema


def _name_of(method: str, path: str) -> str:
    return "_".join([method.lower(), *re.findall(r"[^\W_]+", path)])
