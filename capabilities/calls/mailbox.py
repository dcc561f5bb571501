"""Hand one message to the request that waits for it, in this process or on another replica."""

import asyncio
import contextvars
from contextlib import suppress

from ..definition.standard_failures import Busy
from .callers import Caller
from .ports import Share, Store

_PREFIX = "message:v1:"
_KEPT_SECONDS = 60
_FIRST_PAUSE, LONGEST_PAUSE = 0.01, 0.25


class Mailbox:
    """Delivers by key. `shared` is the store that other replicas see, if there are any."""

    def __init__(self, shared: Store | None) -> None:
        self._shared = shared
        self._expected: dict[str, asyncio.Future[bytes]] = {}
        self._polls: set[asyncio.Task[None]] = set()

    def expect(self, key: str, first_pause: float = _FIRST_PAUSE) -> "asyncio.Future[bytes]":
        """Return the future of the message with this key. Cancel it to stop waiting."""
        loop = asyncio.get_running_loop()
        message = self._expected[key] = loop.create_future()
        timer = self._shared and loop.call_later(first_pause, self._start_polling, key, message)

        def forget(_: object) -> None:
            if timer:
                timer.cancel()
            if self._expected.get(key) is message:
                del self._expected[key]

        message.add_done_callback(forget)
        return message

    async def send(self, key: str, message: bytes, caller: Caller) -> None:
        """Raise `Busy` or `TooLarge` if it must go through the store, and cannot."""
        if (waiting := self._expected.get(key)) and not waiting.done():
            waiting.set_result(message)
        elif self._shared:
            share = Share("messages between replicas", caller, may_drop=True)
            await self._shared.set(_PREFIX + key, message, _KEPT_SECONDS, share)

    def _start_polling(self, key: str, message: "asyncio.Future[bytes]") -> None:
        poll = asyncio.create_task(self._poll(key, message), context=contextvars.Context())
        self._polls.add(poll)
        poll.add_done_callback(self._polls.discard)
        message.add_done_callback(lambda _: poll.cancel())

    async def _poll(self, key: str, message: "asyncio.Future[bytes]") -> None:
        assert self._shared
        pause = _FIRST_PAUSE
        while not message.done():
            with suppress(Busy):
                if (found := await self._shared.pop(_PREFIX + key)) and not message.done():
                    message.set_result(found)
            await asyncio.sleep(pause := min(1.5 * pause, LONGEST_PAUSE))
