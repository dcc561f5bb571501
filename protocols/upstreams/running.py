"""The upstreams of an open gateway: those of its file, which is followed, and those from code."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from starlette.responses import Response

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import Gauge, Health, OneShot
from fanlight.capabilities.features.identity import Identity, OwnClient
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.capabilities.features.setup_files import Follower
from fanlight.capabilities.tasks.service import Tasks

from ..http import Exchange
from ..mcp.providers import RelaySlot
from . import status
from .config.entries import Config
from .config.reader import config_of, load_config
from .config.secrets import Secrets
from .config.templates import Server
from .mcp.relay import UpstreamRelay
from .oauth.pages import ConnectionPages
from .service import Upstreams
from .serving import lister_of
from .supervision import Supervision

logger = logging.getLogger("fanlight.upstreams")


class Running:
    """Applies one change at a time. What code adds or removes wins over the file."""

    def __init__(self, dispatcher: Dispatcher, secrets: Secrets) -> None:
        services = dispatcher.services
        self._dispatcher, self._secrets = dispatcher, secrets
        self._supervision = Supervision(
            sessions=None if services[OneShot] else services[Tasks].store,
            lasting=services[LastingStore],
            tokens=dispatcher.approvals.tokens,
            client=services[OwnClient],
            workers=services[CommonSettings].workers,
        )
        self._extras = UpstreamRelay(dispatcher, secrets)
        self.upstreams = Upstreams(dispatcher.registry, self._supervision, self._extras)
        self._file, self._from_code = Config(), dict[str, Config]()
        self._follower: Follower | None = None
        self._changing = asyncio.Lock()

    async def open(self, stack: AsyncExitStack, path: Path | None, first: Config) -> None:
        """Serve the file, as `first` has read it, until `stack` closes."""
        stack.enter_context(self._secrets.kept_from_logs())
        stack.push_async_callback(self.upstreams.close)
        await self._change(first, {})
        if path and not self._dispatcher.services[OneShot]:

            async def reload() -> None:
                await self._change(await asyncio.to_thread(load_config, path, self._secrets), {})

            self._follower = Follower(f"The upstreams file {path.name}", reload)
            await stack.enter_async_context(self._follower.following())
            if self._follower.problem:
                # A replaced worker knows only the start's file, which may allow more than the last.
                await self._change(Config(), {})

    async def add(self, name: str, entry: Mapping[str, Any]) -> None:
        await self._change(None, {name: config_of(name, entry, self._secrets)})

    async def remove(self, name: str) -> None:
        if all(served.entry.manual != name for served in self.upstreams.served.values()):
            raise SetupError(f"No upstream is named {name!r}.")
        await self._change(None, {name: Config()})

    def health(self) -> Health:
        down, served = len(self.upstreams.down), self.upstreams.served
        problems = down and "An upstream is down.", self._follower and self._follower.problem
        return Health(
            {"upstreamsDown": down},
            " ".join(problem for problem in problems if problem) or None,
            details=lambda viewer: status.details(served, viewer),
        )

    def gauges(self) -> list[Gauge]:
        return status.gauges(self.upstreams.served)

    async def page(self, exchange: Exchange) -> Response | None:
        """Answer at `/-/connections`, if people connect to any upstream."""
        connections, vault = self.upstreams.connections, self._supervision.vault
        if not (connections.are_any and vault):
            return None
        name = self._dispatcher.services[Identity].name
        pages = ConnectionPages(connections, vault, self._dispatcher, name, self._on_connect)
        return await pages.respond(exchange)

    async def _on_connect(self, name: str, context: Context) -> None:
        """List the tools of a server that shows them only to those who have signed in."""
        if (
            served := self.upstreams.served.get(name)
        ) and served.supervisor.listing.personal is not None:
            lister = lister_of(served.supervisor, served.entry)
            with suppress(Failure):  # Their first call tries again, and says why it cannot.
                await self._dispatcher.call(lister.name, {}, context, capability=lister)

    async def _change(self, file: Config | None, chosen: Mapping[str, Config]) -> None:
        async with self._changing:
            file, from_code = file or self._file, {**self._from_code, **chosen}
            entries = [entry for entry in file.entries if entry.manual not in from_code]
            entries += (entry for own in from_code.values() for entry in own.entries)
            warnings = [line for each in (file, *from_code.values()) for line in each.warnings]
            had_connections = self.upstreams.connections.are_any
            await self.upstreams.apply(Config(entries=tuple(entries), warnings=tuple(warnings)))
            self._file, self._from_code = file, from_code
            if any(isinstance(entry.target, Server) for entry in entries):
                self._dispatcher.services[RelaySlot].relay = self._extras
            has_secret = self._dispatcher.approvals.tokens.has_secret
            if self.upstreams.connections.are_any and not (had_connections or has_secret):
                logger.warning(
                    "Set FANLIGHT_SECRET, or the key to people's tokens is stored with them."
                )
