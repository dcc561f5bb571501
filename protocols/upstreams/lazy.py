"""Open the upstreams when there first are any. Importing this needs none of their extra."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.responses import Response

from fanlight.capabilities import inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.identity import Identity

from ..approvals.layout import Layout
from ..http import Endpoint, Exchange
from .config.secrets import Secrets

if TYPE_CHECKING:
    from .config.entries import Config
    from .running import Running

_EXTRA = ("authlib", "dotenv", "jsonschema_rs")


def require_extra(origin: object) -> None:
    if not all(map(find_spec, _EXTRA)):
        advice = "pip install '.[upstreams]'"
        raise SetupError(f"{origin}: upstreams need the `upstreams` extra: {advice}.")


class LazyUpstreams:
    """`running` is None until a file or `add_upstream` gives the gateway an upstream."""

    def __init__(self, dispatcher: Dispatcher, secrets: Secrets, stack: AsyncExitStack) -> None:
        self.running: Running | None = None
        self._dispatcher, self._secrets, self._stack = dispatcher, secrets, stack
        self._opening = asyncio.Lock()

    async def opened(self, path: Path | None = None, first: "Config | None" = None) -> "Running":
        async with self._opening:
            if self.running is None:
                require_extra("add_upstream")
                from .config.entries import Config
                from .running import Running

                running = Running(self._dispatcher, self._secrets)
                await running.open(self._stack, path, first or Config())
                self.running = running
        return self.running


def opener(path: Path | None, first: "Config | None", secrets: Secrets) -> Callable[..., object]:
    """Return the service's factory. `first` is the file as it was read at the start."""

    async def open_upstreams(dispatcher: Dispatcher = inject()) -> AsyncIterator[LazyUpstreams]:
        async with AsyncExitStack() as stack:
            upstreams = LazyUpstreams(dispatcher, secrets, stack)
            if path:
                await upstreams.opened(path, first)
            yield upstreams

    return open_upstreams


class ConnectionsEndpoint(Endpoint):
    """The pages at `/-/connections`."""

    def __init__(self, upstreams: LazyUpstreams = inject(), identity: Identity = inject()) -> None:
        self._upstreams, self._layout = upstreams, Layout(identity.name)

    async def respond(self, exchange: Exchange) -> Response:
        running = self._upstreams.running
        page = await running.page(exchange) if running else None
        return page or self._layout.note(404, "Connections", "No upstream here needs a sign-in.")
