"""Where a command runs: in this process, or on a gateway at a URL."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from fanlight.capabilities import Context
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.schemas import Schema, inline

if TYPE_CHECKING:
    from ..rest.connection import Connection


@dataclass(frozen=True, slots=True)
class Command:
    description: str
    input: Schema


class Target(Protocol):
    async def commands(self) -> dict[str, Command]: ...

    async def call(self, name: str, arguments: object, approval_token: str | None) -> Any: ...


@dataclass(frozen=True, slots=True)
class Local:
    dispatcher: Dispatcher
    context: Context

    async def commands(self) -> dict[str, Command]:
        return {
            c.name: Command(c.contract.description, inline(c.contract.input.schema))
            for c in self.dispatcher.registry.visible(self.context)
        }

    async def call(self, name: str, arguments: object, approval_token: str | None) -> Any:
        context = replace(self.context, approval_token=approval_token)
        return await self.dispatcher.call(name, arguments, context)


@dataclass(frozen=True, slots=True)
class Remote:
    connection: "Connection"

    async def commands(self) -> dict[str, Command]:
        operations = await self.connection.operations()
        return {name: Command(description, schema) for name, description, schema in operations}

    async def call(self, name: str, arguments: object, approval_token: str | None) -> Any:
        return await self.connection.call(name, arguments, approval_token)
