"""A small shop whose tools the programs in these tests call."""

import asyncio
import dataclasses
from dataclasses import dataclass, field
from functools import partial

import pytest

from fanlight.capabilities import Caller, Capability, Context, Failure, capability, inject
from fanlight.gateway import Gateway, Settings


class NoSuchOrder(Failure, status=404):
    """No order has that id."""

    order_id: str


@dataclass
class Order:
    id: str
    cents: int


@dataclass
class Shop:
    """What the tools have seen."""

    notes: list = field(default_factory=list)
    inside: int = 0
    most_inside: int = 0
    released: asyncio.Event = field(default_factory=asyncio.Event)


@capability(read_only=True, raises=[NoSuchOrder])
async def get_order(id: str) -> Order:
    """Fetch one order.

    Args:
        id: Such as A1.
    """
    if not id.startswith("A"):
        raise NoSuchOrder(order_id=id)
    return Order(id, int(id[1:]) * 100)


@capability(read_only=True)
async def echo(value: object = None) -> object:
    """Give the value back."""
    return value


@capability(sandbox=True)
async def note(text: str, *, shop: Shop = inject()) -> None:
    """Write a note."""
    await asyncio.sleep(0.01)
    shop.notes.append(text)


@capability(read_only=True)
async def hold(until: int = 10**6, *, shop: Shop = inject()) -> None:
    """Wait until this many calls are waiting, or the test lets go."""
    shop.inside += 1
    shop.most_inside = max(shop.most_inside, shop.inside)
    if shop.inside >= until:
        shop.released.set()
    try:
        await shop.released.wait()
    finally:
        shop.inside -= 1


@capability(read_only=True)
async def whoami(*, context: Context = inject()) -> list[str]:
    """Name the caller."""
    return [context.caller.id, context.surface]


@capability(read_only=True)
async def crash() -> None:
    """Raise something undeclared."""
    raise RuntimeError("the password is hunter2")


@capability(read_only=True, public=False)
async def ledger() -> int:
    """Sum the accounts."""
    return 42


@capability(sandbox=True, approval="Refund?")
async def refund() -> None:
    """Return money."""


@capability
async def close_shop() -> None:
    """Programs cannot call this."""


def renamed(original, name, path=(), *aliases):
    contract = dataclasses.replace(original.contract, name=name, path=path, aliases=aliases)
    return Capability(contract, original.handler)


TOOLS = [
    *(get_order, echo, note, hold, whoami, crash, ledger, refund, close_shop),
    renamed(get_order, "depot_getOrder", ("depot", "getOrder"), ("depot", "get-order")),
    renamed(echo, "echo_twin", ("echo", "twin")),
    renamed(echo, "say-back"),
]


def make_gateway(shop, *more, **settings):
    settings = Settings(**{"no_rate_limits": True, "program_cpu_seconds": 5} | settings)
    return Gateway("shop", capabilities=[*TOOLS, *more], services={Shop: shop}, settings=settings)


async def execute(gateway, code, language="javascript", caller="ann", authenticated=False):
    """The output, or the failure as JSON."""
    arguments = {"code": code, "language": language}
    try:
        return await gateway.call("execute", arguments, caller=Caller(caller, authenticated))
    except Failure as failure:
        return failure.to_json()


@pytest.fixture(scope="session")
def _shop():
    return Shop()


@pytest.fixture
def shop(_shop):
    vars(_shop).update(vars(Shop()))
    return _shop


@pytest.fixture(scope="session")
def new_gateway(_shop):
    return partial(make_gateway, _shop)


@pytest.fixture(scope="session")
def run_on():
    return execute


@pytest.fixture(scope="module")
async def gateway(_shop):
    async with make_gateway(_shop) as gateway:
        yield gateway


@pytest.fixture
def run(gateway, shop):
    return partial(execute, gateway)


@pytest.fixture(params=["javascript", "python"])
def language(request):
    return request.param


@pytest.fixture
def both(run, language):
    """Runs whichever of two equivalent programs is in the current language."""
    return lambda js, py, **who: run(py if language == "python" else js, language, **who)
