"""Choose between Redis and this machine's memory and disk."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from pathlib import Path

from fanlight.capabilities.calls.ports import LastingStore, Limiter, Store
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.declarations import Health

from ..settings.model import Settings
from .memory import MemoryLimiter, MemoryStore
from .sqlite import SqliteStore


@dataclass(frozen=True, slots=True)
class Backend:
    """Where limits, approvals, tasks and browsers' sessions are kept."""

    limiter: Limiter
    approvals: LastingStore
    single_use: Store
    """A value that has been popped from here never comes back, even if Redis loses writes."""
    tasks: Store
    sessions: Store
    health: Callable[[], Health]


async def open_backend(
    settings: Settings, stack: AsyncExitStack, own: Sequence[AnyCapability] = ()
) -> Backend:
    """Open the stores. The operator's `own` capabilities help to tell this gateway from others."""
    if settings.redis_url:
        return await _open_redis(settings.redis_url.get_secret_value(), settings.name, stack)

    state = await stack.enter_async_context(aclosing(SqliteStore(_state_file(settings, own))))
    state.check()

    def health() -> Health:
        return Health({}, state.problem)

    return Backend(MemoryLimiter(), state, state, MemoryStore(), MemoryStore(), health)


async def _open_redis(url: str, name: str, stack: AsyncExitStack) -> Backend:
    from .redis.limiter import RedisLimiter
    from .redis.single_use import SingleUseStore
    from .redis.store import RedisStore

    limiter = RedisLimiter(url, name)
    store = RedisStore(url, name, limiter.client)
    for client in limiter.client, store.client:
        await stack.enter_async_context(client.open())
    single_use = SingleUseStore(store)
    await single_use.open()

    def health() -> Health:
        problem = limiter.client.problem or store.client.problem
        return Health({"redis": "down" if problem else "up"}, problem)

    return Backend(limiter, store, single_use, store, store, health)


def _state_file(settings: Settings, own: Sequence[AnyCapability]) -> Path:
    """Return the state file's path. In a chosen folder, the gateway's name alone decides it.

    All of a user's gateways share the default folder, and many share the default name. So there
    it is also known by where it was started, and by where its docs, upstreams and code are.
    """
    if settings.state_dir:
        with suppress(PermissionError):
            if settings.state_root.is_file():
                raise SetupError(
                    f"--state-dir takes a folder, and {settings.state_root} is a file."
                )
        return settings.state_root / f"{settings.name}.sqlite3"
    code = getattr(inspect.getmodule(own[0].handler), "__file__", None) if own else None
    given = dict(settings)  # A gateway without one of these features lacks its setting.
    sources = [source.location for source in given.get("sources", ())]
    places = [Path.cwd(), settings.app, code, given.get("upstreams"), given.get("docs"), *sources]
    digest = hashlib.sha256(ascii([str(place) for place in places]).encode()).hexdigest()[:16]
    return settings.state_root / f"{settings.name}-{digest}.sqlite3"
