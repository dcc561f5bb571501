"""An OpenAPI 3 or Swagger 2 document's operations as tools.

UTCP's own converter drops operations with no id, form bodies and relative servers, and leaves
nested references dangling. The tools and arguments that it does make keep their names here.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from fanlight.capabilities.schemas import Schema
from fanlight.content.formats.openapi import swagger
from fanlight.content.formats.openapi.document import Document, folded, mapping

from ..config.documents import Malformed
from ..config.templates import ApiKey, Auth, Template, web_address
from ..config.variables import Scope
from ..connection import Listing, Tool
from ..http.requests import Operation, Parameter
from ..schemas import MOST_PARTS, clean
from .content import accept_header, payload_of, preferred, style_of, writable
from .descriptions import description_of
from .security import Security

_USUAL_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_OTHER_METHODS = ("HEAD", "OPTIONS", "QUERY", "TRACE")
# Where parameters share a name, the first of these keeps it.
_PLACES = {"path": "simple", "header": "simple", "cookie": "form", "query": "form"}
# An output schema only gives programs their types, and a large API has a thousand of them.
_OUTPUT_PARTS = 150
# The transport sets these, and a caller must not.
_OWN_HEADERS = ("accept", "content-type", "content-length", "authorization", "host")


class OpenApi:
    """Turns an OpenAPI document's operations into tools. `address` is where it was fetched from."""

    def __init__(self, document: Document, manual: Template, address: str, scope: Scope) -> None:
        self._document, self._root = document, document.root
        self._manual, self._address = manual, address
        self._security = Security(document, manual, address, scope)

    def operations(self, listing: Listing) -> list[tuple[str, str, Schema]]:
        """Return each path and method, with its path's parameters and servers folded in."""
        document, found = self._document, []
        for name in mapping(self._root.get("webhooks")):
            listing.leave_out(f"webhook {name}", "the API makes such requests, and takes none")
        for path, item in document.follow(self._root.get("paths")).items():
            item = document.follow(item) if not path.startswith("x-") else {}
            for method in mapping(item.get("additionalOperations")):
                listing.leave_out(f"{method} {path}", "the method is not supported")
            for method, operation in item.items():
                is_method = method.upper() in _USUAL_METHODS + _OTHER_METHODS
                if is_method and isinstance(operation, dict):
                    followed = document.follow(operation)
                    if followed or not operation:
                        found.append((path, method.upper(), folded(item, followed)))
            for problem in self.problems():
                listing.leave_out(path, problem)
        for problem in self.problems():
            listing.leave_out("its paths", problem)
        # Ids are often repeated for a HEAD, and the first operation keeps the name.
        return sorted(found, key=lambda operation: operation[1] in _OTHER_METHODS)

    def problems(self) -> list[str]:
        """Return what has been left out since this was last called."""
        problems, self._document.problems = self._document.problems, []
        return list(dict.fromkeys(problems))

    def tool(self, path: str, method: str, operation: Schema) -> Tool:
        if method == "TRACE":
            raise Malformed("TRACE would show the credentials to its caller")
        if operation.get("callbacks"):
            self._document.problems.append("its callbacks are not received")
        output, kinds = self._output(operation)
        target = Operation(
            method=method,
            url=f"{self._server(operation).rstrip('/')}/{path.lstrip('/')}",
            headers=accept_header(kinds),
            auth=self._security.auth_for(operation),
        )
        target, inputs = self._with_inputs(target, operation)
        return Tool(
            name=str(operation.get("operationId") or _name_of(method, path)),
            description=description_of(operation, self._root) or f"{method} {path}",
            inputs=clean(inputs),
            outputs={} if method in ("HEAD", "OPTIONS") else clean(output),
            read_only=method in ("GET", *_OTHER_METHODS),
            idempotent=method in ("PUT", "DELETE"),
            is_deprecated=operation.get("deprecated") is True,
            is_http=True,
            target=target,
        )

    def _with_inputs(self, target: Operation, operation: Schema) -> tuple[Operation, Schema]:
        document, declared = self._document, self._parameters(operation, target.placeholders)
        arguments = _named([p for p in declared if p["in"] in _PLACES])
        schemas = {name: _schema_of(name, parameter) for name, parameter in arguments.items()}
        inputs = document.inline({"properties": schemas}, MOST_PARTS)
        for schema in inputs["properties"].values():
            schema.pop("readOnly", None)  # An id's type may be shared with replies.
        inputs["required"] = [
            name
            for name, p in arguments.items()
            if p["in"] == "path" or (p.get("required") and not _is_supplied(p, target.auth))
        ]
        inputs["additionalProperties"] = False
        target = replace(
            target,
            parameters={name: _parameter(p, document) for name, p in arguments.items()},
            body_argument="requestBody" if "body" in arguments else "body",
        )
        if operation.get("requestBody"):
            body = document.follow(operation["requestBody"])
        elif not (body := swagger.request_body(declared, self._listed(operation, "consumes"))):
            return target, inputs
        payload = payload_of(mapping(body.get("content")), document)
        about = _description(body) if not payload.body.is_file else {}
        inputs["properties"][target.body_argument] = writable(payload.schema) | about
        inputs["required"] += [target.body_argument] * bool(body.get("required"))
        needs_body = bool(body.get("required")) and "json" in payload.body.media_type
        target = replace(target, body=payload.body, upload=payload.upload, needs_body=needs_body)
        return target, inputs

    def _server(self, operation: Schema) -> str:
        if self._manual.base_url:
            return self._manual.base_url
        root = self._root
        if servers := operation.get("servers") or root.get("servers"):
            url = str(servers[0].get("url", "/"))
            for name, variable in mapping(servers[0].get("variables")).items():
                url = url.replace(f"{{{name}}}", str(variable.get("default", "")))
        else:
            url = root.get("basePath") or "/"
            if host := root.get("host"):
                schemes = self._listed(operation, "schemes")
                schemes = schemes or [urlsplit(self._address).scheme or "https"]
                url = f"{'https' if 'https' in schemes else schemes[0]}://{host}{url}"
        try:
            return web_address(urljoin(self._address, url))
        except ValueError:
            raise Malformed("the document names no server. Give the manual a `base_url`") from None

    def _parameters(self, operation: Schema, used: list[str]) -> list[Schema]:
        found = {}
        for parameter in map(self._document.follow, operation["parameters"]):
            if "name" in parameter and parameter.get("in") in (*_PLACES, "body", "formData"):
                name, place = str(parameter["name"]), parameter["in"]
                key = place, name.lower() if place == "header" else name
                found[key] = swagger.upgraded(parameter | {"name": name})
            elif parameter:
                self._document.problems.append("a parameter has no name, or no known `in`")
        for name in used:
            if ("path", name) not in found:  # As in `/search?q={q}`.
                declared = found.pop(("query", name), {"name": name, "schema": {}})
                found["path", name] = declared | {"in": "path", "style": "simple", "explode": False}
        given = [self._manual.auth_tools] if self._manual.auth_tools else []
        return [
            # A path parameter that its path lacks can only be meant for the query.
            parameter | {"in": "query"} if place == "path" and name not in used else parameter
            for (place, name), parameter in found.items()
            if not (_is_supplied(parameter, given) or (place == "header" and name in _OWN_HEADERS))
        ]

    def _output(self, operation: Schema) -> tuple[Schema, list[str]]:
        """Return the schema of a success, and the media types that it comes in."""
        responses = mapping(operation.get("responses"))
        status = min((code for code in responses if code.startswith("2")), default="default")
        response = self._document.follow(responses.get(status))
        content = mapping(response.get("content"))
        kind = preferred(content)
        schema = mapping(content.get(kind)).get("schema") if "json" in kind or "*" in kind else {}
        output = self._document.inline(mapping(response.get("schema") or schema), _OUTPUT_PARTS)
        return output, list(content) or self._listed(operation, "produces")

    def _listed(self, operation: Schema, key: str) -> list[str]:
        """Return a list from a Swagger operation, or else from the document's root."""
        values = operation.get(key, self._root.get(key))
        return list(map(str, values)) if isinstance(values, list) else []


def _named(parameters: list[Schema]) -> dict[str, Schema]:
    """Give each parameter an argument's name. Where two clash, one is called such as `id_query`."""
    first = {
        parameter["name"]: parameter
        for place in reversed(_PLACES)
        for parameter in parameters
        if parameter["in"] == place
    }
    named = {}
    for parameter in parameters:
        name = parameter["name"]
        while first.get(name, parameter) is not parameter or name in named:
            name += f"_{parameter['in']}"
        named[name] = parameter
    return named


def _parameter(parameter: Schema, document: Document) -> Parameter:
    place = parameter["in"]
    return Parameter(
        parameter["name"],
        place,
        style_of(parameter, _PLACES[place], document),
        preferred(content) if (content := mapping(parameter.get("content"))) else "",
        allows_reserved=parameter.get("allowReserved") is True,
    )


def _schema_of(argument: str, parameter: Schema) -> Schema:
    content = mapping(parameter.get("content"))
    schema = parameter.get("schema") or mapping(content.get(preferred(content))).get("schema")
    about = _description(parameter)
    if argument != parameter["name"]:
        whose = f"The {parameter['in']}'s `{parameter['name']}`."
        about = {"description": f"{whose} {about.get('description', '')}".strip()}
    return mapping(schema) | about


def _is_supplied(parameter: Schema, credentials: Iterable[Auth]) -> bool:
    place, name = parameter["in"], parameter["name"].lower()
    keys = (auth for auth in credentials if isinstance(auth, ApiKey))
    return any((key.location, key.var_name.lower()) == (place, name) for key in keys)


def _description(node: Schema) -> Schema:
    about = node.get("description")
    return {"description": about} if about and isinstance(about, str) else {}


def _name_of(method: str, path: str) -> str:
    return "_".join([method.lower(), *re.findall(r"[^\W_]+", path)])
