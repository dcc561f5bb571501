import asyncio

import pytest

from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Settings, SetupError
from fanlight.gateway.testing import call_everywhere


@capability
async def number(n: int = inject()) -> int:
    return n


def gateway_of(factory):
    settings = Settings(no_code_mode=True)
    return Gateway(capabilities=[number], services={int: factory}, settings=settings)


async def use(gateway):
    async with gateway:
        return await gateway.call("number")


def slow_service(events):
    async def open_number():
        events.append("open")
        await asyncio.sleep(0)
        yield 7
        events.append("closing")
        await asyncio.sleep(0)
        events.append("closed")

    return open_number


def test_tasks_that_open_a_gateway_together_share_its_services_in_each_event_loop():
    events = []
    gateway = gateway_of(slow_service(events))

    async def together():
        return await asyncio.gather(use(gateway), use(gateway))

    assert [asyncio.run(together()), asyncio.run(together())] == [[7, 7], [7, 7]]
    assert events == ["open", "closing", "closed"] * 2


async def test_a_gateway_reopens_only_once_it_has_closed():
    events = []
    gateway = gateway_of(slow_service(events))
    first = asyncio.create_task(use(gateway))
    while "closing" not in events:
        await asyncio.sleep(0)
    assert [await use(gateway), await first] == [7, 7]
    assert events == ["open", "closing", "closed"] * 2


async def test_a_gateway_that_failed_to_open_can_be_opened_again():
    divisors = [1, 0]
    gateway = gateway_of(lambda: 7 // divisors.pop())
    with pytest.raises(ZeroDivisionError):
        await use(gateway)
    assert await use(gateway) == 7
    with pytest.raises(RuntimeError, match="not running"):
        await gateway.call("number")


async def test_a_missing_folder_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="The docs folder"):
        await use(Gateway(content=tmp_path / "missing"))


async def test_calls_on_every_surface_can_overlap():
    @capability
    async def echo(n: int) -> int:
        await barrier.wait()
        return n

    barrier = asyncio.Barrier(2)
    gateway = Gateway(capabilities=[echo], settings=Settings(no_code_mode=True))
    calls = (call_everywhere(gateway, "echo", {"n": n}) for n in (1, 2))
    assert [results.same() for results in await asyncio.gather(*calls)] == [1, 2]
