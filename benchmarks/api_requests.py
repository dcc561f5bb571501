"""Call every operation of an OpenAPI 3 document, and have openapi-core judge each request.

    python benchmarks/api_requests.py DOCUMENT [--seeds 3]

It needs `pip install openapi-core qs-codec`. The inputs are made from the schemas that the gateway
lists, with every optional field, and go through a real gateway to a mock on loopback.

openapi-core reads one level of `deepObject`. Where a request nests deeper, `qs-codec` reads it, and
what it finds must equal the input, which must fit the document's own schema.
Werkzeug reads uploads.
"""

import argparse
import json
import random
import re
import sys
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import httpx
import qs_codec
import yaml
from hypothesis import find, strategies
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest
from openapi_schema_validator import OAS30Validator
from side_by_side.processes import fanlight
from werkzeug import Request
from werkzeug.datastructures import ImmutableMultiDict

from fanlight.protocols.upstreams.config.names import Naming
from fanlight.protocols.upstreams.config.policy import Policy

_FORMATS = {
    "date-time": "2026-01-02T03:04:05Z",
    "date": "2026-01-02",
    "uri": "https://example.com/a?b=c&d",
    "email": "ann@example.com",
    "uuid": "0b5f1c2e-77aa-4c1d-8e5f-1c2e77aa4c1d",
}
_ENTRY: Any = SimpleNamespace(
    manual="api", name="api", server="", has_siblings=False, policy=Policy()
)
_AWKWARD = "a b&c=é+%"
_QS = qs_codec.DecodeOptions(depth=20, parameter_limit=100_000)


class Sent(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


def example(schema: dict[str, Any], chance: random.Random) -> Any:
    """A value for a schema that has no references."""
    if parts := schema.get("allOf"):
        return example(_merged(schema, "allOf", parts), chance)
    if branches := [b for b in schema.get("anyOf", ()) if b.get("type") != "null"]:
        chosen = chance.choice(branches)
        value = example(_merged(schema, "anyOf", [chosen]), chance)
        if all(branch.keys() == {"required"} for branch in branches):  # These rule each other out.
            others = {name for branch in branches for name in branch["required"]}
            return {k: v for k, v in value.items() if k in chosen["required"] or k not in others}
        return value
    if "mimeType" in schema.get("properties", ()):
        return {"text": _AWKWARD, "filename": "notes.txt"}
    if values := [value for value in schema.get("enum", ()) if value is not None]:
        return chance.choice(values)
    kind = schema.get("type") or ("object" if "properties" in schema else "string")
    kind = kind if isinstance(kind, str) else kind[0]
    if kind == "object":
        fields = {name: {} for name in schema.get("required", ())} | schema.get("properties", {})
        if isinstance(rest := schema.get("additionalProperties"), dict):
            fields["extra"] = rest
        return {k: example(v, chance) for k, v in fields.items() if not v.get("readOnly")}
    if kind == "array":
        size = min(2 - schema.get("uniqueItems", False), schema.get("maxItems", 2))
        return [
            example(schema.get("items", {}), chance)
            for _ in range(max(size, schema.get("minItems", 0)))
        ]
    if kind in ("integer", "number"):
        return min(max(schema.get("minimum", 7), 7), schema.get("maximum", sys.maxsize))
    return chance.random() < 0.5 if kind == "boolean" else _text(schema)


def _merged(schema: dict[str, Any], keyword: str, parts: list[dict[str, Any]]) -> dict[str, Any]:
    merged = {key: value for key, value in schema.items() if key != keyword}
    for part in parts:
        fields = merged.get("properties", {}) | part.get("properties", {})
        merged |= part | ({"properties": fields} if fields else {})
    return merged


def _text(schema: dict[str, Any]) -> str:
    shortest, longest = schema.get("minLength", 1), schema.get("maxLength", 1000)
    if "pattern" in schema:
        texts = strategies.from_regex(re.compile(schema["pattern"], re.ASCII))
        return find(texts, lambda text: max(shortest, 1) <= len(text) <= longest)
    return _FORMATS.get(schema.get("format", ""), _AWKWARD.ljust(shortest, "x")[:longest])


def recorder(sent: list[Sent]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def record(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            sent.append(Sent(self.command, self.path, dict(self.headers), body))
            self.send_response(204)
            self.end_headers()

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = record

        def log_message(self, *_: Any) -> None: ...

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


class Judge:
    """Raises for a request that the document does not allow."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._operations = {}
        for path, item in document["paths"].items():
            for method, operation in item.items():
                if isinstance(operation, dict):
                    operation.pop("servers", None)
                    naming = Naming(_ENTRY, operation["operationId"])
                    self._operations["_".join(naming.path(()))] = path, method
        self._document = document | {"servers": [{"url": "http://mock"}], "security": []}
        self._schemas = OAS30Validator(self._document)

    def check(self, name: str, arguments: dict[str, Any], sent: Sent) -> str:
        """Which reader it took."""
        path, method = self._operations[name]
        item, url = self._document["paths"][path], urlsplit(sent.target)
        operation, kind = item[method], sent.headers.get("Content-Type", "")
        is_form = "urlencoded" in kind
        if "%5B" in url.query or (is_form and b"%5B" in sent.body):
            query = {k: v for k, v in arguments.items() if k != "body" and f"{{{k}}}" not in path}
            _compare(url.query, query)
            for parameter in operation.get("parameters", ()):
                self._schemas.evolve(schema=parameter["schema"]).validate(
                    arguments[parameter["name"]]
                )
            if is_form:
                _compare(sent.body.decode(), arguments["body"])
                schema = operation["requestBody"]["content"][kind]["schema"]
                self._schemas.evolve(schema=schema).validate(arguments["body"])
            return "qs-codec"
        if "multipart" in kind:
            return _check_parts(sent, arguments["body"])
        # Alone, so that a path such as /users/{name} cannot be taken for another.
        alone = self._document | {"paths": {path: item}}
        request = MockRequest(
            "http://mock",
            sent.method,
            unquote(url.path),
            args=ImmutableMultiDict(parse_qsl(url.query, keep_blank_values=True)),
            headers=sent.headers,
            data=sent.body or (b"" if kind else None),
            content_type=kind,
        )
        OpenAPI.from_dict(alone, Config(spec_validator_cls=None)).validate_request(request)
        return "openapi-core"


def _check_parts(sent: Sent, body: dict[str, Any]) -> str:
    request = Request.from_values(method="POST", data=sent.body, headers=sent.headers)
    files = {name: file.read().decode() for name, file in request.files.items()}
    _compare(urlencode(request.form), {k: v for k, v in body.items() if k not in files})
    if set(files.values()) != {_AWKWARD}:
        raise ValueError("Its files do not read back as the input.")
    return "werkzeug"


def _compare(text: str, given: Any) -> None:
    if qs_codec.decode(text, _QS) != (_as_form(given) or {}):
        raise ValueError("It does not read back as the input.")


def _as_form(value: Any) -> Any:
    """A form has only text, and no way to write what is empty."""
    if isinstance(value, dict):
        return {k: form for k, v in value.items() if (form := _as_form(v)) not in ({}, [])}
    if isinstance(value, list):
        return [form for item in value if (form := _as_form(item)) not in ({}, [])]
    return value if isinstance(value, str) else json.dumps(value)


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    error = next(iter(getattr(error, "schema_errors", ())), error)
    return " ".join(str(getattr(error, "message", error)).split())[-110:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options, sent = parser.parse_args(), list[Sent]()
    text = options.document.read_text("utf-8")
    judge = Judge(json.loads(text) if text[0] == "{" else yaml.load(text, yaml.CSafeLoader))
    manual = {
        "name": "api",
        "call_template_type": "file",
        "file_path": str(options.document.resolve()),
        "allowed_communication_protocols": ["http"],
        "base_url": f"http://127.0.0.1:{recorder(sent).server_port}",
        "fanlight": {"public": True, "startTimeout": 50},
    }
    accepted, faults = Counter[str](), defaultdict[str, list[str]](list)
    with TemporaryDirectory() as folder:
        (config := Path(folder, "api.json")).write_text(
            json.dumps({"manual_call_templates": [manual]})
        )
        flags = "--upstreams", config, "--no-rate-limits", "--no-code-mode"
        with fanlight(*flags) as gateway, httpx.Client(base_url=gateway.url, timeout=60) as http:
            names = http.get("/-/capabilities.json").json()["summaries"]
            for name in names:
                schema, seen = http.get(f"/-/capabilities/{name}.json").json()["input"], set()
                for seed in range(options.seeds):
                    arguments = example(schema, random.Random(seed))
                    reply = http.post(f"/api/{name}", json=arguments)
                    try:
                        if reply.is_error:
                            raise ValueError(f"The gateway refused: {reply.json()['message'][:80]}")
                        accepted[judge.check(name, arguments, sent.pop())] += 1
                    except Exception as error:
                        seen.add(_cause(error))
                if seen:
                    faults[name] = sorted(seen)
    print(f"{len(names) - len(faults):,} of {len(names):,} operations pass.", dict(accepted))
    for name, causes in faults.items():
        print(f"{name}: {'; '.join(causes)}")


if __name__ == "__main__":
    main()
