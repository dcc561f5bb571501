"""One Redis connection that pipelines every caller's commands, fails fast and heals itself.

A pool runs dry in a burst, and a limiter that then falls back admits the burst. One pipelined
connection has no such cliff.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeAlias
from urllib.parse import urlsplit

from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError

from ..errors import SetupError

logger = logging.getLogger("fanlight.redis")

Command: TypeAlias = tuple[str | bytes | int, ...]

_CONNECT_SECONDS = 2.0
_RETRY_SECONDS = 0.25
_HEARTBEAT_SECONDS = 0.5
_MOST_IN_FLIGHT = 128
# Patience runs in ticks, so that a stall in this process is not blamed on Redis.
_TICK_SECONDS, _TICKS = 0.025, 9


class Unreachable(Exception):
    """Redis did not answer. The command may or may not have run."""


class Link:
    def __init__(self, url: str, name: str, *, on_connect: Sequence[Command] = ()) -> None:
        self.name = name
        self.is_up = False
        self._connection = _connection_to(url)
        # A write, since a read-only or full Redis still answers PING.
        self._heartbeat: Command = ("SET", f"{name}:heartbeat", 1, "EX", 5)
        self._on_connect = [*on_connect, self._heartbeat]
        self._waiting: list[tuple[Command, asyncio.Future[Any]]] = []
        self._has_work = asyncio.Event()
        self._silent_ticks = 0
        self._ticker: asyncio.TimerHandle | None = None
        self._deadline = asyncio.timeout(None)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Go on without a Redis that is away, but not with a password that it refuses."""
        try:
            await self._connect()
        except AuthenticationError:
            raise SetupError(
                "Redis refused the password in redis_url, or wants one. Write the address as "
                "redis://:password@host:6379/0, with special characters percent-encoded."
            ) from None
        except Exception as error:
            self._warn(error)
        tasks = [asyncio.create_task(job) for job in (self._keep_connected(), self._beat())]
        try:
            yield self
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._drop()

    async def run(self, *command: str | bytes | int) -> Any:
        if not self.is_up:
            raise Unreachable
        loop = asyncio.get_running_loop()
        reply = loop.create_future()
        self._waiting.append((command, reply))
        self._has_work.set()
        if self._ticker is None:
            self._ticker = loop.call_later(_TICK_SECONDS, self._tick)
        result = await reply
        if result is Unreachable:
            raise Unreachable
        return result

    async def _keep_connected(self) -> None:
        while True:
            try:
                if not self.is_up:
                    await self._connect()
                    logger.info("Redis is back for %s.", self.name)
                self._deadline = asyncio.timeout(None)
                async with self._deadline:
                    await self._pump()
            except Exception as error:
                was_up = self.is_up
                await self._drop()
                if was_up:
                    self._warn(error)
                else:
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _connect(self) -> None:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await self._connection.disconnect(nowait=True)  # It may hold half an exchange.
            await self._exchange(self._on_connect)
        self.is_up = True

    async def _drop(self) -> None:
        self.is_up = False
        self._settle([Unreachable] * len(self._waiting))
        with suppress(Exception):
            await self._connection.disconnect(nowait=True)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            with suppress(Unreachable):
                await self.run(*self._heartbeat)

    async def _pump(self) -> None:
        while True:
            if not self._waiting:
                self._has_work.clear()
                await self._has_work.wait()
            commands = [command for command, _ in self._waiting[:_MOST_IN_FLIGHT]]
            self._settle(await self._exchange(commands))

    async def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        connection = self._connection
        await connection.send_packed_command(connection.pack_commands(commands), check_health=False)
        replies = []
        for _ in commands:
            replies.append(await connection.read_response())
            self._silent_ticks = 0
        return replies

    def _settle(self, replies: list[Any]) -> None:
        for (_, waiter), reply in zip(self._waiting, replies, strict=False):
            if not waiter.done():
                waiter.set_result(reply)
        del self._waiting[: len(replies)]

    def _tick(self) -> None:
        self._ticker = None
        if not self._waiting:
            return
        self._silent_ticks += 1
        if self._silent_ticks < _TICKS:
            self._ticker = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
        elif not self._deadline.expired():
            self._deadline.reschedule(0)

    def _warn(self, error: Exception) -> None:
        # A Redis that does not know a command quotes its arguments, the password among them.
        cause = str(error).partition(", with args")[0] or "no answer in time"
        logger.warning("Redis is unreachable for %s: %s", self.name, cause)


def _connection_to(url: str) -> AbstractConnection:
    try:
        # A bare / ? or # in a password would make part of it the host, which errors then show.
        parts = urlsplit(url)
        if parts.scheme != "unix" and "@" in url and "@" not in parts.netloc:
            raise ValueError
        pool = ConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0))
        ours = {"socket_timeout": None, "decode_responses": False}
        return pool.connection_class(**pool.connection_kwargs | ours)
    except (ValueError, TypeError, RedisError):
        # The library's message may quote part of the password.
        raise SetupError(
            "Bad setting redis_url: write it as redis://:password@host:6379/0, with any "
            "special characters in the password percent-encoded."
        ) from None
