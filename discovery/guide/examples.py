"""Requests, programs and client settings that work as written against this gateway."""

import json
import re
import shlex
from functools import cached_property
from string import Template
from typing import Any
from urllib.parse import urlencode

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.declarations import KEY_HEADER, HttpExample, Sample, Snippet
from fanlight.capabilities.schemas import inline
from fanlight.content.pages.page import Page
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.tools.names import READ, SEARCH

from ..view import SiteView


class Examples:
    """Writes examples for one view. They only read, since readers run them to see what happens."""

    def __init__(self, view: SiteView) -> None:
        self.view = view
        self.page = _most_linked(view.snapshot) if view.snapshot else None
        words = re.findall(r"\w+", self.page.title) if self.page else []
        self.query = " ".join(words[:5])[:60].lower() or "getting started"

    @cached_property
    def first_call(self) -> Sample | None:
        """Return a search, or else a read-only call whose arguments are known."""
        search = self.view.builtin(SEARCH)
        if search:
            return Sample(SEARCH, search.accepted(query=self.query, limit=3))
        for capability in self.view.capabilities:
            contract = capability.contract
            if contract.read_only and contract.approval is None:
                arguments = _known_arguments(capability)
                if arguments is not None:
                    return Sample(capability.name, arguments)
        return None

    @property
    def program(self) -> str:
        if self._has_original(SEARCH) and self._has_original(READ):
            return (
                f"const {{ matches }} = await tools.{SEARCH}({{ query: {_json(self.query)} }});\n"
                "const pages = await Promise.all(\n"
                f"  matches.slice(0, 3).map((match) => tools.{READ}({{ id: match.id }})),\n"
                ");\n"
                "console.log(`Read ${pages.length} pages`);\n"
                "return pages.map((page) => ({ title: page.title, length: page.text.length }));"
            )
        call = self.first_call
        if call and (contract := self._capability(call).contract).sandbox:
            tool = "".join(
                f".{step}" if step.isidentifier() else f"[{_json(step)}]" for step in contract.path
            )
            return f"return await tools{tool}({_json(call.arguments)});"
        return "return 1 + 1;"

    @property
    def python_program(self) -> str:
        if not self._has_original(SEARCH):
            return "1 + 1"
        return (
            f"found = await tools.{SEARCH}(query={_json(self.query)})\n"
            'print(found["total"], "pages match")\n'
            '[match["title"] for match in found["matches"]]'
        )

    def protocols(self) -> list[tuple[Snippet, str]]:
        """Return the same call on each protocol, or a listing if none is safe, with its usage."""
        view, runner, found = self.view, self.view.runner, []
        program = Sample(runner.name if runner else "", {"code": " ".join(self.program.split())})
        for protocol in view.manifest.protocols:
            if request := protocol.example(view, self.first_call, program):
                usage = Template(protocol.usage).safe_substitute(base=view.base_url)
                found.append((Snippet(protocol.title, "sh", self._curl(request)), usage))
        return found

    def clients(self) -> list[Snippet]:
        return [s for protocol in self.view.manifest.protocols for s in protocol.clients(self.view)]

    def get(self, path: str, **query: object) -> str:
        return self._curl(HttpExample(f"{path}?{urlencode(query)}" if query else path))

    def post(self, path: str, body: object) -> str:
        return self._curl(HttpExample(path, body))

    def _curl(self, request: HttpExample) -> str:
        view, call = self.view, self.first_call
        words = [f"curl -s {shlex.quote(view.url(request.path))}"]
        if view.identity.private or (call and view.needs_key(self._capability(call))):
            words.append(f"-H {KEY_HEADER}")
        if request.body is not None:
            words += [f"-H '{h}'" for h in ("Content-Type: application/json", *request.headers)]
            words.append(f"-d {shlex.quote(_json(request.body))}")
        return " \\\n  ".join(words)

    def _has_original(self, name: str) -> bool:
        """Return whether a built-in is there and not replaced, so that its output is known."""
        capability = self.view.builtin(name)
        return capability is not None and not capability.contract.replaces

    def _capability(self, call: Sample) -> AnyCapability:
        return self.view.registry.authorise(call.name, self.view.context)


def _most_linked(snapshot: Snapshot) -> Page | None:
    """Return a page that makes a good example: not the home page, and with links to follow."""
    return max(
        snapshot.pages[:500],
        key=lambda page: (page.route_path != "/", snapshot.graph.backlink_count(page)),
        default=None,
    )


def _known_arguments(capability: AnyCapability) -> dict[str, Any] | None:
    """Return the required arguments from the schema's own examples, if it has one for each."""
    schema = inline(capability.contract.input.schema)
    arguments = {}
    for name in schema.get("required", ()):
        match schema.get("properties", {}).get(name):
            case {"examples": [value, *_]} | {"enum": [value, *_]} | {"const": value}:
                arguments[name] = value
            case _:
                return None
    return arguments


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)
