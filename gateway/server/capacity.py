"""Bound a process's connections, so that no address can take all of its file descriptors."""

import resource
from asyncio import Transport
from collections import OrderedDict, defaultdict
from collections.abc import Iterable

from starlette.types import Scope

from ..http.addresses import Proxies, caller_at

_DESCRIPTORS = 10_240  # The most that macOS allows.


class Capacity:
    """Counts the connections that are idle, and those that carry a request.

    A connection is idle until a request's head has arrived. To make room, the one that has been
    idle longest is closed, so only requests in flight can keep a newcomer out. An address may
    have half as many of those as the other addresses leave room for.
    """

    def __init__(self, trusted_proxies: Iterable[str]) -> None:
        self._proxies = Proxies(trusted_proxies)
        # The other half is for upstreams, files, Redis and the sandbox.
        self._most = _raise_descriptor_limit() // 2
        self._idle: OrderedDict[Transport, str] = OrderedDict()
        self._idle_by_address: dict[str, OrderedDict[Transport, None]] = defaultdict(OrderedDict)
        self._active: dict[Transport, str] = {}
        self._active_by_address: dict[str, int] = {}

    def add_idle(self, connection: Transport, peer: str) -> None:
        """Count a connection that is new, or whose request has been answered."""
        self.remove(connection)
        address = self._idle[connection] = caller_at(peer).id
        own = self._idle_by_address[address]
        own[connection] = None
        if len(own) > self._most // 2 and not self._proxies.trusts(peer):
            self._close(next(iter(own)))
        elif len(self._idle) + len(self._active) > self._most:
            self._close(next(iter(self._idle)))

    def activate(self, connection: Transport, peer: str, scope: Scope) -> bool:
        """Count a request against its sender, or return False if that one has its share."""
        address = self._forwarded(scope) if self._proxies.trusts(peer) else caller_at(peer).id
        own = self._active_by_address.get(address, 0)
        if own >= self._most - len(self._active):
            return False
        self.remove(connection)
        self._active[connection], self._active_by_address[address] = address, own + 1
        return True

    def remove(self, connection: Transport) -> None:
        if address := self._active.pop(connection, None):
            if others := self._active_by_address.pop(address) - 1:
                self._active_by_address[address] = others
        elif address := self._idle.pop(connection, None):
            own = self._idle_by_address[address]
            del own[connection]
            if not own:
                del self._idle_by_address[address]

    def _forwarded(self, scope: Scope) -> str:
        """Return the address of a request that a trusted proxy has passed on."""
        hops = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
        return self._proxies.caller(scope, {"x-forwarded-for": hops.decode("latin-1")}).id

    def _close(self, connection: Transport) -> None:
        self.remove(connection)
        connection.abort()  # `close` would keep the descriptor until the client read what is left.


def _raise_descriptor_limit() -> int:
    """Return how many descriptors to plan for. Many systems allow 1,024 until asked for more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
