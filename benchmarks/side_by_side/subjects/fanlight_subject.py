"""Fanlight: `gateway` to serve, or run this file to drive it in process."""

import asyncio

from driver import drive
from tools import TOOLS

from fanlight.capabilities import capability
from fanlight.gateway import Gateway

gateway = Gateway("bench", capabilities=[capability(tool, read_only=True) for tool in TOOLS])


async def main() -> None:
    async def execute(code: str) -> object:
        return (await gateway.call("execute", {"code": code}))["result"]

    async with gateway:
        await drive(execute)


if __name__ == "__main__":
    asyncio.run(main())
