"""What a request is told before its reply, in order, without ever holding up its call."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

_MOST_UNSENT = 256


class Outbox:
    """Queues messages for a reader, who loses the oldest by falling behind."""

    def __init__(self, write: Callable[[object], Awaitable[None]]) -> None:
        self._write = write
        self._unsent: deque[object] = deque(maxlen=_MOST_UNSENT)
        self._sender: asyncio.Task[None] | None = None
        self._is_closed = False

    @property
    def is_used(self) -> bool:
        return self._sender is not None

    def put(self, message: object) -> None:
        if not self._is_closed:
            self._unsent.append(message)
            if self._sender is None or self._sender.done():
                self._sender = asyncio.create_task(self._send_all())

    async def flush(self) -> None:
        if self._sender:
            await self._sender

    def close(self) -> None:
        """Take no more. A handler's thread may go on reporting after its call has timed out."""
        self._is_closed = True

    def discard(self) -> None:
        """Drop the unsent messages and the writer, which would keep the request in memory."""
        self.close()
        self._write = drop
        if self._sender:
            self._sender.cancel()

    async def _send_all(self) -> None:
        while self._unsent:
            with suppress(OSError):  # A write goes on though its client has left.
                await self._write(self._unsent.popleft())


async def drop(message: object) -> None:
    """Discard a message, as the writer of a request that is over."""
