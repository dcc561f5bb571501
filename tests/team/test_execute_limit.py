import pytest

from fanlight.capabilities import Caller, RateLimited
from fanlight.gateway import Gateway, Settings


async def admitted(gateway, caller):
    for count in range(10):
        try:
            await gateway.call("execute", {"code": "return 1"}, caller=caller)
        except RateLimited:
            return count
    return 10


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ({}, [6, 10]),
        ({"execute_limit": "2/minute"}, [2, 2]),
        ({"execute_limit": "2/minute", "signed_in_execute_limit": "4/minute"}, [2, 4]),
        ({"execute_total_limit": "7/minute"}, [6, 1]),
    ],
)
async def test_signed_in_callers_have_their_own_unless_one_was_set_for_all(settings, counts):
    async with Gateway(settings=Settings(**settings)) as gateway:
        callers = Caller("ip:1"), Caller("ann", True)
        assert [await admitted(gateway, caller) for caller in callers] == counts
