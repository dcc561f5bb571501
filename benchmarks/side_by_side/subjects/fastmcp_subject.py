"""FastMCP: `app` to serve, or run this file to drive its CodeMode in process."""

import asyncio
import json

from driver import drive
from fastmcp import Client, FastMCP
from tools import TOOLS

app = FastMCP("bench", tools=list(TOOLS)).http_app(stateless_http=True, json_response=True)


async def main() -> None:
    from fastmcp.experimental.transforms.code_mode import CodeMode

    # Its own discovery tool is called `search` too.
    code_mode = CodeMode(discovery_tools=[], max_tool_calls=100)
    server = FastMCP("bench", tools=list(TOOLS), transforms=[code_mode])
    async with Client(server) as client:

        async def execute(code: str) -> object:
            return json.loads((await client.call_tool("execute", {"code": code})).content[0].text)

        await drive(execute)


if __name__ == "__main__":
    asyncio.run(main())
