from contextlib import asynccontextmanager, contextmanager
from functools import partial
from unittest.mock import Mock

import pytest

from fanlight.capabilities import DefinitionError, capability, inject
from fanlight.gateway import Gateway, Settings


class Bank:
    def __init__(self, name="bank"):
        self.name = name


class Entered(Bank):
    async def __aenter__(self): ...
    async def __aexit__(self, *exc_info): ...


class Opener:
    def __call__(self, settings: Settings = inject()):
        return Bank(settings.name)


async def connect():
    return Bank()


def generate():
    yield Bank()


async def generate_async():
    yield Bank()


def named(name):
    return Bank(name)


def from_text(text: str = inject()):
    return Bank(text)


@capability
async def bank_name(bank: Bank = inject()) -> str:
    return bank.name


def gateway_of(services):
    settings = Settings(no_code_mode=True)
    return Gateway("bank", capabilities=[bank_name], services=services, settings=settings)


mock = Mock(spec=Bank)
mock.name = "bank"
ENTRIES = {
    "object": Bank(),
    "mock": mock,
    "class": Bank,
    "class that enters as None": Entered,
    "callable object": Opener(),
    "partial": partial(named, "bank"),
    "coroutine function": connect,
    "generator": generate,
    "async generator": generate_async,
    "lambda around a generator": lambda: generate_async(),
    "context manager": contextmanager(generate),
    "async context manager": asynccontextmanager(generate_async),
    "called context manager": contextmanager(generate)(),
    "called async context manager": asynccontextmanager(generate_async)(),
}


@pytest.mark.parametrize("kind", ENTRIES)
async def test_every_kind_of_entry_gives_its_service_each_time_the_gateway_opens(kind):
    gateway = gateway_of({Bank: ENTRIES[kind]})
    for _ in range(2):
        async with gateway:
            assert await gateway.call("bank_name") == "bank"


@pytest.mark.parametrize(
    ("services", "advice"),
    [
        ({Bank: generate()}, r"Pass generate without \(\)"),
        ({Bank: named}, "The factory of Bank gets no `name`"),
        ({Bank: from_text, str: "bank"}, "injects str. List that one first"),
        ({Bank: from_text}, "nothing provides it"),
    ],
)
def test_a_factory_that_cannot_run_fails_at_definition(services, advice):
    with pytest.raises(DefinitionError, match=advice):
        gateway_of(services)
