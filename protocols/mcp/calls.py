"""`tools/call` without the SDK's runner, whose copies of a message cost a fifth of the rate."""

from typing import Any

from mcp.server.lowlevel import Server
from mcp.types import SERVER_INFO_META_KEY, CallToolRequestParams
from mcp.types.methods import serialize_server_result, validate_client_request
from msgspec import Raw
from pydantic import ValidationError

from fanlight.capabilities import Context
from fanlight.capabilities.schemas import encode_json

from .requests import Result, ToolCall
from .revisions import is_modern
from .tools import Tools
from .tracing import continue_trace

METHOD = "tools/call"


class Calls:
    """Checks a call with the SDK's own models, and gives the JSON that its runner would."""

    def __init__(self, server: Server[Context], tools: Tools) -> None:
        self._tools = tools
        self._meta = {SERVER_INFO_META_KEY: server.server_info_stamp}

    async def run(self, given: dict[str, Any] | None, context: Context, version: str) -> bytes:
        validate_client_request(METHOD, version, given)
        params = CallToolRequestParams.model_validate(given, by_name=False)
        with continue_trace(params.meta):
            result = await self._tools.on_call(ToolCall(context, version, given), params)
        return encode_json(self._shaped(result, version))

    def _shaped(self, result: Result, version: str) -> Result:
        """Keep the fields that this revision has. A task and a question have only one."""
        if isinstance(result.get("structuredContent"), Raw):  # Every revision takes `text_result`.
            if not is_modern(version):
                del result["resultType"]
        elif result["resultType"] == "complete":
            # The SDK would respell the numbers in it, so it sees only whether there is any.
            structured = result.get("structuredContent")
            outline = result if structured is None else result | {"structuredContent": {}}
            try:
                result = serialize_server_result(METHOD, version, outline)
            except ValidationError as error:
                raise RuntimeError("A tool's result is not valid MCP.") from error
            if "structuredContent" in result:
                result["structuredContent"] = structured
        if is_modern(version):
            return result | {"_meta": (result.get("_meta") or {}) | self._meta}
        return result
