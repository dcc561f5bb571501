"""MCP's tools, resources and results in the gateway's terms."""

from dataclasses import dataclass
from typing import Any

from mcp import types
from pydantic import BaseModel

from fanlight.capabilities.schemas import types_of

from ..failures import Rejected
from ..schemas import clean
from ..tools import Tool, ToolResult, as_data


@dataclass(frozen=True)
class CallTarget:
    uri: str | None = None
    """Set for a resource that is served as a tool."""
    is_wrapped: bool = False
    """MCP carries a result that is not an object as `{"result": ...}`."""


def tool_of(tool: types.Tool) -> Tool:
    hints = tool.annotations or types.ToolAnnotations()
    outputs = clean(tool.output_schema or {})
    properties = outputs.get("properties", {})
    inner = types_of(properties["result"]) if properties.keys() == {"result"} else set()
    is_wrapped = bool(inner) and inner != {"object"}
    return Tool(
        name=tool.name,
        description=tool.description or tool.title or "",
        inputs=clean(tool.input_schema),
        outputs=properties["result"] if is_wrapped else outputs,
        keeps_to_outputs=True,
        read_only=bool(hints.read_only_hint),
        idempotent=bool(hints.idempotent_hint),
        destructive=hints.destructive_hint is not False,
        target=CallTarget(is_wrapped=is_wrapped),
    )


def tool_of_resource(resource: types.Resource) -> Tool:
    return Tool(
        name=f"resource_{resource.name}",
        description=resource.description or f"Read the resource {resource.name}.",
        read_only=True,
        target=CallTarget(uri=str(resource.uri)),
    )


def result_of(result: types.CallToolResult, target: CallTarget) -> ToolResult:
    """Programs get the structured content, or else the text, parsed if it is JSON."""
    blocks = [wire_form(block) for block in result.content]
    if result.is_error:
        texts = (block["text"] for block in blocks if block["type"] == "text")
        raise Rejected("\n".join(texts) or "the tool reported an error")
    data = result.structured_content
    if target.is_wrapped and isinstance(data, dict) and "result" in data:
        data = data["result"]
    elif data is None:
        parts = [as_data(block["text"]) if block["type"] == "text" else block for block in blocks]
        data = parts[0] if len(parts) == 1 and blocks[0]["type"] == "text" else parts
    return ToolResult(data, blocks or None)


def wire_form(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
