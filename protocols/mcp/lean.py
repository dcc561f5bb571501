"""The lean tools: no output schemas, and each reply sent once, as text."""

from typing import Any

from fanlight.capabilities import Context
from fanlight.capabilities.definition.content import WithContent
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.schemas import Schema, encode_json
from fanlight.content.tools.briefs import BRIEFS, Brief

from .requests import Result
from .results import text_result
from .selection import is_docs_tool, is_own
from .tools import McpTool, Tools


class _LeanTool(McpTool):
    def __init__(self, capability: AnyCapability) -> None:
        super().__init__(capability)
        self.brief = BRIEFS.get(capability.name) if is_docs_tool(capability) else None
        del self.definition["outputSchema"]
        if self.brief:
            self.definition["inputSchema"] = _brief_schema(self.input_schema, self.brief)

    def prepare(self, arguments: Any) -> Any:
        return self.brief.prepare(arguments) if self.brief else arguments

    def result(self, data: Any, version: str) -> Result:
        if self.returns_blocks or (isinstance(data, WithContent) and data.blocks):
            return self.own_result(data, version)
        data = self.brief.reply(data) if self.brief else data
        return text_result(data if isinstance(data, str) else encode_json(data).decode())


class LeanTools(Tools):
    """`search`, `read`, `grep` and `ask`, and the operator's own capabilities."""

    tool_type = _LeanTool

    def lists(self, capability: AnyCapability) -> bool:
        is_lean = capability.name in BRIEFS or is_own(capability)
        return is_lean and self.settings.chooses(capability.name)

    def describe(self, capability: AnyCapability, context: Context) -> str:
        if is_docs_tool(capability):
            return BRIEFS[capability.name].description
        return super().describe(capability, context)


def _brief_schema(schema: Schema, brief: Brief) -> Schema:
    def plain(field: Schema) -> Schema:
        """Return an argument's schema without null, since an optional one is left out."""
        kept = field.get("anyOf", [field])[0]
        return {key: kept[key] for key in ("type", "minimum", "maximum", "default") if key in kept}

    fields = schema["properties"]
    properties = {
        name: plain(fields[name]) | {"description": about}
        for name, about in brief.arguments.items()
    }
    return {"type": "object", "properties": properties, "required": schema["required"]}
