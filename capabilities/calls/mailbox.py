"""Hand one message to the request that waits for it, in this process or on another replica."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from typing import TypeAlias

from ..definition.standard_failures import Busy
from .callers import Caller
from .ports import Share, Store

Receiver: TypeAlias = Callable[[bytes], None]

_PREFIX = "message:v1:"
_KEPT_SECONDS = 60
_FIRST_PAUSE, LONGEST_PAUSE = 0.01, 0.25


class Mailbox:
    """Delivers by key. `shared` is the store that other replicas see, if there are any."""

    def __init__(self, shared: Store | None) -> None:
        self._shared = shared
        self._listeners: dict[str, Receiver] = {}
        self._polls: dict[str, asyncio.Task[None]] = {}

    def listen(self, key: str, receive: Receiver, first_pause: float) -> Callable[[], None]:
        """Give `receive` the one message with this key, and return what stops the waiting."""
        self._listeners[key] = receive
        timer = self._shared and asyncio.get_running_loop().call_later(first_pause, self._poll, key)

        def stop() -> None:
            if timer:
                timer.cancel()
            if self._listeners.get(key) is receive:
                del self._listeners[key]

        return stop

    def expect(self, key: str) -> "asyncio.Future[bytes]":
        """Return the future of that message. Cancel it to stop waiting."""
        future: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()

        def receive(message: bytes) -> None:
            if not future.done():
                future.set_result(message)

        stop = self.listen(key, receive, _FIRST_PAUSE)
        future.add_done_callback(lambda _: stop())
        return future

    async def send(self, key: str, message: bytes, caller: Caller) -> None:
        """Raise `Busy` or `TooLarge` if it must go through the store, and cannot."""
        if not self._deliver(key, message) and self._shared:
            share = Share("messages between replicas", caller, may_drop=True)
            await self._shared.set(_PREFIX + key, message, _KEPT_SECONDS, share)

    def _deliver(self, key: str, message: bytes) -> bool:
        if receive := self._listeners.pop(key, None):
            receive(message)
        return receive is not None

    def _poll(self, key: str) -> None:
        if key not in self._polls:
            self._polls[key] = asyncio.create_task(self._keep_looking(key), context=Context())

    async def _keep_looking(self, key: str) -> None:
        assert self._shared
        pause = _FIRST_PAUSE
        try:
            while key in self._listeners:
                with suppress(Busy):
                    if found := await self._shared.pop(_PREFIX + key):
                        self._deliver(key, found)
                await asyncio.sleep(pause := min(1.5 * pause, LONGEST_PAUSE))
        finally:
            del self._polls[key]
