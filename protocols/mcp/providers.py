"""A source of resources and prompts: the docs, the operator's functions, or the upstreams."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from fanlight.capabilities import Context
from fanlight.capabilities.calls.peers import Json

Kind: TypeAlias = Literal["resource", "template", "prompt"]


class Typed(NamedTuple):
    """What a user has typed so far for one argument of a template or a prompt."""

    kind: Kind
    owner: str
    """The template, or the prompt's name."""
    argument: str
    text: str
    others: Mapping[str, str]


class Provider(ABC):
    """Each use of what it serves takes the call path. It gives None for what is not its own."""

    @abstractmethod
    async def listing(self, kind: Kind, context: Context) -> list[Json]: ...

    @abstractmethod
    async def read(self, uri: str, context: Context) -> Json | None: ...

    @abstractmethod
    async def prompt(
        self, name: str, arguments: Mapping[str, str], context: Context
    ) -> Json | None: ...

    @abstractmethod
    async def complete(self, typed: Typed, context: Context) -> Json | None: ...

    async def edition(self, context: Context) -> Hashable:
        """Return a value that changes whenever a listing or a followed resource may have."""
        return None

    async def state_of(self, kind: Kind, context: Context) -> object:
        """Return a value that changes with a listing."""
        return await self.listing(kind, context)

    async def follow(self, uri: str, context: Context) -> Callable[[], object] | None:
        """Begin to notice a resource's changes, and return the function that stops that."""
        return None

    async def version_of(self, uri: str, context: Context) -> object:
        """Return a value that changes with a resource that is followed."""
        return None


class Relay(Provider):
    """The upstreams' provider."""

    @abstractmethod
    def instructions(self, context: Context) -> list[str]: ...

    @abstractmethod
    def served_uri(self, upstream: str, uri: str) -> str: ...


class RelaySlot:
    """A service that holds the relay, from when the gateway has its first MCP upstream."""

    relay: Relay | None = None


MOST_COMPLETIONS = 100


def completion(values: list[str], total: int = 0) -> Json:
    total = total or len(values)
    return {
        "values": values[:MOST_COMPLETIONS],
        "total": total,
        "hasMore": total > MOST_COMPLETIONS,
    }
