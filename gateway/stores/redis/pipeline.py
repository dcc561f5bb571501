"""One connection to one Redis server, which pipelines every caller's commands and fails fast.

A pool runs dry in a burst, and a limiter that then falls back admits the burst. One pipelined
connection has no such cliff, and serves a fifth more calls than a pool that waits.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeAlias

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import BusyLoadingError, ResponseError

Command: TypeAlias = tuple[str | bytes | int, ...]

# The library files LOADING under connection errors, but it is a reply like any other.
ERROR_REPLIES = (ResponseError, BusyLoadingError)

# The timeout counts ticks of the loop, so that a stall here is not blamed on Redis.
_TICK_SECONDS, _TICKS, _TICKS_TO_CONNECT = 0.025, 9, 80


class Pipeline:
    """Sends all callers' commands on one connection, and never sends one twice."""

    def __init__(self, connection: AbstractConnection, on_close: Callable[[], None]) -> None:
        self._connection = connection
        self._on_close = on_close
        self._unsent: list[Command] = []
        self._waiting: deque[asyncio.Future[Any]] = deque()
        self._has_work = asyncio.Event()
        self._is_waiting = asyncio.Event()
        self._is_open = self._is_hurried = False
        self._silent_ticks = 0
        self._keeper = asyncio.create_task(self._serve())

    async def send(self, *commands: Command, patient: bool = False) -> Any:
        """Send commands back to back, and return or raise the reply to the last.

        A `patient` sender allows a new connection two seconds to open.
        """
        self._is_hurried |= not patient
        for command in commands:
            self._unsent.append(command)
            self._waiting.append(asyncio.get_running_loop().create_future())
        self._has_work.set()
        self._is_waiting.set()
        reply = await self._waiting[-1]
        if isinstance(reply, Exception):
            raise reply.with_traceback(None)
        return reply

    async def close(self) -> None:
        """Let what was sent get its answer, or time out, and then hang up."""
        self._is_hurried = True
        try:
            if self._waiting:
                await asyncio.wait(self._waiting)
        finally:
            await stop(self._keeper)
            await self._disconnect()

    async def _serve(self) -> None:
        while await self._has_work.wait():
            try:
                await _until_one_fails(self._talk(), self._watch())
            except Exception as error:
                # If the server closed an idle connection, what is queued takes the next one.
                if not self._is_open or len(self._waiting) > len(self._unsent):
                    self._fail_all(error)
                await self._disconnect()
                self._on_close()

    async def _talk(self) -> None:
        await self._connection.connect()  # type: ignore[no-untyped-call]
        self._is_open, self._silent_ticks = True, 0
        await _until_one_fails(self._write(), self._read())

    async def _write(self) -> None:
        while await self._has_work.wait():
            self._has_work.clear()
            packed, self._unsent = self._connection.pack_commands(self._unsent), []
            await self._connection.send_packed_command(packed, check_health=False)

    async def _read(self) -> None:
        """Read replies for ever, even when none is due, so that a restart is noticed at once."""
        while True:
            try:
                self._settle(await self._connection.read_response(disconnect_on_error=False))
            except ERROR_REPLIES as error:
                self._settle(error)
            self._silent_ticks = 0

    async def _watch(self) -> None:
        while await self._is_waiting.wait():
            await asyncio.sleep(_TICK_SECONDS)
            if not self._waiting:
                self._is_waiting.clear()
                continue
            self._silent_ticks += 1
            patience = _TICKS if self._is_open or self._is_hurried else _TICKS_TO_CONNECT
            if self._silent_ticks >= patience:
                raise TimeoutError("no answer in time")

    def _settle(self, reply: object) -> None:
        if not (waiter := self._waiting.popleft()).cancelled():
            waiter.set_result(reply)

    def _fail_all(self, error: Exception) -> None:
        self._unsent.clear()
        self._has_work.clear()
        while self._waiting:
            self._settle(error)

    async def _disconnect(self) -> None:
        self._is_open, self._is_hurried, self._silent_ticks = False, bool(self._waiting), 0
        with suppress(Exception):
            await self._connection.disconnect(nowait=True)


async def stop(task: asyncio.Task[None]) -> None:
    # A task group that is already failing swallows a cancellation.
    while task.cancel():
        await asyncio.wait([task], timeout=_TICK_SECONDS)


async def _until_one_fails(*jobs: Coroutine[Any, Any, None]) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
