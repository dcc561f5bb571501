"""A remote MCP server with sessions and their event streams, which costs next to nothing."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "serverInfo": {"name": "sums", "version": "1"},
        "capabilities": {"tools": {}},
    },
    "tools/list": {"tools": [{"name": "add", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [], "structuredContent": {"result": 1234}},
}


async def _silence() -> AsyncIterator[bytes]:
    yield b": open\n\n"
    await asyncio.Event().wait()


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    response = Response(status_code=202 if request.method == "POST" else 200)
    if request.method == "GET":
        response = StreamingResponse(_silence(), media_type="text/event-stream")
    elif request.method == "POST" and "id" in (message := json.loads(await request.body())):
        result = _RESULTS.get(message["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        headers = {"mcp-session-id": uuid.uuid4().hex} if message["method"] == "initialize" else {}
        response = JSONResponse({"jsonrpc": "2.0", "id": message["id"], **answer}, 200, headers)
    await response(scope, receive, send)
