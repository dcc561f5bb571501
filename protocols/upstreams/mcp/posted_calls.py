"""A tool call as one POST, for the revisions that have no session."""

from contextlib import aclosing, suppress

import httpx2
from mcp import types
from mcp.shared import inbound
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from .calls import METHOD, Answer, Outbound

# After any other redirect, the call may have run.
_SEND_ELSEWHERE = (307, 308)


async def post_call(
    client: httpx2.AsyncClient, url: httpx2.URL, limit: int, call: Outbound
) -> Answer | None:
    """Post a tool call and return its answer. Raise `MCPError`, as the SDK's transport does."""
    headers = {
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
        inbound.MCP_PROTOCOL_VERSION_HEADER: call.version,
        inbound.MCP_METHOD_HEADER: METHOD,
        inbound.MCP_NAME_HEADER: inbound.encode_header_value(call.name),
    }
    request = client.build_request("POST", url, content=call.text, headers=headers)
    try:
        async with aclosing(await client.send(request, stream=True)) as response:
            if response.status_code in _SEND_ELSEWHERE:
                return None
            answer = await _answer_in(response, call, limit)
    except httpx2.SSEError as error:
        raise MCPError(types.INTERNAL_ERROR, f"its event stream failed: {error}") from None
    except httpx2.RequestError as error:
        raise ConnectionClosedError(types.CONNECTION_CLOSED, "the request failed") from error
    is_stale = isinstance(answer, types.JSONRPCError) and answer.error.code == types.HEADER_MISMATCH
    return None if is_stale else answer


async def _answer_in(response: httpx2.Response, call: Outbound, limit: int) -> Answer:
    kind = response.headers.get("content-type", "").lower()
    if response.is_redirect:
        raise MCPError(types.INVALID_REQUEST, f"HTTP {response.status_code}, a redirect")
    if response.is_error:
        with suppress(ValueError):
            if kind.startswith("application/json"):
                return types.JSONRPCError.model_validate_json(await response.aread())
        raise MCPError(types.INTERNAL_ERROR, response.reason_phrase or "it gave no reason")
    if kind.startswith("application/json"):
        if answer := _heard(await response.aread(), call):
            return answer
    elif kind.startswith("text/event-stream"):
        async for event in httpx2.EventSource(response, max_event_size=limit):
            if event.event == "message" and event.data and (answer := _heard(event.data, call)):
                return answer
        raise ConnectionClosedError(types.CONNECTION_CLOSED, "its event stream ended early")
    raise MCPError(types.INVALID_REQUEST, "it accepted the call, but sent no result")


def _heard(text: str | bytes, call: Outbound) -> Answer | None:
    message = types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    if isinstance(message, types.JSONRPCNotification):
        call.hear(message)
    return message if isinstance(message, types.JSONRPCResponse | types.JSONRPCError) else None
