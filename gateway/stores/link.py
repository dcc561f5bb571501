"""One Redis connection that pipelines every caller's commands, fails fast and heals itself.

A pool runs dry in a burst, and a limiter that then falls back admits the burst. One pipelined
connection has no such cliff.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeAlias

from redis.asyncio import ConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from ..errors import SetupError

logger = logging.getLogger("fanlight.redis")

Command: TypeAlias = tuple[str | bytes | int, ...]

_CONNECT_SECONDS = 2.0
_RETRY_SECONDS = 0.25
_HEARTBEAT_SECONDS = 0.5
_MOST_IN_FLIGHT = 128
# Patience runs in ticks, so that a stall in this process is not blamed on Redis.
_TICK_SECONDS, _TICKS = 0.045, 5


class Unreachable(Exception):
    """Redis did not answer. The command may or may not have run."""


class Link:
    def __init__(self, url: str, name: str, *, on_connect: Sequence[Command] = ()) -> None:
        try:
            pool = ConnectionPool.from_url(url, socket_timeout=None, retry=Retry(NoBackoff(), 0))
            self._connection = pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError, RedisError):
            # The library's message may quote part of the password.
            raise SetupError(
                "Bad setting redis_url: write it as redis://:password@host:6379/0, with any "
                "special characters in the password percent-encoded."
            ) from None
        self.name = name
        self.is_up = False
        # A write, since a read-only or full Redis still answers PING.
        self._heartbeat: Command = ("SET", f"{name}:heartbeat", 1, "EX", 5)
        self._on_connect = [*on_connect, self._heartbeat]
        self._waiting: list[tuple[Command, asyncio.Future[Any]]] = []
        self._has_work = asyncio.Event()
        self._tried = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        task = asyncio.create_task(self._keep_connected())
        try:
            await self._tried.wait()
            yield self
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def run(self, *command: str | bytes | int) -> Any:
        if not self.is_up:
            raise Unreachable
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append((command, reply))
        self._has_work.set()
        result = await reply
        if result is Unreachable:
            raise Unreachable
        return result

    async def _keep_connected(self) -> None:
        while True:
            try:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    await self._exchange(self._on_connect)
                if self._tried.is_set():
                    logger.info("Redis is back for %s.", self.name)
                self.is_up = True
                self._tried.set()
                await self._pump()
            except Exception as error:
                if self.is_up or not self._tried.is_set():
                    cause = str(error) or "no answer in time"
                    logger.warning("Redis is unreachable for %s: %s", self.name, cause)
            finally:
                was_up, self.is_up = self.is_up, False
                self._tried.set()
                self._settle([Unreachable] * len(self._waiting))
                with suppress(Exception):
                    await self._connection.disconnect(nowait=True)
            await asyncio.sleep(0 if was_up else _RETRY_SECONDS)

    async def _pump(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            if not self._waiting:
                self._has_work.clear()
                idle = loop.call_later(_HEARTBEAT_SECONDS, self._has_work.set)
                await self._has_work.wait()
                idle.cancel()
            commands = [command for command, _ in self._waiting[:_MOST_IN_FLIGHT]]
            async with _patience():
                replies = await self._exchange(commands or [self._heartbeat])
            self._settle(replies[: len(commands)])

    async def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        connection = self._connection
        await connection.send_packed_command(connection.pack_commands(commands), check_health=False)
        return [await connection.read_response() for _ in commands]

    def _settle(self, replies: list[Any]) -> None:
        for (_, waiter), reply in zip(self._waiting, replies, strict=False):
            if not waiter.done():
                waiter.set_result(reply)
        del self._waiting[: len(replies)]


@asynccontextmanager
async def _patience() -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    async with asyncio.timeout(None) as deadline:

        def tick(left: int) -> None:
            if left:
                timers.append(loop.call_later(_TICK_SECONDS, tick, left - 1))
            else:
                deadline.reschedule(loop.time())

        timers = [loop.call_later(_TICK_SECONDS, tick, _TICKS - 1)]
        try:
            yield
        finally:
            timers[-1].cancel()
