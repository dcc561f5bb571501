import asyncio
import random
from contextlib import AsyncExitStack

import pytest

from fanlight.capabilities import Busy, Caller, TooLarge
from fanlight.capabilities.calls.ports import Share
from fanlight.capabilities.definition.rates import Quota, Rate, Window
from fanlight.gateway import Settings
from fanlight.gateway.stores.backend import open_backend
from fanlight.gateway.stores.memory import MemoryLimiter, MemoryStore
from support.waiting import eventually

KIB, MIB = 1024, 1024 * 1024


@pytest.fixture(params=["local", "redis"])
async def backend(request, tmp_path):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    async with AsyncExitStack() as stack:
        yield await open_backend(Settings(redis_url=url, state_dir=tmp_path), stack)


def window(count, caller="ann", seconds=60):
    return Window("policy", Rate(count, seconds), caller)


def firm(caller="ann", keyed=False):
    return Share("tokens", Caller(caller, keyed))


def spare(caller="ann", keyed=False):
    return Share("results", Caller(caller, keyed), may_drop=True)


async def fits(store, key, size, share, seconds=60):
    try:
        await store.set(key, b"x" * size, seconds, share)
    except Busy:
        return False
    return True


async def test_a_list_keeps_its_last_values_in_order(backend):
    store = backend.approvals
    assert await store.read_list("notes") == []
    await store.append("notes:other", b"apart", 10)
    await asyncio.gather(*(store.append("notes", b"%d" % n, 110) for n in range(112)))
    assert await store.read_list("notes") == [b"%d" % n for n in range(2, 112)]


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
    await store.set("kept", b"1", 60, firm())
    await store.set("brief", b"1", 0.01, firm())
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


async def test_a_caller_past_their_share_drops_only_their_own_oldest_values(backend):
    store = backend.tasks
    await store.set("bob's", b"x" * MIB, 60, spare("bob"))
    for n in range(20):
        await store.set(f"{n:02}", b"x" * MIB, 60, spare())
    assert [n for n in range(20) if await store.get(f"{n:02}")] == [17, 18, 19]
    assert await store.get("bob's") == b"x" * MIB


async def test_many_callers_large_values_drop_nothing_small_firm_or_a_key_holders(backend):
    store = backend.tasks
    safe = {"small": (1, spare()), "firm": (MIB, firm()), "keyed": (MIB, spare(keyed=True))}
    for key, (size, share) in safe.items():
        await store.set(key, b"x" * size, 60, share)
    for n in range(30):
        await store.set(f"{n:02}", b"x" * MIB, 60, spare(f"caller\t{n}"))
    assert [n for n in range(30) if await store.get(f"{n:02}")] == list(range(15, 30))
    assert [len(await store.get(key)) for key in safe] == [1, MIB, MIB]


async def test_a_full_share_of_firm_values_refuses_a_burst_exactly_until_one_goes(backend):
    store = backend.approvals
    kept = await asyncio.gather(*(fits(store, str(n), 31 * KIB, firm()) for n in range(100)))
    assert kept == [True] * 64 + [False] * 36
    assert await fits(store, "bob's", 31 * KIB, firm("bob"))
    assert await fits(store, "0", 31 * KIB, firm())
    assert not await fits(store, "0", 32 * KIB, firm())
    assert len(await store.pop("0")) == 31 * KIB
    assert await fits(store, "brief", 31 * KIB, firm(), seconds=0.01)
    await eventually(lambda: fits(store, "next", 31 * KIB, firm()))
    assert not await fits(store, "more", 31 * KIB, firm())


async def test_ten_greedy_callers_leave_room_for_a_newcomer(backend):
    for caller in "abcdefghij":
        for n in range(64):
            await fits(backend.tasks, f"{caller}{n}", 31 * KIB, firm(caller))
    assert await fits(backend.tasks, "new", 31 * KIB, firm("newcomer"))


async def test_one_value_may_pass_a_share_but_not_half_a_pool(backend):
    assert await fits(backend.tasks, "large", 8 * MIB, spare())
    with pytest.raises(TooLarge, match="at most 8388608 bytes, and this has 8388609"):
        await fits(backend.tasks, "larger", 8 * MIB + 1, spare())


async def test_redis_and_sqlite_keep_and_refuse_just_what_memory_does(backend):
    async def play(store):
        dice, seen = random.Random(12), []
        for turn in range(200):
            key, caller = str(dice.randrange(60)), dice.choice("abcdef")
            size, share = dice.choice([1, 30 * KIB, MIB, 2 * MIB]), dice.choice([firm, spare])
            if dice.random() < 0.2:
                seen.append(len(await store.pop(key) or b""))
            else:
                seen.append(await fits(store, key, size, share(caller), seconds=600 + turn))
        return seen, [len(await store.get(str(key)) or b"") for key in range(60)]

    assert await play(backend.approvals) == await play(MemoryStore())
