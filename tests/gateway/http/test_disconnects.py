import asyncio

import pytest
from starlette.responses import Response
from starlette.routing import Route

from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Plugin, Settings
from support import bank
from support.servers import serve_app
from support.traffic import PROTOCOLS, call, connect, message, request_bytes
from support.waiting import wait_until

vault = bank.Vault()


async def write(*, vault: bank.Vault = inject()) -> None:
    """Go on for several times as long as the gateway needs to notice a disconnect."""
    vault.events.append("started")
    while "gone" not in vault.events:
        await asyncio.sleep(0.01)
    for _ in range(25):
        await asyncio.sleep(0.01)
    vault.events.append("finished")


async def form(request):
    await write(vault=vault)
    return Response()


@capability(read_only=True, timeout=0.05)
async def hang() -> None:
    """Never return."""
    await asyncio.Future()


@pytest.fixture(scope="module")
def url():
    gateway = Gateway(
        capabilities=[bank.slow_read, capability(write), hang],
        services={bank.Vault: lambda: vault},
        plugins=[Plugin(routes=[Route("/form", form, methods=["POST"])])],
        settings=Settings(no_rate_limits=True),
    )
    with serve_app(gateway) as url:
        yield url


def outcome_of_leaving(url, path, body):
    vault.events.clear()
    with connect(url) as connection:
        connection.sendall(request_bytes(path, body))
        wait_until(lambda: vault.events)
    vault.events.append("gone")
    return wait_until(lambda: {"cancelled", "finished"} & {*vault.events}, 8).pop()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_disconnect_cancels_a_read_and_not_a_write(url, protocol):
    assert outcome_of_leaving(url, *message(protocol, "slow_read", {"seconds": 60})) == "cancelled"
    assert outcome_of_leaving(url, *message(protocol, "write", {})) == "finished"


def test_a_disconnect_cancels_a_get(url):
    assert outcome_of_leaving(url, "/api/slow_read?seconds=60", None) == "cancelled"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_disconnect_stops_a_program(url, protocol):
    program = {"code": "await tools.slow_read({ seconds: 60 })"}
    assert outcome_of_leaving(url, *message(protocol, "execute", program)) == "cancelled"


def test_a_post_to_a_plugins_route_finishes(url):
    assert outcome_of_leaving(url, "/form", {}) == "finished"


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_handler_that_hangs_times_out(url, protocol):
    assert "TimedOut" in (await call(url, protocol, "hang", {})).text
