"""Write one operation of an OpenAPI document: its request, its responses and their examples."""

from collections.abc import Iterator
from typing import Any

from fanlight.capabilities.schemas import Schema

from ..markdown.front_keys import listed_texts
from ..markdown.writing import blocks, bullets, code, container, escape, fenced, heading, link
from ..reading import Reading
from . import swagger
from .description import Description, Operation
from .document import METHODS, listed, mapping
from .fields import FieldWriter, clean, words

# In a large API nearly every type leads to every other, so its operations share this many parts.
_ALL_PARTS, _LEAST_PARTS, _MOST_PARTS = 300_000, 200, 1000
_MOST_EXAMPLES = 10
_PLACES = {
    "path": "Path parameters",
    "query": "Query parameters",
    "querystring": "Query string",
    "header": "Headers",
    "cookie": "Cookies",
    "": "Other parameters",
}
_IN_BODY = ("body", "formData")


class OperationWriter:
    """Writes the operations of one document."""

    def __init__(self, description: Description, reading: Reading) -> None:
        self.fields = FieldWriter(description, reading)
        self._root, self._follow = description.document.root, description.document.follow
        self._text = description.document.text
        share = _ALL_PARTS // (len(description.operations) or 1)
        self._room = min(max(share, _LEAST_PARTS), _MOST_PARTS)

    def write(self, operation: Operation) -> str:
        """Return all that follows an operation's title."""
        return blocks(filter(None, self._sections(operation)))

    def schema(self, schema: object) -> str:
        return self.fields.field("", self.fields.expand(schema, self._room), [])

    def servers(self, node: Schema) -> list[tuple[str, Schema]]:
        """Return the addresses that an operation or the whole API has, each with its entry."""
        if servers := listed(node.get("servers")) or listed(self._root.get("servers")):
            return [(words(server.get("url")), server) for server in servers]
        host, base = words(self._root.get("host")), words(self._root.get("basePath"))
        schemes = self._texts(node, "schemes") or ["https"]
        scheme = "https" if "https" in schemes else schemes[0]
        return [(f"{scheme}://{host}{base}" if host else base, {})] if host or base else []

    def schemes(self) -> dict[str, Schema]:
        """Return the ways to authenticate, by name."""
        components = self._follow(self._root.get("components"))
        schemes = components.get("securitySchemes") or self._root.get("securityDefinitions")
        return {name: self._follow(scheme) for name, scheme in self._follow(schemes).items()}

    def _sections(self, operation: Operation) -> Iterator[str]:
        node, prose = operation.fields, self.fields.prose
        yield fenced(
            clean(f"{operation.method} {operation.path}"), "text", "Webhook" * operation.is_webhook
        )
        if node.get("deprecated") is True:
            yield container("warning", "Deprecated", "This operation is deprecated.")
        yield prose(node.get("description"))
        yield prose(mapping(node.get("x-mint")).get("content"))
        yield " ".join(f"{fact}." for fact in self._facts(operation))
        yield from self._request(node, 2)
        responses = self._follow(node.get("responses"))
        yield heading(2, "Responses") * bool(responses)
        for status, response in responses.items():
            if not status.startswith("x-"):
                yield from self._response(status, self._follow(response), node)
        yield from self._callbacks(self._follow(node.get("callbacks")))
        samples = listed(node.get("x-codeSamples") or node.get("x-code-samples"))
        yield heading(2, "Code samples") * bool(samples)
        for sample in map(self._follow, samples):
            if source := self._text(sample.get("source")):
                yield fenced(
                    clean(source), words(sample.get("lang")).lower(), words(sample.get("label"))
                )

    def _facts(self, operation: Operation) -> Iterator[str]:
        node = operation.fields
        if not operation.is_webhook and (servers := self.servers(node)):
            address = servers[0][0].rstrip("/") + clean(operation.path)
            yield f"Request: {code(f'{operation.method} {address}')}"
        if name := words(node.get("operationId")):
            yield f"Operation id: {code(name)}"
        if ways := listed(node.get("security", self._root.get("security"))):
            schemes = self.schemes()

            def needs(name: str, scopes: Any) -> str:
                named = (
                    ", ".join(code(words(s)) for s in scopes) if isinstance(scopes, list) else ""
                )
                return (
                    scheme_words(schemes.get(name, {})) or code(words(name))
                ) + f" with {named}" * bool(named)

            each = (" and ".join(needs(*pair) for pair in way.items()) or "none" for way in ways)
            yield f"Authentication: {', or '.join(each)}"
        if url := words(mapping(node.get("externalDocs")).get("url")):
            yield f"See also {link(escape(url), url)}"

    def _request(self, node: Schema, level: int) -> Iterator[str]:
        # An operation's parameter replaces its path's of the same name.
        followed = map(self._follow, listed(node.get("parameters")))
        named = {(_place(p), words(p.get("name"))): p for p in followed if p}
        for place, title in _PLACES.items():
            if own := [self._parameter(name, p) for (at, name), p in named.items() if at == place]:
                yield from (heading(level, title), bullets(own))
        old = [
            swagger.upgraded(p | {"in": at, "name": name})
            for (at, name), p in named.items()
            if at in _IN_BODY
        ]
        body = self._follow(node.get("requestBody"))
        if body := body or swagger.request_body(old, self._texts(node, "consumes")):
            yield heading(level, "Request body")
            yield "Required." * (body.get("required") is True)
            yield self.fields.prose(body.get("description"))
            yield from self._content(mapping(body.get("content")), self._room, "readOnly")

    def _parameter(self, name: str, parameter: Schema) -> str:
        media = mapping(next(iter(mapping(parameter.get("content")).values()), None))
        # Swagger has a parameter's type beside its name.
        schema = parameter.get("schema") or media.get("schema") or parameter
        own = {key: parameter[key] for key in ("description", "deprecated") if key in parameter}
        schema = self.fields.expand(schema, self._room) | own
        if example := next(self._examples(parameter), None):
            schema["example"] = example[1]
        notes = ["required"] * (parameter.get("required") is True or _place(parameter) == "path")
        if style := words(parameter.get("style") or parameter.get("collectionFormat")):
            notes.append(f"style {code(style)}")
        return self.fields.field(code(name), schema, notes)

    def _response(self, status: str, response: Schema, node: Schema) -> Iterator[str]:
        yield heading(3, escape(words(status)))
        yield self.fields.prose(response.get("description"))
        content = mapping(response.get("content"))
        if "schema" in response or "examples" in response:  # Swagger.
            examples = mapping(response.get("examples"))
            content = {
                kind: {"schema": response.get("schema"), "example": examples.get(kind)}
                for kind in [*self._texts(node, "produces"), *examples] or ["application/json"]
            }
        yield from self._content(content, self._room // 2, "writeOnly")
        if headers := mapping(response.get("headers")):
            yield "Headers:"
            yield bullets(self._parameter(words(n), self._follow(h)) for n, h in headers.items())

    def _content(self, content: Schema, room: int, skip: str) -> Iterator[str]:
        """Write each media type's schema and examples. Those that share a schema share its text."""
        groups: dict[str, tuple[list[str], list[str]]] = {}
        for kind, entry in content.items():
            media = self._follow(entry)
            schema = self.fields.expand(media.get("schema") or media.get("itemSchema"), room)
            text = self.fields.field("", schema, [], skip) if schema else ""
            kinds, shown = groups.setdefault(text, ([], []))
            kinds.append(code(words(kind)))
            examples = list(self._examples(media)) or list(self._examples(schema))
            shown += (self.fields.example(v, kind, title) for title, v in examples[:_MOST_EXAMPLES])
        for text, (kinds, shown) in groups.items():
            yield f"Media type: {', '.join(kinds)}. {text}".strip()
            yield from dict.fromkeys(shown)

    def _examples(self, node: Schema) -> Iterator[tuple[str, Any]]:
        if node.get("example") is not None:
            yield "Example", node["example"]
        if isinstance(examples := node.get("examples"), list):
            yield from (("Example", value) for value in examples)
        for name, entry in mapping(examples).items():
            if "value" in (example := self._follow(entry)):
                title = words(example.get("summary")) or words(name)
                yield "Example" if title == "default" else f"Example: {title}", example["value"]

    def _callbacks(self, callbacks: Schema) -> Iterator[str]:
        for name, callback in callbacks.items():
            for address, item in self._follow(callback).items():
                for method, node in self._follow(item).items():
                    if method.upper() in METHODS:
                        yield heading(2, f"Callback: {escape(words(name))}")
                        yield fenced(f"{method.upper()} {words(address)}", "text")
                        yield self.fields.prose(mapping(node).get("description"))
                        yield from self._request(self._follow(node), 3)

    def _texts(self, node: Schema, key: str) -> list[str]:
        return listed_texts(node.get(key, self._root.get(key)))


def _place(parameter: Schema) -> str:
    written = words(parameter.get("in")).lower()
    return next((place for place in (*_PLACES, *_IN_BODY) if place.lower() == written), "")


def scheme_words(scheme: Schema) -> str:
    """Name a way to authenticate."""
    match kind := words(scheme.get("type")):
        case "apiKey":
            return f"an API key in the {words(scheme.get('in'))} {code(words(scheme.get('name')))}"
        case "http" | "basic":
            return f"HTTP {escape(words(scheme.get('scheme', kind)).capitalize())}"
    return {"oauth2": "OAuth 2", "openIdConnect": "OpenID Connect"}.get(kind, escape(kind))
