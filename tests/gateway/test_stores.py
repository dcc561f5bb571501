import asyncio
from contextlib import AsyncExitStack

import pytest

from fanlight.capabilities.rates import Quota, Rate, Window
from fanlight.gateway import Settings
from fanlight.gateway.stores.backend import open_backend
from fanlight.gateway.stores.memory import MemoryLimiter, MemoryStore
from support.waiting import eventually


@pytest.fixture(params=["memory", "redis"])
async def backend(request):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    async with AsyncExitStack() as stack:
        yield await open_backend(Settings(redis_url=url), stack)


def window(count, caller="ann", seconds=60):
    return Window("policy", Rate(count, seconds), caller)


async def test_a_burst_admits_exactly_the_limit(backend):
    verdicts = await asyncio.gather(*(backend.limiter.take([window(120)]) for _ in range(500)))
    left = sorted(verdict.quotas[0].remaining for verdict in verdicts if verdict.allowed)
    assert left == list(range(120))


async def test_several_windows_are_taken_together_or_not_at_all(backend):
    async def take(caller, cost):
        verdict = await backend.limiter.take([window(3, caller), window(4, None)], cost)
        return verdict.allowed, [quota.remaining for quota in verdict.quotas]

    assert await take("ann", 2) == (True, [1, 2])
    assert await take("ann", 2) == (False, [1, 2])
    assert await take("bob", 3) == (False, [3, 2])
    assert await take("bob", 2) == (True, [1, 0])


async def test_a_refused_cost_is_told_when_there_will_be_room_for_all_of_it(backend):
    async def wait_for(cost):
        verdict = await backend.limiter.take([window(3, seconds=100)], cost)
        return None if verdict.allowed else verdict.quotas[0].reset

    async def has_aged():
        return (await backend.limiter.take([window(3, seconds=100)], 3)).quotas[0].reset < 100

    assert await wait_for(1) is None
    await eventually(has_aged)
    assert await wait_for(2) is None
    assert await wait_for(1) < await wait_for(2) <= await wait_for(4) == 100


async def test_a_full_window_opens_again(backend):
    async def allowed():
        return (await backend.limiter.take([window(1, seconds=1)])).allowed

    assert await asyncio.gather(allowed(), allowed()) == [True, False]
    assert await eventually(allowed)


async def test_a_stored_value_expires_and_is_popped_once(backend):
    store = backend.approvals
    await store.set("kept", b"1", 60)
    await store.set("brief", b"1", 0.01)
    assert (await asyncio.gather(*(store.pop("kept") for _ in range(20)))).count(b"1") == 1
    assert [await store.setdefault("key", value) for value in (b"a", b"b")] == [b"a", b"a"]

    async def is_gone():
        return await store.get("brief") is None

    await eventually(is_gone)


async def test_the_window_moves_rather_than_resets():
    now = 0
    limiter = MemoryLimiter(clock=lambda: now)
    outcomes = []
    for now in (0, 40, 59, 61, 62, 101):  # noqa: B007 (the clock reads it)
        verdict = await limiter.take([window(2)])
        outcomes.append((verdict.allowed, verdict.quotas[0].reset))
    assert outcomes == [(True, 60), (True, 20), (False, 1), (True, 39), (False, 38), (True, 20)]


async def test_aligning_fills_or_empties_a_window():
    limiter = MemoryLimiter()
    for remaining in (2, 7, 10):
        limiter.align([Quota(window(10), remaining, 60)])
        assert (await limiter.take([window(10)])).quotas[0].remaining == remaining - 1


async def test_a_flood_of_callers_is_bounded_and_frees_neither_a_total_nor_an_active_caller():
    limiter = MemoryLimiter(capacity=100)
    assert (await limiter.take([window(1), window(1, None)])).allowed
    for n in range(5000):
        await limiter.take([window(1, f"caller {n}")])
        if n % 50 == 0:
            assert not (await limiter.take([window(1)])).allowed
    assert limiter.size == 100
    assert not (await limiter.take([window(1, None)])).allowed


async def test_the_memory_store_drops_its_oldest_past_its_capacity():
    store = MemoryStore(capacity=35_000)
    for n in range(10):
        await store.set(str(n), b"x" * 10_000, 60)
    assert [n for n in range(10) if await store.get(str(n))] == [7, 8, 9]
