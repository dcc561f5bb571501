"""The servers that `redis_url` leads to: one Redis, a cluster's nodes, or a Sentinel's master."""

from typing import Any, TypeAlias
from urllib.parse import unquote, urlsplit

from redis.asyncio import Sentinel
from redis.asyncio.connection import AbstractConnection, Connection, parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from fanlight.capabilities.errors import SetupError

Address: TypeAlias = tuple[str, int]

_SENTINEL_PORT = 26379
_SENTINEL_SECONDS = 0.5


class Servers:
    """Knows where to send commands next. An address of None is the one in the URL."""

    def __init__(self, url: str) -> None:
        self.current: Address | None = None
        self._nodes: list[Address | None] = [None]
        self._sentinel: Sentinel | None = None
        try:
            self._read(url)
            self.new_connection(None)
        except (ValueError, TypeError, RedisError):
            # The library's message may quote part of the password.
            form = "redis://:password@host:6379/0"
            if "+sentinel://" in url:
                form = "redis+sentinel://:password@host:26379,host:26379/master-name/0"
            raise SetupError(
                f"Bad setting redis_url: write it as {form}, with any "
                "special characters in the password percent-encoded."
            ) from None

    @property
    def has_sentinels(self) -> bool:
        return self._sentinel is not None

    def new_connection(self, address: Address | None) -> AbstractConnection:
        options = self._options.copy()
        options.update(socket_timeout=None, decode_responses=False, retry=Retry(NoBackoff(), 0))
        options["driver_info"] = None  # Else it sends CLIENT SETINFO, which may not be permitted.
        if address:
            options["host"], options["port"] = address
        kind: type[AbstractConnection] = options.pop("connection_class", Connection)
        options.pop("max_connections", None)  # A URL may have it, but only a pool takes it.
        return kind(**options)

    def node(self, host: str | None, port: int) -> Address:
        """Return a node's address. A cluster leaves out the host that it was asked at."""
        asked = self.current[0] if self.current else self._options.get("host", "localhost")
        return host or asked, port

    def remember(self, slots: list[Any]) -> None:
        """Note the nodes in a reply to CLUSTER SLOTS, for when the current one fails."""
        nodes = {(host or b"", port) for _, _, *owners in slots for host, port, *_ in owners}
        self._nodes = [None, *(self.node(host.decode(), port) for host, port in nodes)]

    def try_another(self) -> None:
        """Move on to another node of the cluster, which will redirect to the right one."""
        if not self._sentinel:
            self.current = self._nodes.pop(0)
            self._nodes.append(self.current)

    async def ask_sentinels(self) -> None:
        """Ask the Sentinels for the master. While none answers, the last one stands."""
        if self._sentinel:
            try:
                self.current = await self._sentinel.discover_master(self._master)
            except RedisError:
                if self.current is None:
                    raise ConnectionError(
                        f"no Sentinel names a master for {self._master!r}. Check the name, "
                        "the Sentinels' addresses and sentinel_password."
                    ) from None

    async def close(self) -> None:
        if self._sentinel:
            await self._sentinel.aclose()

    def _read(self, url: str) -> None:
        parts = urlsplit(url)
        # A bare / ? or # in a password would make part of it the host, which errors then show.
        if parts.scheme != "unix" and "@" in url and "@" not in parts.netloc:
            raise ValueError
        if not parts.scheme.endswith("+sentinel"):
            self._options: dict[str, Any] = dict(parse_url(url))
            return
        login, _, hosts = parts.netloc.rpartition("@")
        master, _, db = parts.path.removeprefix("/").partition("/")
        if not master:
            raise ValueError
        self._master = unquote(master)
        scheme = parts.scheme.removesuffix("+sentinel")
        self._options = dict(parse_url(f"{scheme}://{login}@/{int(db or 0)}?{parts.query}"))
        options = {name: value for name, value in self._options.items() if name.startswith("ssl_")}
        options |= {
            "ssl": scheme == "rediss",
            "username": self._options.pop("sentinel_username", None),
            "password": self._options.pop("sentinel_password", None),
            "socket_timeout": _SENTINEL_SECONDS,
            "socket_connect_timeout": _SENTINEL_SECONDS,
        }
        self._sentinel = Sentinel(map(_sentinel_at, hosts.split(",")), sentinel_kwargs=options)


def _sentinel_at(text: str) -> Address:
    parts = urlsplit(f"//{text}")
    if not parts.hostname:
        raise ValueError
    return parts.hostname, parts.port or _SENTINEL_PORT
