"""Keep a flaw in one part of a server's answer from costing the rest."""

import asyncio
from typing import Any

from mcp.client import MCPMessage, SendNext
from mcp.client.session import ClientSession
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from ...mcp.revisions import is_modern

_LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_CACHED = {"ttlMs": 0, "cacheScope": "private"}


class Repairs:
    """Client middleware that drops the items of a list that are not valid MCP, and notes why."""

    def __init__(self) -> None:
        self.left_out: dict[str, str] = {}

    async def __call__(
        self, message: MCPMessage[ClientSession], call_next: SendNext
    ) -> dict[str, Any]:
        result, method = await call_next(message), message.method
        if (version := message.context.protocol_version) is None:
            return result
        result = completed(result, method, version)
        if isinstance(items := result.get(field := _LISTS.get(method, "")), list):
            result[field] = await asyncio.to_thread(self._valid, items, method, version)
        return result

    def _valid(self, items: list[Any], method: str, version: str) -> list[Any]:
        kept = []
        for item in items:
            try:
                page = completed({_LISTS[method]: [item]}, method, version)
                validate_server_result(method, version, page)
                kept.append(item)
            except ValidationError as error:
                name = item.get("name") if isinstance(item, dict) else None
                self.left_out[str(name or "one with no name")] = flaw_in(error, skip=2)
        return kept


def completed(result: dict[str, Any], method: str, version: str) -> dict[str, Any]:
    """Add the fields of 2026-07-28 that servers forget, and whose absence means one thing."""
    if not is_modern(version):
        return result
    is_cached = method in _LISTS or method == "resources/read"
    return {"resultType": "complete", **(_CACHED if is_cached else {})} | result


def flaw_in(error: ValidationError, skip: int = 0) -> str:
    """Name the field at fault. The library's own text would quote the answer, cut short."""
    fault = max(error.errors(include_input=False), key=lambda each: len(each["loc"]))
    path = [str(part) for part in fault["loc"] if not str(part).endswith(("Result", "]"))][skip:]
    return f"`{'.'.join(path)}` is not valid MCP: {fault['msg']}"
