"""Hear of changes to a server's lists and resources, in the way that its revision has."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from mcp import Client, types

from ...mcp.revisions import is_modern
from ..failures import Rejected
from ..supervisor import wait_for

_FIRST_PAUSE, _LONGEST_PAUSE = 1, 60
_REQUEST_SECONDS = 2


class Changes:
    """One connection's subscriptions. `on_gap` is told when a change may have been missed."""

    def __init__(self, client: Client, on_gap: Callable[[], None]) -> None:
        self._client, self._on_gap = client, on_gap
        self._is_modern = is_modern(client.protocol_version)
        self._wants_lists = self._is_closed = False
        self._watchers: dict[str, list[Callable[[], None]]] = {}
        self._stream: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()
        # A subscription may serve many callers, so it is sent as whoever opened the connection.
        self._context = contextvars.copy_context()

    @property
    def is_watched(self) -> bool:
        return bool(self._watchers)

    async def listen_to_lists(self) -> None:
        """An older server announces these unasked."""
        offered = self._client.server_capabilities
        kinds = offered.tools, offered.prompts, offered.resources
        if self._is_modern and not self._wants_lists and any(k and k.list_changed for k in kinds):
            self._wants_lists = True
            async with self._changing:
                await self._listen_anew(patience=0)

    @asynccontextmanager
    async def watching(self, uri: str, on_change: Callable[[], None]) -> AsyncIterator[None]:
        offered = self._client.server_capabilities.resources
        if not (offered and offered.subscribe):
            raise Rejected("it sends no updates of its resources")
        watchers = self._watchers.setdefault(uri, [])
        watchers.append(on_change)
        try:
            async with self._changing:
                if watchers[0] is on_change:
                    await self._tell(
                        types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
                    )
            yield
        finally:
            watchers.remove(on_change)
            if not watchers:
                del self._watchers[uri]
                async with self._changing:
                    with suppress(Exception):  # The connection may be gone.
                        await self._tell(
                            types.UnsubscribeRequest(params=types.UnsubscribeRequestParams(uri=uri))
                        )

    def on_update(self, uri: str) -> None:
        """Tell the watchers of a resource, and of any that it is a part of."""
        for watched, watchers in self._watchers.items():
            if f"{uri}/".startswith(f"{watched.rstrip('/')}/"):
                for on_change in watchers:
                    on_change()

    def close(self) -> None:
        self._is_closed = True
        if self._stream:
            self._stream.cancel()

    async def _tell(self, request: types.SubscribeRequest | types.UnsubscribeRequest) -> None:
        if self._is_closed:
            raise Rejected("the connection was closed")
        if self._is_modern:
            await self._listen_anew(patience=_REQUEST_SECONDS)
        else:
            sending = self._start(self._client.session.send_request(request, types.EmptyResult))
            await asyncio.wait_for(sending, _REQUEST_SECONDS)

    async def _listen_anew(self, patience: float) -> None:
        """Open one stream for all that is wanted. The last stays until then, to leave no gap."""
        earlier, self._stream = self._stream, self._start(self._listen(is_open := asyncio.Event()))
        try:
            await wait_for(is_open, _REQUEST_SECONDS if earlier else patience)
        finally:
            if earlier:
                earlier.cancel()

    async def _listen(self, is_open: asyncio.Event) -> None:
        lists, uris, pause = self._wants_lists, list(self._watchers), _FIRST_PAUSE
        while lists or uris:
            with suppress(Exception):  # The connection's own checks notice if the server is gone.
                async with self._client.listen(
                    tools_list_changed=lists,
                    prompts_list_changed=lists,
                    resources_list_changed=lists,
                    resource_subscriptions=uris,
                ) as events:
                    if is_open.is_set():
                        self._on_gap()
                        for uri in uris:
                            self.on_update(uri)
                    is_open.set()
                    async for _ in events:  # The connection's handler gets each of them too.
                        pause = _FIRST_PAUSE
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        is_open.set()

    def _start(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        return asyncio.create_task(work, context=self._context.copy())
