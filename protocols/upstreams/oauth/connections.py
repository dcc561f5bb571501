"""The capabilities with which a person sees and ends their connections to upstreams."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from typing_extensions import TypedDict

from fanlight.capabilities import Caller, Context, InvalidInput, capability, inject
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.definition.contracts import AnyCapability

from ..config.entries import Entry
from .accounts import Accounts

LIST_CONNECTIONS, DISCONNECT = "listConnections", "disconnect"


class Connection(TypedDict):
    upstream: str
    connected: bool
    connectUrl: str | None


class Listed(TypedDict):
    connections: list[Connection]


class Connections:
    """The upstreams with `"signIn": "connect"`, each with its entry as it is now."""

    def __init__(self, upstreams: Mapping[str, tuple[Entry, Accounts]]) -> None:
        self._upstreams, self.are_any = upstreams, bool(upstreams)

    def accounts(self, name: str, caller: Caller) -> Accounts | None:
        """Return None unless this caller may use some tool of that upstream."""
        entry, accounts = self._upstreams.get(name, (None, None))
        return accounts if entry and any(map(caller.holds, entry.policy.scope_sets)) else None

    async def list_connections(self, *, context: Context = inject()) -> Listed:
        """List the upstreams that you sign in to yourself, and whether you have."""
        usable = (self.accounts(name, context.caller) for name in self._upstreams)
        return Listed(connections=[await _status(each, context) for each in usable if each])

    async def disconnect(self, upstream: str, *, context: Context = inject()) -> Connection:
        """Have the gateway forget your sign-in to an upstream.

        Args:
            upstream: Its name, from `listConnections`.
        """
        if (accounts := self.accounts(upstream, context.caller)) is None:
            raise InvalidInput.of([("upstream", f"Use a name from {LIST_CONNECTIONS}")])
        await accounts.disconnect(context.caller)
        return await _status(accounts, context)

    def capabilities(self, is_taken: Callable[[str], bool]) -> list[AnyCapability]:
        sets = tuple(s for entry, _ in self._upstreams.values() for s in entry.policy.scope_sets)
        own: list[AnyCapability] = [
            capability(self.list_connections, name=LIST_CONNECTIONS, read_only=True, public=False),
            capability(self.disconnect, name=DISCONNECT, idempotent=True, public=False),
        ]
        wanted = (each for each in own if sets and not is_taken(each.name))
        return [replace(c.contract, any_scopes=sets).implement(c.handler) for c in wanted]


async def _status(accounts: Accounts, context: Context) -> Connection:
    caller = context.caller
    url = None if caller is OPERATOR else await accounts.connect_url(caller, context.base_url)
    is_connected = await accounts.of(caller) is not None
    return Connection(upstream=accounts.entry.name, connected=is_connected, connectUrl=url)
