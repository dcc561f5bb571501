"""What a server prints when it starts."""

import json
import socket

from ..http.origins import is_wildcard
from ..runtime import Runtime


def banner(runtime: Runtime, listener: socket.socket) -> str:
    name = runtime.settings.name
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if is_wildcard(host) else host
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    base = runtime.settings.public_url or local

    capabilities = len(list(runtime.dispatcher.registry))
    served = f"{capabilities} {'capability' if capabilities == 1 else 'capabilities'}"
    if runtime.library:
        pages = len(runtime.library.snapshot.pages)
        served = f"{pages} {'page' if pages == 1 else 'pages'} and {served}"
    client = {"mcpServers": {name: {"type": "http", "url": f"{base}/mcp"}}}
    return f"""\
Fanlight is serving {served} on {local}

  Site    {base}/
  Guide   {base}/llms.txt
  MCP     {base}/mcp
  A2A     {base}/a2a
  REST    {base}/openapi.json

Add it to an MCP client with either line:

  claude mcp add --transport http {name} {base}/mcp
  {json.dumps(client)}
"""
