"""Capabilities as MCP tools."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from mcp.shared.inbound import x_mcp_header_map
from mcp.types import CallToolRequestParams, CallToolResult, PaginatedRequestParams
from mcp.types.methods import serialize_server_result
from msgspec import Raw

from fanlight.capabilities import (
    ApprovalRequired,
    Context,
    Failure,
    UnknownCapability,
)
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.definition.content import Block, WithContent
from fanlight.capabilities.definition.contracts import AnyCapability, AnyContract
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.schemas import decode_json, decoded, encode_json, inline
from fanlight.capabilities.tasks.service import Tasks

from ..arguments import unstringify
from ..codemode.names import SEARCH_TOOLS
from . import approvals, blocks, schemas
from .peers import peer_of, send_logs
from .providers import RelaySlot
from .questions import asking
from .requests import AnyRequest, Request, Result, ToolCall, cache_hint, refuse_cursor
from .results import complete, failed_with_content, text_result
from .settings import McpSettings
from .tasks import McpTasks, takes_tasks
from .versions import MCP_VERSIONS

# Upstream tools come and go, and a client need not listen for that.
_LISTING_SECONDS = 10
_EMPTY_PAGE: Result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


class McpTool:
    """What a contract looks like on MCP, worked out once."""

    def __init__(self, capability: AnyCapability) -> None:
        contract = capability.contract
        self.is_task, self._runs_programs = contract.task, contract.runs_programs
        self.input_schema = schemas.input_schema(contract.input.schema)
        self.mirrors_headers = bool(x_mcp_header_map(self.input_schema))
        annotation = getattr(contract.output, "annotation", None)
        self.returns_result = annotation is CallToolResult
        self.returns_blocks = self.returns_result or blocks.declares_blocks(annotation)
        # Clients reject a result that breaks its schema, so an unenforced one is not listed.
        unlisted = self.returns_blocks or getattr(contract.output, "is_advisory", False)
        output = None if unlisted else schemas.output_schema(contract.output.schema)
        self._wraps = output is not None and not schemas.is_object(inline(contract.output.schema))
        self.definition: dict[str, Any] = {
            "name": contract.name,
            "title": contract.title or None,
            "icons": list(contract.icons) or None,
            "inputSchema": self.input_schema,
            "outputSchema": output,
            # All four are stated: the protocol's defaults are destructive and open-world.
            "annotations": {
                "readOnlyHint": contract.read_only,
                "destructiveHint": contract.destructive,
                "idempotentHint": contract.idempotent,
                "openWorldHint": contract.open_world,
            },
        }

    def prepare(self, arguments: Any) -> Any:
        return arguments

    def result(self, data: Any, version: str) -> Result:
        if self.returns_blocks:
            return self.own_result(data, version)
        structured = data if isinstance(data, dict) and not self._wraps else {"result": data}
        if not isinstance(data, WithContent):
            text, media = encode_json(structured), list[Block]()
            if self._runs_programs:
                text, media = blocks.without_media(text)
            if media:
                content = [blocks.text_block(text.decode()), *blocks.for_revision(media, version)]
                return complete(content, structuredContent=decode_json(text))
            return text_result(text.decode(), structured=text)
        # Some clients show only the structured content, so it must not be a copy of the blocks.
        wanted = isinstance(data, dict) or self._wraps
        return self.own_result(data, version) | (
            {"structuredContent": structured} if wanted else {}
        )

    def own_result(self, data: Any, version: str) -> Result:
        """Return the result of an output that has its own content."""
        if self.returns_result:
            content = blocks.for_revision(blocks.to_blocks(data["content"]), version)
            return dict(data) | complete(content, isError=bool(data["isError"]))
        if self.returns_blocks:
            return complete(blocks.for_revision(blocks.to_blocks(data), version))
        return complete(blocks.for_revision(data.blocks, version), _meta=data.meta)


class Tools:
    """Lists the capabilities as tools, and calls them."""

    tool_type = McpTool

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._registry = dispatcher.registry
        self._identity: Identity = dispatcher.services[Identity]
        self.settings: McpSettings = dispatcher.services[McpSettings]
        self._slot: RelaySlot = dispatcher.services.get(RelaySlot) or RelaySlot()
        self._tools: WeakKeyDictionary[AnyContract, McpTool] = WeakKeyDictionary()
        self.tasks = McpTasks(dispatcher.services[Tasks], self._result_of)

    def find(self, name: str, context: Context) -> McpTool | None:
        capability = self._registry.find(name, context)
        return self._tool(capability) if capability else None

    def lists(self, capability: AnyCapability) -> bool:
        """Return whether `tools/list` shows a capability. One that it hides can be called."""
        contract = capability.contract
        # A model can call only what is listed, or what a program can call and wait for.
        is_for_programs = contract.sandbox and not contract.task and contract.name != SEARCH_TOOLS
        is_for_programs &= contract.is_for_models and not contract.app
        is_hidden = self.settings.code_mode_only and is_for_programs
        return not is_hidden and self.settings.chooses(capability.name)

    def describe(self, capability: AnyCapability, context: Context) -> str:
        return self._registry.describe(capability, context)

    async def listing(self, context: Context, version: str = MCP_VERSIONS[0]) -> Raw:
        """Return the tools as JSON, in the fields that this revision has."""
        shows_apps = peer_of(context).shows_apps
        return await self._registry.large_listing(context, self._listing, version, shows_apps)

    async def on_list(self, request: Request, params: PaginatedRequestParams | None) -> Result:
        """Return an empty listing for the responder to fill, which the SDK would copy."""
        refuse_cursor(params)
        await self._dispatcher.discover_all(request.lifespan_context)
        return {"tools": [], **cache_hint(self._identity, request, _LISTING_SECONDS)}

    async def on_call(self, request: ToolCall, params: CallToolRequestParams) -> Result:
        tracker = peer_of(request.lifespan_context).calls
        try:
            name = await self._prepare(params.name, request.lifespan_context)
            return await asking(request, partial(self._call, request, name, params.arguments or {}))
        except ApprovalRequired as required:
            return approvals.token_result(required.to_json())
        except Failure as failure:
            # The gateway's own limits refuse the request itself, so that HTTP can say 429.
            if tracker.refusals or (tracker.denial and self._can_sign_in(request)):
                raise
            if isinstance(failure, UnknownCapability) and params.name not in self._registry:
                raise
            return failed_with_content(failure, request.protocol_version)

    def _can_sign_in(self, request: ToolCall) -> bool:
        """Return whether a 401 or 403 would make this client get a token, or a better one."""
        caller = request.lifespan_context.caller
        is_open = caller.credential == "token" or not caller.authenticated
        return is_open and self._identity.oauth_issuer is not None

    async def _prepare(self, name: str, context: Context) -> str:
        """Return the name of the capability that is meant, and have its logs sent."""
        if name not in self._registry:
            name = self._meant_by_app(name, context) or name
        session, capability = peer_of(context).session, self._registry.find(name, context)
        if session and capability and self._dispatcher.may_ask(capability):
            send_logs(await session.log_level(), context)
        return name

    def _meant_by_app(self, name: str, context: Context) -> str | None:
        """An upstream's app calls its tools by the names that they have there."""
        contracts = [tool.contract for tool in self._registry.with_app_tools(context)]
        with_apps = {contract.upstream for contract in contracts if contract.app}
        meant = [c.name for c in contracts if c.upstream_name == name and c.upstream in with_apps]
        return meant[0] if name and len(meant) == 1 else None

    async def _call(self, request: ToolCall, name: str, arguments: dict[str, Any]) -> Result:
        context = request.lifespan_context
        tool = self.find(name, context)
        arguments = unstringify(arguments, tool.input_schema if tool else {})
        arguments = tool.prepare(arguments) if tool else arguments
        if tool and tool.is_task and takes_tasks(request):
            return await self.tasks.start(request, name, arguments)
        data = await self._dispatcher.call(name, arguments, context)
        if tool is None:  # The call itself had its upstream listed.
            return self._result_of(request, name, data)
        return tool.result(data, request.protocol_version)

    def _result_of(self, request: AnyRequest, name: str, data: Any) -> Result:
        """Shape a task's output as a tool's result, even if that tool has since been removed."""
        tool = self.find(name, request.lifespan_context)
        version = request.protocol_version
        result: Result = decoded(
            tool.result(data, version) if tool else text_result(encode_json(data).decode())
        )
        return result

    def _tool(self, capability: AnyCapability) -> McpTool:
        if (tool := self._tools.get(capability.contract)) is None:
            tool = self._tools[capability.contract] = self.tool_type(capability)
        return tool

    def _meta(self, capability: AnyCapability) -> Result | None:
        """Return a tool's `_meta`, with the address at which its app is served."""
        contract, relay = capability.contract, self._slot.relay
        meta = dict(contract.meta)
        if uri := contract.app:
            uri = relay.served_uri(contract.upstream, uri) if relay and contract.upstream else uri
            ui = meta["ui"] if isinstance(meta.get("ui"), dict) else {}
            meta |= {"ui": ui | {"resourceUri": uri}, "ui/resourceUri": uri}
        return meta or None

    def _listing(self, context: Context, version: str, shows_apps: bool) -> Raw:
        listed, usable = [], self._registry.with_app_tools if shows_apps else self._registry.visible
        # One at a time, since the event loop cannot run during a call into pydantic.
        for capability in filter(self.lists, usable(context)):
            own = {
                "description": self.describe(capability, context),
                "_meta": self._meta(capability),
            }
            page = _EMPTY_PAGE | {"tools": [self._tool(capability).definition | own]}
            listed.append(
                encode_json(serialize_server_result("tools/list", version, page)["tools"][0])
            )
        return Raw(b"[%b]" % b",".join(listed))
