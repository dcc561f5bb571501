"""The service that connects to every upstream and keeps the registry in step with their tools."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Mapping

from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.errors import SetupError

from .config.entries import Config, Entry
from .config.secrets import Secrets
from .mcp.relay import UpstreamRelay
from .oauth.accounts import Accounts
from .oauth.connections import Connections
from .report import Findings, Report
from .serving import Served
from .supervision import Supervision
from .supervisor import Supervisor

logger = logging.getLogger("fanlight.upstreams")

# A call that was let in just before a change may not have reached its upstream yet.
GRACE_SECONDS = 1


class Upstreams:
    """Keeps the registry in step with the upstreams, as they and their tools come and go."""

    def __init__(
        self, registry: Registry, supervision: Supervision, extras: UpstreamRelay | None = None
    ) -> None:
        self.served: Mapping[str, Served] = {}
        self.connections = Connections({})
        self._registry, self._supervision, self._extras = registry, supervision, extras
        self._registered: set[str] = set()
        self._skipped: tuple[str, ...] = ()
        self._running: set[Supervisor] = set()
        self._retiring: dict[Supervisor, asyncio.Task[None]] = {}
        self._updating = asyncio.Lock()

    @property
    def down(self) -> tuple[str, ...]:
        return tuple(name for name, served in self.served.items() if served.is_down)

    def report(self) -> Report:
        return Report(list(map(self._findings, self.served.values())), self._skipped)

    async def apply(self, config: Config, *, is_check: bool = False) -> None:
        """Serve these upstreams. For a mistake, change nothing and raise `SetupError`.

        One that is the same, or differs only in its rules, keeps its connection and its sessions.
        """
        pairs = [(self._supervisor_for(entry), entry) for entry in config.entries]
        new = {supervisor for supervisor, _ in pairs} - self._running
        self._running |= new
        try:
            await asyncio.gather(*(each.start(is_patient=is_check) for each in new))
            async with self._updating:
                stale = [(s, entry) for s, entry in pairs if not self._is_served(s, entry)]
                changed = await self._serve(stale, [entry.name for entry in config.entries])
                mistakes = [mistake for served in changed.values() for mistake in served.mistakes]
                mistakes += self._surprises(changed, [entry.name for entry in config.entries])
                if mistakes and not is_check:
                    raise SetupError(mistakes[0])
                every = {**self.served, **changed}
                self._publish({entry.name: every[entry.name] for entry in config.entries})
        finally:
            self._retire_unused()
        for line in (line for line in config.warnings if line not in self._skipped):
            logger.warning("%s", line)
        self._skipped = config.warnings
        for served in changed.values():
            self._warn(served)

    async def close(self) -> None:
        for task in self._retiring.values():
            task.cancel()
        await asyncio.gather(*(supervisor.stop() for supervisor in self._running))
        await asyncio.gather(*self._retiring.values(), return_exceptions=True)

    def _surprises(self, changed: Mapping[str, Served], order: list[str]) -> Iterator[str]:
        """Name what a change would do that its author can hardly have meant."""
        for name, new in changed.items():
            if (old := self.served.get(name)) and old.supervisor is new.supervisor:
                for pattern in new.unused & _in_force(old) & new.entry.policy.restrictions:
                    yield f"{name}: the pattern {pattern!r} would no longer match anything."
            # A replica that starts now would give the name to the earlier one.
            for later in order[order.index(name) + 1 :]:
                for wanted in (
                    new.displaced.keys() & (changed.get(later) or self.served[later]).names
                ):
                    yield f"{name} would take the name {wanted} from {later}. Rename one."

    def _supervisor_for(self, entry: Entry) -> Supervisor:
        known = self.served.get(entry.name)
        if known and known.entry.connects_like(entry):
            return known.supervisor
        return self._supervision.supervise(entry, self._on_tools)

    def _is_served(self, supervisor: Supervisor, entry: Entry) -> bool:
        known = self.served.get(entry.name)
        if known is None or known.displaced:  # The name that it wanted may be free now.
            return False
        return known.supervisor is supervisor and known.entry.serves_like(entry)

    async def _on_tools(self, supervisor: Supervisor) -> None:
        async with self._updating:
            known = self.served.get(name := supervisor.entry.name)
            if known is None or known.supervisor is not supervisor:
                return
            changed = await self._serve([(supervisor, known.entry)], self.served)
            self._publish({**self.served, **changed})
        self._warn(changed[name])
        for mistake in changed[name].mistakes:
            logger.error("%s Until then, what this concerns is not served.", mistake)

    async def _serve(
        self, stale: Iterable[tuple[Supervisor, Entry]], staying: Iterable[str]
    ) -> dict[str, Served]:
        """Work these out anew, in the file's order, so that chance decides no clash of names."""
        changed = {
            entry.name: self.served.get(entry.name, Served(supervisor, entry)).again(
                supervisor, entry
            )
            for supervisor, entry in stale
        }
        taken = self._others_names() | {*self._registry.builtins}
        taken.update(*((changed.get(name) or self.served[name]).names for name in staying))
        on_blocks = self._extras.keep_links if self._extras else None
        for served in changed.values():
            await asyncio.to_thread(served.fill, taken, on_blocks, self._supervision.workers)
            taken |= served.names
        return changed

    def _publish(self, served: Mapping[str, Served]) -> None:
        self.served = served
        for each in served.values():
            each.supervisor.entry = each.entry
        sources = {
            name: (each.entry, each.supervisor.token_source) for name, each in served.items()
        }
        self.connections = Connections(
            {
                name: (e, source)
                for name, (e, source) in sources.items()
                if isinstance(source, Accounts)
            }
        )
        tools = [capability for each in served.values() for capability in each.tools]
        taken = self._others_names() | {c.name for c in tools}
        tools += self.connections.capabilities(taken.__contains__)
        personal: dict[str, tuple[AnyCapability, ...]] = {}
        for caller, own in (pair for each in served.values() for pair in each.personal.items()):
            personal[caller] = (*personal.get(caller, ()), *own)
        self._registry.update(add=tools, remove=self._registered, personal=personal)
        self._registered = {capability.name for capability in tools}
        if self._extras:
            extras = (extra for each in served.values() for extra in each.extras)
            self._extras.update((each.supervisor for each in served.values()), extras)

    def _others_names(self) -> set[str]:
        return {capability.name for capability in self._registry.of_every_kind()} - self._registered

    def _retire_unused(self) -> None:
        kept = {served.supervisor for served in self.served.values()}
        for supervisor in self._running - kept - self._retiring.keys():
            self._retiring[supervisor] = asyncio.create_task(self._retire(supervisor))

    async def _retire(self, supervisor: Supervisor) -> None:
        await asyncio.sleep(GRACE_SECONDS)
        await supervisor.calls.wait_for_all()
        await supervisor.stop()
        self._running.discard(supervisor)
        del self._retiring[supervisor]

    def _warn(self, served: Served) -> None:
        for line in self._findings(served).for_log():
            logger.warning("%s", line)

    def _findings(self, served: Served) -> Findings:
        unused = set(served.unused)
        # A manual's pattern is for all of its servers, and need match in only one.
        for other in self.served.values():
            if other.entry.manual == served.entry.manual:
                unused -= other.entry.policy.patterns - other.unused
        tools, supervisor = len(served.tools), served.supervisor
        return Findings(supervisor, tools, sorted(unused), served.mistakes, served.displaced)


def _in_force(served: Served) -> set[str]:
    return served.entry.policy.restrictions - served.unused


async def check_upstreams(config: Config, secrets: Secrets) -> Report:
    """Connect to each once. The report says all that the log would."""
    upstreams, logger.disabled = Upstreams(Registry(), Supervision()), True
    with secrets.kept_from_logs():
        try:
            await upstreams.apply(config, is_check=True)
        finally:
            await upstreams.close()
            logger.disabled = False
    return upstreams.report()
