import asyncio

import pytest

from fanlight.capabilities import TimedOut, capability
from fanlight.gateway import Gateway, Settings


@capability(read_only=True, timeout=0.1)
async def hang() -> None:
    """Never return."""
    await asyncio.Future()


@capability(read_only=True, timeout=0.06)
async def hurry() -> int:
    """Return at once."""
    return 1


@pytest.fixture
async def gateway():
    async with Gateway(capabilities=[hang, hurry], settings=Settings(no_code_mode=True)) as opened:
        yield opened


async def test_each_of_several_calls_times_out_and_a_finished_one_does_not(gateway):
    hanging = [asyncio.create_task(gateway.call("hang")) for _ in range(2)]
    assert await gateway.call("hurry") == 1
    outcomes = await asyncio.gather(*hanging, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [TimedOut, TimedOut]
    with pytest.raises(TimedOut, match=r"hang did not finish in 0\.1 s"):
        await gateway.call("hang")


async def test_a_call_from_another_event_loop_times_out_too(gateway):
    assert await asyncio.to_thread(asyncio.run, gateway.call("hurry")) == 1
    with pytest.raises(TimedOut):
        await asyncio.to_thread(asyncio.run, gateway.call("hang"))


async def test_a_cancelled_call_is_not_taken_for_one_that_timed_out(gateway):
    call = asyncio.create_task(gateway.call("hang"))
    await asyncio.sleep(0)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    with pytest.raises(TimedOut):
        await gateway.call("hang")
    assert asyncio.current_task().cancelling() == 0
