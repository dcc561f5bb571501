"""The way to a gateway's keys in Redis. It follows them from server to server, and heals itself."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, Self

from redis import exceptions as errors

from fanlight.capabilities.errors import SetupError

from .pipeline import ERROR_REPLIES, Command, Pipeline, stop
from .servers import Address, Servers

logger = logging.getLogger("fanlight.redis")

_HEARTBEAT_SECONDS = 5.0
_SENTINEL_SECONDS = 1.0
_RETRY_SECONDS = 0.5
# While a cluster moves a slot, a command waits up to a second for its keys to be together again.
_ATTEMPTS, _PAUSE_SECONDS = 40, 0.05

_UNREACHABLE = "Redis is unreachable."
_REFUSALS: dict[type[Exception], str] = {
    errors.OutOfMemoryError: "Redis is full.",
    errors.ReadOnlyError: "Redis is read-only.",
    errors.BusyLoadingError: "Redis is loading its data.",
    errors.ClusterDownError: "The Redis cluster is down.",
    errors.TryAgainError: "The Redis cluster is moving keys.",
    errors.AuthenticationError: "Redis refuses the password.",
    errors.NoPermissionError: "The Redis user lacks a permission.",
}


class Unavailable(Exception):
    """Redis refused the command, or did not answer and may or may not have run it."""


class _Forbidden(errors.ResponseError):
    """Names the missing permissions, in words that anyone may read."""


class LuaScript:
    def __init__(self, source: str) -> None:
        self.load: Command = ("SCRIPT", "LOAD", source)
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class RedisClient:
    """Sends commands to whichever Redis server has the keys, and reports its health.

    `needs` holds a harmless use of each command that its user and `scripts` send. They are tried
    one by one, since Redis does not say which command a script was refused.
    """

    def __init__(
        self,
        url: str,
        gateway_name: str,
        part: str,
        scripts: Sequence[LuaScript],
        needs: Sequence[str],
    ) -> None:
        self.is_reachable = False
        """Whether Redis answers, if only to refuse. While it does not, nobody waits for it."""
        self.problem: str | None = None
        """What is wrong, in a sentence that anyone may read."""
        self.max_memory = 0
        """The server's `maxmemory`, or 0 if it has none or will not say."""
        self.on_problem: Callable[[], None] = lambda: None
        self._name = f"fanlight:v1:{gateway_name}:{part}"
        self._gateway_name = gateway_name
        self._scripts = scripts
        self._needs = needs
        self._is_cluster = False
        self._servers = Servers(url)
        self._pipelines: dict[Address | None, Pipeline] = {}
        self._surveyed: Pipeline | None = None
        self._alarm = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Go on without a Redis that is away, but not with a password that it refuses."""
        async with aclosing(self):
            try:
                await self._check()
            except errors.AuthenticationError:
                raise SetupError(
                    "Redis refused the password in redis_url, or wants one. Write the address as "
                    "redis://:password@host:6379/0, with special characters percent-encoded."
                ) from None
            except Exception as error:
                self._report(error)
            keeper = asyncio.create_task(self._keep_checking())
            try:
                yield self
            finally:
                await stop(keeper)

    async def aclose(self) -> None:
        self.is_reachable = False
        await asyncio.gather(self._servers.close(), *(p.close() for p in self._pipelines.values()))

    def check_soon(self) -> None:
        self._alarm.set()

    def key(self, name: str) -> str:
        # In a cluster, a hash tag keeps the keys in one slot, where a script may use several.
        tag = f"{{{self._gateway_name}}}:" if self._is_cluster else ""
        return f"{self._name}:{tag}{name}"

    async def run(self, *command: str | bytes | int) -> Any:
        if not self.is_reachable:
            raise Unavailable
        try:
            return await self._send(command)
        except Exception as error:
            # The background check has already reported a more exact cause.
            if self.problem is None or not isinstance(error, ERROR_REPLIES):
                self._report(error)
            self.check_soon()
            raise Unavailable from None

    async def run_script(
        self, script: LuaScript, keys: Sequence[str], *arguments: str | bytes | int
    ) -> Any:
        return await self.run("EVALSHA", script.sha, len(keys), *keys, *arguments)

    async def _send(self, command: Command, *, patient: bool = False) -> Any:
        """Repeat a command only after a reply which says that it did not run."""
        importer: Address | None = None
        for _ in range(_ATTEMPTS):
            address = importer or self._servers.current
            commands = [("ASKING",), command] if importer else [command]
            try:
                return await self._pipeline(address).send(*commands, patient=patient)
            except errors.NoScriptError:
                loads = (script.load for script in self._scripts)
                await self._pipeline(address).send(*loads, patient=patient)
            except errors.MovedError as moved:
                if importer:
                    await asyncio.sleep(_PAUSE_SECONDS)  # Both nodes redirect while a slot moves.
                importer, self._servers.current = None, self._servers.node(*moved.node_addr)
            except errors.AskError as ask:
                importer = self._servers.node(*ask.node_addr)
            except errors.TryAgainError:
                importer = None
                await asyncio.sleep(_PAUSE_SECONDS)
        raise errors.TryAgainError("the keys are still between two nodes")

    def _pipeline(self, address: Address | None) -> Pipeline:
        if address not in self._pipelines:
            self._pipelines[address] = Pipeline(
                self._servers.new_connection(address), self.check_soon
            )
        return self._pipelines[address]

    async def _keep_checking(self) -> None:
        while True:
            if self.problem:
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                seconds = _SENTINEL_SECONDS if self._servers.has_sentinels else _HEARTBEAT_SECONDS
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._alarm.wait()
            self._alarm.clear()
            try:
                await self._check()
            except Exception as error:
                self._report(error)
                if not self.is_reachable or isinstance(error, errors.ClusterDownError):
                    self._servers.try_another()
                elif isinstance(error, errors.ReadOnlyError):
                    # After a failover, a new connection to the same name reaches the new master.
                    await self._pipelines.pop(self._servers.current).close()

    async def _check(self) -> None:
        await self._servers.ask_sentinels()
        if self.problem or self._surveyed is not self._pipeline(self._servers.current):
            await self._survey()
        # A write, since a read-only or full Redis still answers PING.
        await self._send(("SET", self.key("heartbeat"), 1, "EX", 5), patient=True)
        if self._is_cluster:
            self._servers.remember(await self._send(("CLUSTER", "SLOTS"), patient=True))
        if self.problem:
            logger.info("Redis is back for %s.", self._name)
        self.problem = None

    async def _survey(self) -> None:
        """Learn what kind of Redis this is, and what it forbids."""
        try:
            # Two keys in different slots, which only a cluster minds.
            await self._send(("EXISTS", f"{self._name}:{{a}}", f"{self._name}:{{b}}"), patient=True)
            self._is_cluster = False
        except errors.ClusterCrossSlotError:
            self._is_cluster = True
        except errors.NoPermissionError:
            pass
        missing = await self._missing_permissions()
        self.is_reachable = True  # In a cluster, only those commands went to the keys' own node.
        if missing:
            raise _Forbidden(f"The Redis user lacks permission for {', '.join(missing)}.")
        with suppress(errors.ResponseError):
            info = await self._send(("INFO", "memory"), patient=True)
            self.max_memory = int(info.partition(b"\nmaxmemory:")[2].partition(b"\r")[0] or 0)
        self._surveyed = self._pipeline(self._servers.current)

    async def _missing_permissions(self) -> list[str]:
        needs = ["SET KEY 1 EX 5", "EXISTS KEY", *self._needs]
        needs += ["CLUSTER SLOTS", "ASKING"] if self._is_cluster else []
        commands: list[Command] = [
            *(tuple(self._fill_in(need)) for need in needs),
            self._scripts[0].load,
            ("EVALSHA", self._scripts[0].sha, 0),
        ]
        missing = []
        for command in commands:
            try:
                await self._send(command, patient=True)
            except errors.NoPermissionError as error:
                is_keys = "to access" in str(error)
                missing.append("the gateway's keys" if is_keys else str(command[0]))
            except errors.ResponseError as error:
                if "unknown command" in str(error):
                    raise
        return list(dict.fromkeys(missing))

    def _fill_in(self, need: str) -> list[str]:
        """Put a scratch key for each word such as KEY or LIST-KEY."""
        return [self.key(f"try-{w.lower()}") if w.endswith("KEY") else w for w in need.split()]

    def _report(self, error: Exception) -> None:
        self.is_reachable &= isinstance(error, ERROR_REPLIES)
        problem = _describe(error)
        if problem != self.problem:
            # A Redis that does not know a command quotes its arguments, the password among them.
            cause = str(error).partition(", with args")[0]
            if isinstance(error, _Forbidden):
                cause = "ACL SETUSER grants it"
            logger.warning("%s For %s: %s", problem, self._name, cause)
            self.on_problem()
        self.problem = problem


def _describe(error: Exception) -> str:
    if isinstance(error, _Forbidden):
        return str(error)
    for kind, sentence in _REFUSALS.items():
        if isinstance(error, kind):
            return sentence
    return (
        "Redis refuses the gateway's commands."
        if isinstance(error, ERROR_REPLIES)
        else _UNREACHABLE
    )
