"""Where a command runs: in this process, or on a gateway at a URL."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import OnProgress
from fanlight.capabilities.calls.progress import ProgressCallback
from fanlight.capabilities.calls.suspensions import present
from fanlight.capabilities.schemas import Schema, decoded, inline

if TYPE_CHECKING:  # Its HTTP library would slow every local command.
    from ..rest.client import RestClient


@dataclass(frozen=True, slots=True)
class Command:
    """What the command line needs to know of a capability."""

    description: str
    input: Schema


class Target(Protocol):
    """Where commands run."""

    async def summaries(self) -> dict[str, str]: ...

    async def command(self, name: str) -> Command | None: ...

    async def call(
        self, name: str, arguments: object, token: str | None, on_progress: ProgressCallback
    ) -> Any: ...


@dataclass(frozen=True, slots=True)
class Local:
    """Runs commands in this process."""

    dispatcher: Dispatcher
    context: Context

    async def summaries(self) -> dict[str, str]:
        visible = self.dispatcher.registry.visible(self.context)
        return {c.name: c.contract.description.partition("\n")[0] for c in visible}

    async def command(self, name: str) -> Command | None:
        if (found := self.dispatcher.registry.find(name, self.context)) is None:
            return None
        return Command(found.contract.description, inline(found.contract.input.schema))

    async def call(
        self, name: str, arguments: object, token: str | None, on_progress: ProgressCallback
    ) -> Any:
        context = replace(self.context, listeners=(OnProgress(on_progress),))
        present(token, context)
        return decoded(await self.dispatcher.call(name, arguments, context))


@dataclass(frozen=True, slots=True)
class Remote:
    """Runs commands on a gateway at a URL."""

    client: "RestClient"

    async def summaries(self) -> dict[str, str]:
        return await self.client.summaries()

    async def command(self, name: str) -> Command | None:
        found = await self.client.describe(name)
        return Command(*found) if found else None

    async def call(
        self, name: str, arguments: object, token: str | None, on_progress: ProgressCallback
    ) -> Any:
        return await self.client.follow(name, arguments, token, on_progress)
