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
        # Two stores, so that a flood of tasks cannot evict a pending approval.
        return Backend(MemoryLimiter(), MemoryStore(), MemoryStore())

    from .redis import RedisLimiter, RedisStore

    url = settings.redis_url.get_secret_value()
    limiter = RedisLimiter(url, settings.name)
    store = RedisStore(url, settings.name, limiter.link)
    links = [await stack.enter_async_context(user.link.open()) for user in (limiter, store)]

    def is_up() -> bool:
        return all(link.is_up for link in links)

    return Backend(limiter, store, store, is_up, lambda: None if is_up() else "Redis is away.")
