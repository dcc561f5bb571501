"""Choose between memory and Redis."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from fanlight.capabilities.ports import Limiter, Store

from ..settings import Settings
from .memory import MemoryLimiter, MemoryStore


@dataclass(frozen=True, slots=True)
class Backend:
    limiter: Limiter
    approvals: Store
    tasks: Store
    redis_is_up: Callable[[], bool] | None = None
    problem: Callable[[], str | None] = lambda: None
    """What is wrong with Redis, in a sentence that anyone may read."""


async def open_backend(settings: Settings, stack: AsyncExitStack) -> Backend:
    if settings.redis_url is None:
        return Backend(MemoryLimiter(), MemoryStore(), MemoryStore())

    from .redis import RedisLimiter
    from .redis_store import RedisStore

    url = settings.redis_url.get_secret_value()
    limiter = RedisLimiter(url, settings.name)
    store = RedisStore(url, settings.name, limiter.link)
    for link in limiter.link, store.link:
        await stack.enter_async_context(link.open())

    def problem() -> str | None:
        return limiter.link.problem or store.link.problem

    return Backend(limiter, store, store, lambda: problem() is None, problem)
