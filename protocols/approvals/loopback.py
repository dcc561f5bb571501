"""Serve the approval pages alone, on this machine, for a gateway that has no other server."""

import asyncio
import socket

import uvicorn
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from fanlight.capabilities import Context, Forbidden
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.questions import PAGE_PATH

from ..http import Exchange, failure_response
from .page import ApprovalPage


class Loopback:
    """Serves approval pages on a local port, which it opens when a call first needs one."""

    def __init__(self, page: ApprovalPage) -> None:
        self._page = page
        self._server: uvicorn.Server | None = None
        self._address = ""
        self._starting = asyncio.Lock()

    async def address(self) -> str:
        async with self._starting:
            if self._server is None:
                listener = socket.create_server(("127.0.0.1", 0))
                self._address = f"http://127.0.0.1:{listener.getsockname()[1]}"
                config = uvicorn.Config(
                    self, ws="none", lifespan="off", log_config=None, access_log=False
                )
                config.load()
                # Not `serve`, which would take over the process's signals.
                self._server = uvicorn.Server(config)
                self._server.lifespan = config.lifespan_class(config)
                await self._server.startup([listener])
        return self._address

    async def aclose(self) -> None:
        if self._server:
            self._server.force_exit = True
            await self._server.shutdown()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Whoever runs the process is the operator, and has no key to sign in with.
        context = Context(OPERATOR, "site", self._address)
        exchange = Exchange(scope, scope["path"], dict(Headers(scope=scope)), context)
        try:
            response = await self._page.respond(exchange, exchange.path.removeprefix(PAGE_PATH))
        except Forbidden as refusal:
            response = failure_response(refusal)
        await response(scope, receive, send)
