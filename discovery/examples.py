"""Requests, programs and client settings that work as written against this gateway."""

import json
import re
import shlex
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fanlight.capabilities.contracts import AnyCapability
from fanlight.capabilities.schemas import inline
from fanlight.content.pages import Page
from fanlight.content.snapshot import Snapshot

from . import routes
from .text import slug
from .view import View


class Call(NamedTuple):
    capability: AnyCapability
    arguments: dict[str, Any]


class Snippet(NamedTuple):
    title: str
    language: str
    code: str
    note: str = ""


class Examples:
    """Only calls that change nothing are offered, since readers run them to see what happens."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.page = _most_linked(view.snapshot) if view.snapshot else None
        words = re.findall(r"\w+", self.page.title) if self.page else []
        self.query = " ".join(words[:5])[:60].lower() or "getting started"

    @property
    def first_call(self) -> Call | None:
        """A search, or else a read-only call whose arguments are known."""
        if search := self.view.builtin("search"):
            return Call(search, {"query": self.query, "limit": 3})
        for capability in self.view.capabilities:
            contract = capability.contract
            if contract.read_only and contract.approval is None:
                arguments = _known_arguments(capability)
                if arguments is not None:
                    return Call(capability, arguments)
        return None

    @property
    def program(self) -> str:
        if self.view.builtin("search") and self.view.builtin("read"):
            return (
                f"const {{ matches }} = await tools.search({{ query: {_json(self.query)} }});\n"
                "const pages = await Promise.all(\n"
                "  matches.slice(0, 3).map((match) => tools.read({ id: match.id })),\n"
                ");\n"
                "console.log(`Read ${pages.length} pages`);\n"
                "return pages.map((page) => ({ title: page.title, length: page.text.length }));"
            )
        call = self.first_call
        if call and call.capability.contract.sandbox:
            tool = "".join(
                f".{step}" if step.isidentifier() else f"[{_json(step)}]"
                for step in call.capability.contract.path
            )
            return f"return await tools{tool}({_json(call.arguments)});"
        return "return 1 + 1;"

    @property
    def python_program(self) -> str:
        if not self.view.builtin("search"):
            return "1 + 1"
        return (
            f"found = await tools.search(query={_json(self.query)})\n"
            'print(found["total"], "pages match")\n'
            '[match["title"] for match in found["matches"]]'
        )

    def protocols(self) -> list[Snippet]:
        """The same call on each protocol, or each protocol's listing where no call is safe."""
        call = self.first_call
        if call is None:
            return [
                Snippet("MCP", "sh", self._mcp("tools/list", {})),
                Snippet("REST", "sh", self.get(routes.OPENAPI)),
                Snippet("A2A", "sh", self.get(routes.AGENT_CARD)),
            ]
        name, arguments = call.capability.name, call.arguments
        tool = {"name": name, "arguments": arguments}
        if self.view.identity.code_mode_only:
            tool = {"name": "execute", "arguments": {"code": " ".join(self.program.split())}}
        part = {"data": {"capability": name, "input": arguments}}
        message = {"messageId": "1", "role": "ROLE_USER", "parts": [part]}
        task = _envelope("SendMessage", {"message": message})
        return [
            Snippet("MCP", "sh", self._mcp("tools/call", tool)),
            Snippet("REST", "sh", self.post(f"/api/{name}", arguments)),
            Snippet("A2A", "sh", self.post("/a2a", task, "A2A-Version: 1.0")),
            Snippet("JSON-RPC", "sh", self.post("/rpc", _envelope(name, arguments))),
        ]

    def clients(self) -> list[Snippet]:
        name, url = slug(self.view.identity.name), self.view.url("/mcp")
        server: dict[str, Any] = {"url": url}
        claude = f"claude mcp add --transport http {name} {shlex.quote(url)}"
        codex = f"codex mcp add {name} --url {shlex.quote(url)}"
        if self.view.identity.private:
            server["headers"] = {"Authorization": "Bearer YOUR_KEY"}
            claude += f" --header {_KEY_HEADER}"
            codex += " --bearer-token-env-var FANLIGHT_API_KEY"
        manual = {"name": name.replace("-", "_"), "call_template_type": "http"}
        manual["url"] = self.view.url(routes.UTCP)
        files = [
            ("Cursor", {"mcpServers": {name: server}}, ".cursor/mcp.json"),
            ("VS Code", {"servers": {name: {"type": "http", **server}}}, ".vscode/mcp.json"),
            ("UTCP", {"manual_call_templates": [manual]}, ".utcp_config.json"),
        ]
        return [
            Snippet("Claude Code", "sh", claude),
            Snippet("Codex", "sh", codex),
            *(Snippet(title, "json", json.dumps(data, indent=2), to) for title, data, to in files),
        ]

    def get(self, path: str, **query: object) -> str:
        return self._curl(f"{path}?{urlencode(query)}" if query else path)

    def post(self, path: str, body: object, *headers: str) -> str:
        options = [f"-H '{header}'" for header in ("Content-Type: application/json", *headers)]
        return self._curl(path, *options, f"-d {shlex.quote(_json(body))}")

    def _mcp(self, method: str, params: object) -> str:
        accept = "Accept: application/json, text/event-stream"
        return self.post("/mcp", _envelope(method, params), accept)

    def _curl(self, path: str, *options: str) -> str:
        call = self.first_call
        if self.view.identity.private or (call and self.view.needs_key(call.capability)):
            options = (f"-H {_KEY_HEADER}", *options)
        return " \\\n  ".join([f"curl -s {shlex.quote(self.view.url(path))}", *options])


_KEY_HEADER = '"Authorization: Bearer $FANLIGHT_API_KEY"'


def _most_linked(snapshot: Snapshot) -> Page | None:
    """A page that makes a good example: not the home page, and with links to follow."""
    return max(
        snapshot.pages[:500],
        key=lambda page: (page.route_path != "/", len(snapshot.backlinks(page))),
        default=None,
    )


def _known_arguments(capability: AnyCapability) -> dict[str, Any] | None:
    """The required arguments from the schema's own examples, if it has one for each."""
    schema = inline(capability.contract.input.schema)
    arguments = {}
    for name in schema.get("required", ()):
        match schema.get("properties", {}).get(name):
            case {"examples": [value, *_]} | {"enum": [value, *_]} | {"const": value}:
                arguments[name] = value
            case _:
                return None
    return arguments


def _envelope(method: str, params: object) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)
