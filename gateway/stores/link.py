"""One Redis connection that pipelines every caller's commands, fails fast and heals itself.

A pool runs dry in a burst, and a limiter that then falls back admits the burst. One pipelined
connection has no such cliff.
"""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Coroutine, Sequence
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
        self._unsent: list[Command] = []
        self._waiting: deque[asyncio.Future[Any]] = deque()
        self._has_work = asyncio.Event()
        self._is_waiting = asyncio.Event()
        self._silent_ticks = 0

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
        keeper = asyncio.create_task(self._keep_connected())
        try:
            yield self
        finally:
            # A task group that is already failing swallows a cancellation.
            while keeper.cancel():
                await asyncio.wait([keeper], timeout=_TICK_SECONDS)
            await self._drop()

    async def run(self, *command: str | bytes | int) -> Any:
        if not self.is_up:
            raise Unreachable
        result = await self._queue(command)
        if result is Unreachable:
            raise Unreachable
        return result

    def _queue(self, command: Command) -> "asyncio.Future[Any]":
        self._unsent.append(command)
        self._waiting.append(asyncio.get_running_loop().create_future())
        self._has_work.set()
        self._is_waiting.set()
        return self._waiting[-1]

    async def _keep_connected(self) -> None:
        while True:
            try:
                if not self.is_up:
                    await self._connect()
                    logger.info("Redis is back for %s.", self.name)
                await _until_one_fails(self._write(), self._read(), self._watch(), self._beat())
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
            await self._send(self._on_connect)
            for _ in self._on_connect:
                await self._connection.read_response()
        self.is_up, self._silent_ticks = True, 0

    async def _drop(self) -> None:
        self.is_up = False
        self._unsent.clear()
        while self._waiting:
            self._settle(Unreachable)
        with suppress(Exception):
            await self._connection.disconnect(nowait=True)

    async def _write(self) -> None:
        while await self._has_work.wait():
            self._has_work.clear()
            commands, self._unsent = self._unsent, []
            await self._send(commands)

    async def _read(self) -> None:
        """This listens even when nothing was asked, so that a restart is noticed at once."""
        while True:
            self._settle(await self._connection.read_response())
            self._silent_ticks = 0

    async def _watch(self) -> None:
        while await self._is_waiting.wait():
            await asyncio.sleep(_TICK_SECONDS)
            if not self._waiting:
                self._is_waiting.clear()
                continue
            self._silent_ticks += 1
            if self._silent_ticks >= _TICKS:
                raise TimeoutError

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            await self._queue(self._heartbeat)

    async def _send(self, commands: Sequence[Command]) -> None:
        packed = self._connection.pack_commands(commands)
        await self._connection.send_packed_command(packed, check_health=False)

    def _settle(self, reply: object) -> None:
        if not (waiter := self._waiting.popleft()).cancelled():
            waiter.set_result(reply)

    def _warn(self, error: Exception) -> None:
        # A Redis that does not know a command quotes its arguments, the password among them.
        cause = str(error).partition(", with args")[0] or "no answer in time"
        logger.warning("Redis is unreachable for %s: %s", self.name, cause)


async def _until_one_fails(*jobs: Coroutine[Any, Any, None]) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _connection_to(url: str) -> AbstractConnection:
    try:
        # A bare / ? or # in a password would make part of it the host, which errors then show.
        parts = urlsplit(url)
        if parts.scheme != "unix" and "@" in url and "@" not in parts.netloc:
            raise ValueError
        pool = ConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0))
        pool.connection_kwargs.update(socket_timeout=None, decode_responses=False)
        return pool.connection_class(**pool.connection_kwargs)
    except (ValueError, TypeError, RedisError):
        # The library's message may quote part of the password.
        raise SetupError(
            "Bad setting redis_url: write it as redis://:password@host:6379/0, with any "
            "special characters in the password percent-encoded."
        ) from None
