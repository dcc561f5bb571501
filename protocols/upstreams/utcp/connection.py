"""The connection to the tools of a UTCP manual. One that cannot be served is left out."""

import asyncio
from typing import Any

from pydantic import Field, TypeAdapter

from ..cli.connection import CliConnection
from ..cli.shell import arguments_of
from ..config.documents import Malformed, read_bytes, validate
from ..config.entries import Entry
from ..config.templates import (
    CliTemplate,
    FileTemplate,
    HttpTemplate,
    Model,
    Template,
    TextTemplate,
    read_template,
)
from ..connection import Listing, Tool, ToolResult, UpstreamCall
from ..failures import Oversized, Rejected
from ..http.addresses import admit
from ..http.connection import HttpConnection
from ..http.requests import Operation
from ..http.templates import operation_of
from ..schemas import clean


class _Described(Model):
    name: str = Field(min_length=1)
    description: str = ""
    inputs: dict[str, Any] = Field(default_factory=dict)
    outputs: dict[str, Any] = Field(default_factory=dict)
    template: dict[str, Any] = Field(alias="tool_call_template")


_DESCRIBED = TypeAdapter(_Described)


class UtcpConnection:
    """Passes each tool of a UTCP manual to the connection that its template needs."""

    def __init__(self, entry: Entry, http: HttpConnection) -> None:
        self._entry, self._http, self._cli = entry, http, CliConnection(entry)

    async def read(self, data: Any, address: str) -> Listing:
        return await asyncio.to_thread(self._list, data, address)

    async def call(self, call: UpstreamCall) -> ToolResult:
        if isinstance(call.tool.target, Operation):
            return await self._http.call(call)
        if isinstance(call.tool.target, CliTemplate):
            return await self._cli.call(call)
        data = await self.read_local(call.tool.target, self._entry.policy.max_bytes)
        return ToolResult(data.decode(errors="replace"))

    async def read_local(self, template: Template, limit: int) -> bytes:
        """Return a template's own text, its file's contents, or what its command prints."""
        if isinstance(template, CliTemplate):
            return await self._cli.run(template, {}, limit)
        if isinstance(template, TextTemplate):
            return template.content.encode()
        assert isinstance(template, FileTemplate)
        path = self._entry.path(template.file_path)
        try:
            data = await asyncio.to_thread(read_bytes, path, limit)
        except Malformed as error:
            raise Rejected(f"{path.name}: {error}") from None
        if len(data) > limit:
            raise Oversized
        return data

    def _list(self, data: Any, address: str) -> Listing:
        tools, listing = data.get("tools") if isinstance(data, dict) else data, Listing()
        if not isinstance(tools, list):
            raise Malformed("it is not a UTCP manual, an OpenAPI document or an A2A agent's card")
        for index, tool in enumerate(tools):
            name = tool.get("name") if isinstance(tool, dict) else None
            with listing.skipping_malformed(str(name or f"tools[{index}]")):
                listing.tools.append(self._tool(validate(_DESCRIBED, tool), address))
        return listing

    def _tool(self, described: _Described, address: str) -> Tool:
        self._entry.template.check_protocol(described.template.get("call_template_type"))
        if described.template.get("call_template_type") == "a2a":
            raise Malformed("an A2A agent needs a manual of its own")
        template = read_template(self._entry.scope.fill(described.template))
        self._entry.scope.secrets.collect(template.model_dump())
        target: Template | Operation = template
        inputs, method, used = clean(described.inputs), "", []
        if isinstance(template, HttpTemplate):
            target = operation_of(template)
            admit(target, self._entry, address)
            method, used = "POST" if target.posts_body else target.method, target.placeholders
        elif isinstance(template, CliTemplate):
            used = arguments_of(template.commands)
        # A placeholder is an argument, whether or not the manual declares it.
        for name in used:
            inputs.setdefault("properties", {}).setdefault(name, {})
        return Tool(
            name=described.name,
            description=described.description,
            inputs=inputs,
            outputs=clean(described.outputs),
            read_only=method == "GET" or not isinstance(template, HttpTemplate | CliTemplate),
            idempotent=method in ("PUT", "DELETE"),
            is_http=isinstance(target, Operation),
            target=target,
        )
