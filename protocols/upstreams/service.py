"""The service that connects to every upstream and keeps the registry in step with their tools."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial

from fanlight.capabilities import inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.calls.tokens import Tokens
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.capabilities.tasks.service import Tasks
from fanlight.capabilities.tasks.store import TaskStore

from ..mcp.relay import Relay
from .config.entries import Config, Entry
from .config.names import Naming
from .config.near_misses import near_misses
from .config.rules import Rules
from .config.templates import Server
from .connection import Tool
from .manuals import open_manual
from .mcp.connection import ServerConnector
from .mcp.extras import Extra, Extras, extras_of
from .mcp.isolation import IsolatingSupervisor
from .projection import Projection
from .report import Findings, Report
from .supervisor import Supervisor

logger = logging.getLogger("fanlight.upstreams")

_NEEDS_ONE_WORKER = (
    "gives each caller its own session, which several workers cannot share. Use --workers 1, or "
    'if the server keeps no state, set "isolation": "shared" in its `fanlight` key.'
)


class _Names:
    """Gives each tool its name once, so that a new listing never points one at another tool."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._paths: dict[tuple[str, str], tuple[str, str]] = {}
        self._given: set[str] = set()

    def __contains__(self, name: object) -> bool:
        return name in self._given or name in self._registry

    def path_of(self, naming: Naming) -> tuple[str, str]:
        key = (naming.entry.name, naming.original)
        if key not in self._paths:
            self._paths[key] = path = naming.path(taken=self)
            self._given.add("_".join(path))
        return self._paths[key]


@dataclass
class _Served:
    tools: list[AnyCapability] = field(default_factory=list)
    extras: list[Extra] = field(default_factory=list)
    unused: set[str] = field(default_factory=set)
    """The patterns in its options that match nothing."""
    mistakes: list[str] = field(default_factory=list)
    """Why something is withheld. At the start, any of these stops the gateway."""

    def withholds(self, naming: Naming, rules: Rules) -> bool:
        """Return whether an unused pattern was probably meant to restrict this, and note it."""
        missed = near_misses(sorted(self.unused), naming, rules)
        name = naming.entry.scope.secrets.scrub_text(naming.original)
        self.mistakes += (
            f"{naming.entry.name}: the pattern {pattern!r} matches nothing, but nearly matches "
            f"{name!r}. Correct the pattern, or remove it."
            for pattern in missed
        )
        return bool(missed)


class Upstreams:
    """Keeps the registry in step with the tools of every upstream.

    `store` is where replicas note who holds each caller's session. Without it there is at most
    one caller, as in a command, so nobody needs a session of their own.
    """

    def __init__(
        self,
        config: Config,
        registry: Registry,
        extras: Extras | None = None,
        store: TaskStore | None = None,
        workers: int = 1,
        tokens: Tokens | None = None,
    ) -> None:
        self._config, self._registry, self._extras = config, registry, extras
        self._workers, self._tokens = workers, tokens
        self._supervisors = [self._supervise(entry, store) for entry in config.entries]
        self._names = _Names(self._registry)
        self._served = {supervisor: _Served() for supervisor in self._supervisors}
        self._started, self._updating = False, asyncio.Lock()

    @property
    def down(self) -> tuple[str, ...]:
        return tuple(
            supervisor.entry.name
            for supervisor, served in self._served.items()
            if supervisor.problem or served.mistakes or not supervisor.is_up
        )

    @property
    def mistakes(self) -> list[str]:
        return [mistake for served in self._served.values() for mistake in served.mistakes]

    def report(self) -> Report:
        return Report(list(map(self._findings, self._supervisors)), self._config.warnings)

    async def start(self, *, is_patient: bool = False) -> None:
        await asyncio.gather(*(each.start(is_patient=is_patient) for each in self._supervisors))
        self._started = True
        # In the file's order, not the order of arrival, which would decide a clash by chance.
        await asyncio.gather(*map(self._update, self._supervisors))
        for supervisor in self._supervisors:
            self._warn(supervisor)

    async def close(self) -> None:
        await asyncio.gather(*(supervisor.stop() for supervisor in self._supervisors))

    def _supervise(self, entry: Entry, store: TaskStore | None) -> Supervisor:
        if not isinstance(entry.target, Server):
            return Supervisor(entry, partial(open_manual, entry, self._tokens), self._on_tools)
        connector = ServerConnector(entry, entry.target)
        if store is None or entry.policy.isolation == "shared":
            return Supervisor(entry, connector.connect, self._on_tools)
        return IsolatingSupervisor(entry, connector, self._on_tools, store)

    async def _on_tools(self, supervisor: Supervisor) -> None:
        if self._started:
            await self._update(supervisor)
            self._warn(supervisor)
            for mistake in self._served[supervisor].mistakes:
                logger.error("%s Until then, what this concerns is not served.", mistake)

    async def _update(self, supervisor: Supervisor) -> None:
        async with self._updating:
            served = await asyncio.to_thread(self._serve, supervisor)
            old = [capability.name for each in self._served.values() for capability in each.tools]
            self._served[supervisor] = served
            new = [capability for each in self._served.values() for capability in each.tools]
            self._registry.update(add=new, remove=old)
            if self._extras:
                self._extras.update(supervisor, served.extras)

    def _warn(self, supervisor: Supervisor) -> None:
        for line in self._findings(supervisor).for_log():
            logger.warning("%s", line)

    def _findings(self, supervisor: Supervisor) -> Findings:
        served = self._served[supervisor]
        unused = set(served.unused)
        # A manual's pattern is for all of its servers, and need match in only one.
        for other, theirs in self._served.items():
            if other.entry.manual == supervisor.entry.manual:
                unused -= other.entry.policy.patterns - theirs.unused
        return Findings(supervisor, len(served.tools), sorted(unused), served.mistakes)

    def _serve(self, supervisor: Supervisor) -> _Served:
        entry, policy = supervisor.entry, supervisor.entry.policy
        if self._workers > 1 and supervisor.has_caller_sessions:
            return _Served(mistakes=[f"{entry.name} {_NEEDS_ONE_WORKER}"])
        if not supervisor.has_listed:
            return _Served()
        tools, extras = self._named(entry, supervisor.listing.tools), extras_of(supervisor)
        matched = [
            {pattern for pattern in policy.patterns if naming.matches(pattern, "_".join(path))}
            for _, naming, path in tools
        ]
        served = _Served(unused=_unused(supervisor, set().union(*matched), extras))
        on_blocks = self._extras.keep_links if self._extras else None
        for (tool, naming, path), patterns in zip(tools, matched, strict=True):
            matches = patterns.__contains__
            rules = Rules.of(policy, matches, matches, matches)
            if rules.is_served and not served.withholds(naming, rules):
                projection = Projection(self._config, on_blocks, supervisor, tool, naming, path)
                served.tools.append(projection.capability(rules))
        for extra in extras:
            is_withheld = served.withholds(extra.bare_naming, extra.rules)
            served.extras.append(replace(extra, is_withheld=True) if is_withheld else extra)
        return served

    def _named(
        self, entry: Entry, listed: list[Tool]
    ) -> list[tuple[Tool, Naming, tuple[str, str]]]:
        tools: dict[str, Tool] = {}
        for tool in listed:
            name = self._config.secrets.scrub_text(tool.name)
            while name in tools:
                name += "_"
            tools[name] = tool
        namings = {name: Naming(entry, name) for name in tools}
        # `get_sum` keeps its name, even if `get-sum` is listed first.
        for naming in sorted(namings.values(), key=lambda naming: not naming.is_exact):
            self._names.path_of(naming)
        return [(tools[name], each, self._names.path_of(each)) for name, each in namings.items()]


def _unused(supervisor: Supervisor, used: set[str], extras: list[Extra]) -> set[str]:
    """Return the patterns that match no tool, no resource or prompt, and nothing left out."""
    entry = supervisor.entry
    omissions = supervisor.listing.omissions.values()
    left_out = [Naming(entry, name) for names in omissions for name in names]
    return {
        pattern
        for pattern in entry.policy.patterns - used - {"*"}
        # A pattern for URIs may be meant for resources that no listing names.
        if not ("://" in pattern and isinstance(entry.target, Server))
        and not any(extra.closes(pattern) for extra in extras)
        and not any(naming.matches(pattern, "") for naming in left_out)
    }


async def open_upstreams(
    config: Config,
    *,
    dispatcher: Dispatcher = inject(),
    settings: CommonSettings = inject(),
    one_shot: OneShot = inject(),
) -> AsyncIterator[Upstreams]:
    for warning in config.warnings:
        logger.warning("%s", warning)
    store = None if one_shot else dispatcher.services[Tasks].store
    extras, tokens = dispatcher.services.get(Relay), dispatcher.approvals.tokens
    upstreams = Upstreams(config, dispatcher.registry, extras, store, settings.workers, tokens)
    with config.secrets.kept_from_logs():
        try:
            await upstreams.start()
            if upstreams.mistakes:
                raise SetupError(upstreams.mistakes[0])
            yield upstreams
        finally:
            await upstreams.close()


async def check_upstreams(config: Config) -> Report:
    """Connect to each once. The report says all that the log would."""
    upstreams, logger.disabled = Upstreams(config, Registry()), True
    with config.secrets.kept_from_logs():
        try:
            await upstreams.start(is_patient=True)
        finally:
            await upstreams.close()
            logger.disabled = False
    return upstreams.report()
