"""What MCP needs from whoever serves other servers' resources and prompts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from fanlight.capabilities import Context

Kind: TypeAlias = Literal["resource", "template", "prompt"]


class Relay(ABC):
    """Serves upstreams' resources and prompts. It gives None for what is not its own."""

    version = 0
    """It changes with the listings."""

    @abstractmethod
    def listing(self, kind: Kind, context: Context) -> list[dict[str, Any]]: ...

    @abstractmethod
    async def read(self, uri: str, context: Context) -> dict[str, Any] | None: ...

    @abstractmethod
    async def prompt(
        self, name: str, arguments: Mapping[str, str], context: Context
    ) -> dict[str, Any] | None: ...


class RelaySlot:
    """A service that holds the relay, from when the gateway has its first MCP upstream."""

    relay: Relay | None = None
