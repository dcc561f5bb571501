"""The connection to an HTTP upstream: its requests, each sent with its own credentials."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from functools import cache, partial
from typing import Any

import httpx2

from ..config.entries import Entry
from ..connection import ToolResult, UpstreamCall
from .credentials import Credentials
from .replies import result_of
from .requests import Operation, build_request
from .transport import HttpReply, read_reply, send


class HttpConnection:
    """Sends an upstream's HTTP requests. Operations with the same credentials share one token."""

    def __init__(self, client: httpx2.AsyncClient, entry: Entry) -> None:
        self._client, self._limit = client, entry.policy.max_bytes
        self._credentials = cache(partial(Credentials, secrets=entry.scope.secrets))

    async def call(self, call: UpstreamCall) -> ToolResult:
        reply = await self.fetch(call.tool.target, call.arguments, self._limit)
        return result_of(reply, call.tool.target.event_type)

    def open(
        self, operation: Operation, arguments: Mapping[str, Any]
    ) -> AbstractAsyncContextManager[httpx2.Response]:
        """Send a request, and give its response with the body still to be read."""
        request = build_request(self._client, operation, arguments)
        return send(self._client, request, self._credentials(*operation.auth))

    async def fetch(
        self, operation: Operation, arguments: Mapping[str, Any], limit: int
    ) -> HttpReply:
        """Send a request, and read a body of at most `limit` bytes."""
        async with self.open(operation, arguments) as response:
            return await read_reply(response, limit)
