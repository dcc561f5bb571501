"""One caller's calls never start in the same turn of the event loop."""

import asyncio

import pytest

from fanlight.capabilities import capability

TOGETHER = "return await Promise.all([1, 2, 3, 4, 5, 6].map(() => tools.crowd()))"
IN_A_ROW = """await tools.hold({ until: 2 });
const sizes = [];
for (let i = 0; i < 40; i++) sizes.push(await tools.crowd());
return sizes"""


@pytest.fixture(scope="module")
async def gateway(new_gateway):
    started = []

    @capability(read_only=True)
    async def crowd() -> int:
        """Count the calls that have started in this turn of the loop."""
        started.append(None)
        asyncio.get_running_loop().call_soon(started.clear)
        return len(started)

    async with new_gateway(crowd) as gateway:
        yield gateway


async def test_the_calls_of_one_program_take_turns(run):
    assert (await run(TOGETHER))["result"] == [1] * 6


async def test_the_calls_of_a_callers_two_programs_take_turns(run):
    outputs = await asyncio.gather(run(IN_A_ROW), run(IN_A_ROW))
    assert [output["result"] for output in outputs] == [[1] * 40] * 2
