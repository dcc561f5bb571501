import httpx
import pytest
from pydantic import BaseModel, SecretStr

from fanlight.capabilities import Failure, capability
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.client import Client


class Login(BaseModel):
    passwords: list[SecretStr]


class Refused(Failure):
    pass


class Locked(Refused):
    minutes: int


@capability
def reveal(pin: SecretStr, login: Login) -> list[str]:
    return [secret.get_secret_value() for secret in (pin, *login.passwords)]


@capability(raises=[Refused])
def enter() -> None:
    raise Locked(minutes=5)


@pytest.fixture
async def client():
    gateway = Gateway(capabilities=[reveal, enter], settings=Settings(no_code_mode=True))
    async with gateway, httpx.AsyncClient(transport=httpx.ASGITransport(gateway)) as http:
        yield Client("http://localhost", http=http)


async def test_secrets_arrive_unmasked(client):
    assert await client.call(reveal, SecretStr("1"), Login(passwords=["a"])) == ["1", "a"]


async def test_a_subclass_of_a_declared_failure_is_raised_as_itself(client):
    with pytest.raises(Locked) as caught:
        await client.call(enter)
    assert caught.value.minutes == 5
