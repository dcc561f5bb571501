"""Choose how each upstream is kept connected, and how it learns who is calling."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.calls.tokens import Tokens
from fanlight.capabilities.features.identity import OwnClient
from fanlight.capabilities.tasks.store import TaskStore

from .config.entries import Entry
from .config.placeholders import names_caller
from .config.templates import Server
from .manuals import open_manual
from .mcp.connection import ServerConnector
from .mcp.isolation import IsolatingSupervisor
from .mcp.signed_in import SignedInSupervisor
from .oauth.accounts import Accounts
from .oauth.exchange import Exchange
from .oauth.vault import Vault
from .supervisor import Supervisor


@dataclass(frozen=True, kw_only=True)
class Supervision:
    """What supervisors need of the gateway. `fanlight check` makes no calls, and gives none."""

    sessions: TaskStore | None = None
    """Where replicas note who holds each caller's session. A command has one caller, and none."""
    lasting: LastingStore | None = None
    tokens: Tokens | None = None
    client: OwnClient = field(default_factory=OwnClient)
    workers: int = 1

    @property
    def vault(self) -> Vault | None:
        return Vault(self.lasting, self.tokens) if self.lasting and self.tokens else None

    def supervise(
        self, entry: Entry, on_tools: Callable[[Supervisor], Awaitable[None]]
    ) -> Supervisor:
        supervisor = self._of_its_kind(entry, on_tools)
        if entry.policy.sign_in == "exchange":
            supervisor.token_source = Exchange(entry, self.client)
        elif entry.policy.sign_in and (vault := self.vault):
            supervisor.token_source = Accounts(entry, vault, self.client.issuer)
        return supervisor

    def _of_its_kind(
        self, entry: Entry, on_tools: Callable[[Supervisor], Awaitable[None]]
    ) -> Supervisor:
        if not isinstance(entry.target, Server):
            return Supervisor(entry, partial(open_manual, entry, self.tokens), on_tools)
        connector, policy = ServerConnector(entry, entry.target), entry.policy
        if policy.sign_in:
            return SignedInSupervisor(entry, connector, on_tools, self.sessions, self.lasting)
        is_personal = entry.has_own_processes or names_caller(policy.headers)
        if policy.isolation == "caller" and (self.sessions or is_personal):
            return IsolatingSupervisor(entry, connector, on_tools, self.sessions)
        return Supervisor(entry, connector.connect, on_tools)
