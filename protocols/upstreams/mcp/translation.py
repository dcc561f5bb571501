"""MCP's tools, resources and results in the gateway's terms."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mcp import types
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import x_mcp_header_map
from pydantic import BaseModel

from fanlight.capabilities import CannotAsk
from fanlight.capabilities.schemas import decode_json, types_of

from ...mcp.blocks import json_block
from ...mcp.providers import Kind
from ..connection import Tool, ToolResult, as_data
from ..failures import Rejected
from ..schemas import clean

AS_TEXT = "fanlight/json"
"""The key under which data passes through the SDK as JSON text, so that no number is rounded."""


@dataclass(frozen=True)
class CallTarget:
    kind: Kind | Literal["completion"] | None = None
    """What it gets, unless it is a tool."""
    uri: str | None = None
    definition: dict[str, Any] = field(default_factory=dict)
    """As the upstream lists it."""
    is_wrapped: bool = False
    """MCP carries a result that is not an object as `{"result": ...}`."""
    is_usual: bool = False
    """Whether it is a tool that needs no task, and no argument copied into a header."""


def needs_task(tool: types.Tool) -> bool:
    return tool.execution is not None and tool.execution.task_support == "required"


def tool_of(tool: types.Tool) -> Tool:
    hints = tool.annotations or types.ToolAnnotations()
    outputs = clean(tool.output_schema or {})
    properties = outputs.get("properties", {})
    inner = types_of(properties["result"]) if properties.keys() == {"result"} else set()
    is_wrapped = bool(inner) and inner != {"object"}
    is_usual = not (needs_task(tool) or x_mcp_header_map(tool.input_schema))
    return Tool(
        name=tool.name,
        title=tool.title or hints.title or "",
        icons=tuple(map(wire_form, tool.icons or ())),
        meta=tool.meta or {},
        description=tool.description or tool.title or "",
        inputs=clean(tool.input_schema),
        outputs=properties["result"] if is_wrapped else outputs,
        keeps_to_outputs=True,
        read_only=bool(hints.read_only_hint),
        idempotent=bool(hints.idempotent_hint),
        destructive=hints.destructive_hint is not False,
        open_world=hints.open_world_hint is not False,
        target=CallTarget(is_wrapped=is_wrapped, is_usual=is_usual),
    )


def tool_of_resource(resource: types.Resource | types.ResourceTemplate) -> Tool:
    if isinstance(resource, types.Resource):
        target = CallTarget("resource", str(resource.uri), wire_form(resource))
    else:
        target = CallTarget("template", resource.uri_template, wire_form(resource))
    return Tool(
        name=f"resource_{resource.name}",
        description=resource.description or f"Read the resource {resource.name}.",
        read_only=True,
        target=target,
    )


def linked_resource(uri: str) -> Tool:
    return tool_of_resource(types.Resource(name="link", uri=uri))


def tool_of_prompt(prompt: types.Prompt) -> Tool:
    required = [argument.name for argument in prompt.arguments or () if argument.required]
    return Tool(
        name=f"prompt_{prompt.name}",
        inputs={"required": required},
        read_only=True,
        target=CallTarget("prompt", definition=wire_form(prompt)),
    )


def tool_of_completion(owner: Tool) -> Tool:
    """Return the call that completes the arguments of a template or a prompt."""
    target: CallTarget = owner.target
    reference = {"type": "ref/prompt", "name": target.definition["name"]}
    if target.uri:
        reference = {"type": "ref/resource", "uri": target.uri}
    return Tool(name=owner.name, read_only=True, target=CallTarget("completion", None, reference))


def contents_of(result: types.ReadResourceResult) -> ToolResult:
    meta = {"_meta": found} if (found := _meta_of(result)) else {}
    return ToolResult({"contents": list(map(wire_form, result.contents)), **meta})


def prompt_of(result: types.GetPromptResult) -> ToolResult:
    messages = [wire_form(message) for message in result.messages]
    data = {"description": result.description, "messages": messages, "_meta": _meta_of(result)}
    return ToolResult(data, [message["content"] for message in messages])


def result_of(result: types.CallToolResult, target: CallTarget) -> ToolResult:
    """Return a result's structured content, or else its text, parsed if that is JSON."""
    blocks, meta = [wire_form(block) for block in result.content], _meta_of(result)
    if result.is_error:
        texts = (block["text"] for block in blocks if block["type"] == "text")
        rejection = Rejected("\n".join(texts) or "the tool reported an error")
        rejection.blocks, rejection.meta = [b for b in blocks if b["type"] != "text"], meta
        raise rejection
    data = result.structured_content
    if isinstance(data, dict) and data.keys() == {AS_TEXT}:
        data = decode_json(data[AS_TEXT])
    if target.is_wrapped and isinstance(data, dict) and "result" in data:
        data = data["result"]
    elif data is None:
        parts = [as_data(block["text"]) if block["type"] == "text" else block for block in blocks]
        data = parts[0] if len(parts) == 1 and blocks[0]["type"] == "text" else parts
    return ToolResult(data, blocks or ([json_block(data)] if meta else None), meta)


def rejection_of(error: MCPError, status: int | None, wait: int | None) -> Rejected:
    text = f"HTTP {status}: {error}" if status else str(error)
    match error.error.data:
        case {"elicitations": [{"url": str(url)}, *_]}:
            text += f" Have the user open {url}, and then call again."
    rejection = Rejected(text, status, wait)
    rejection.rpc_code = error.code
    return rejection


def lack_in(error: MCPError, upstream: str) -> CannotAsk | None:
    """Return the refusal of a server that needs more of the caller's client than it declared."""
    match error.code, error.error.data:
        case types.MISSING_REQUIRED_CLIENT_CAPABILITY, {"requiredCapabilities": dict(needed)}:
            known = {n: needed[n] for n in ("elicitation", "sampling", "roots") if n in needed}
            message = f"{upstream} needs {' and '.join(known)} from the caller's client."
            return CannotAsk(f"{message} Use one that has that.", required=known) if known else None
    return None


def _meta_of(result: types.Result) -> dict[str, Any] | None:
    """Leave out the protocol's own keys, which are about the hop to the upstream."""
    own = "io.modelcontextprotocol/"
    return {k: value for k, value in (result.meta or {}).items() if not k.startswith(own)} or None


def wire_form(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
