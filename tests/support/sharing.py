"""Gateways in this process that share a Redis, and a check that they really do."""

import asyncio
import re
from contextlib import asynccontextmanager

import httpx

from . import bank
from .paths import ROOT
from .traffic import message
from .waiting import eventually

PAYMENT = {"name": "ann", "cents": 5}

_MANUAL = (ROOT / "docs/deployment.md").read_text()
MANUAL_RULES = re.findall(r"(?<=\s)[~+]\S+", re.search(r"ACL SETUSER [^`]*", _MANUAL)[0])


class Replica:
    def __init__(self, client):
        self._client = client

    def post(self, path, body, caller="203.0.113.1", **headers):
        return self._client.post(path, json=body, headers={"x-forwarded-for": caller} | headers)

    async def admitted(self, tries, caller):
        calls = (self.post("/api/whoami", {}, caller) for _ in range(tries))
        statuses = [answer.status_code for answer in await asyncio.gather(*calls)]
        assert set(statuses) <= {200, 429}
        return statuses.count(200)

    async def health(self):
        answer = await self._client.get("/-/health")
        assert answer.status_code == 200
        return answer.json()["status"]

    async def becomes(self, status):
        async def is_so():
            return await self.health() == status

        await eventually(is_so)


@asynccontextmanager
async def replica(redis_url):
    settings = {"request_limit": "10/minute", "trusted_proxies": ["127.0.0.1"]}
    async with bank.make(redis_url=redis_url, no_code_mode=True, **settings) as gateway:
        transport = httpx.ASGITransport(gateway)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            yield Replica(client)


async def assert_shared(one, other, caller):
    """Limits, approvals and tasks begun on one replica hold on the other."""
    assert sum(await asyncio.gather(one.admitted(20, caller), other.admitted(20, caller))) == 10
    payer = caller.replace("203.0.113", "198.51.100")
    token = {"approval-token": (await one.post("/api/pay", PAYMENT, payer)).json()["approvalToken"]}
    uses = [await replica.post("/api/pay", PAYMENT, payer, **token) for replica in (other, one)]
    assert [use.status_code for use in uses] == [200, 403]
    task = (await one.post(*message("a2a", "pay", PAYMENT), payer)).json()["result"]["task"]
    cancel = await other.post(f"/a2a/rest/tasks/{task['id']}:cancel", {}, payer)
    assert cancel.json()["status"]["state"] == "TASK_STATE_CANCELED"
    assert [await one.health(), await other.health()] == ["ok", "ok"]


def grant_as_in_the_manual(redis, without=None):
    """Make the manual's user, and return its URL."""
    rules = [rule for rule in MANUAL_RULES if rule != without]
    redis.run("ACL", "SETUSER", "fanlight", "reset", "on", ">password", *rules)
    return redis.url.replace("//", "//fanlight:password@")
