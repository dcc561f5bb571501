"""FastMCP's proxy of the server in `UPSTREAM`, which is one entry of `mcpServers` as JSON.

By default it opens a session for each call. Its docs advise sharing one for speed, as here.
`mode="auto"` was a little faster than its default handshake.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastmcp.client.transports import StdioTransport
from fastmcp.server.providers.proxy import FastMCPProxy, ProxyClient

upstream = json.loads(os.environ["UPSTREAM"])
client = ProxyClient(upstream.get("url") or StdioTransport(**upstream), mode="auto")


@asynccontextmanager
async def stay_connected(_: object) -> AsyncIterator[None]:
    async with client:
        yield


proxy = FastMCPProxy(client_factory=lambda: client, name="bench", lifespan=stay_connected)
app = proxy.http_app(stateless_http=True, json_response=True)
