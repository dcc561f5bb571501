import asyncio
import logging
import time
from contextlib import asynccontextmanager

import httpx
import pytest
import trustme

from fanlight.gateway.errors import SetupError
from fanlight.gateway.stores import link
from support import bank
from support.redis import RedisServer
from support.traffic import message
from support.waiting import eventually, free_port

PAYMENT = {"name": "ann", "cents": 5}
PASSWORD = "s3cret/p@ss"
ENCODED = "s3cret%2Fp%40ss"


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


@pytest.mark.parametrize(("fault", "repair"), [("kill", "start"), ("pause", "resume")])
async def test_limits_hold_through_a_fault_and_are_shared_again_after_it(fault, repair):
    with RedisServer() as redis:
        async with replica(redis.url) as one, replica(redis.url) as other:
            assert (
                await one.admitted(6, "203.0.113.2") + await other.admitted(1, "203.0.113.2") == 7
            )
            token = {
                "approval-token": (await one.post("/api/pay", PAYMENT)).json()["approvalToken"]
            }

            getattr(redis, fault)()
            assert await other.admitted(30, "203.0.113.2") == 3
            assert await one.admitted(30, "203.0.113.3") == 10
            assert [await one.health(), await other.health()] == ["degraded"] * 2
            for headers in ({}, token):
                refused = await one.post("/api/pay", PAYMENT, **headers)
                assert (refused.status_code, refused.json()["_tag"]) == (503, "Busy")
            assert (await one.post("/api/events", {})).json() == []

            getattr(redis, repair)()
            await asyncio.gather(one.becomes("ok"), other.becomes("ok"))
            assert [await r.admitted(7, "203.0.113.4") for r in (one, other)] == [7, 3]
            # A Redis that came back empty has lost the token, and must not guess.
            redeemed = await other.post("/api/pay", PAYMENT, **token)
            assert redeemed.status_code == {"kill": 403, "pause": 200}[fault]


async def test_a_request_waits_for_a_hung_redis_once_and_under_300_ms(monkeypatch):
    monkeypatch.setattr(link, "_HEARTBEAT_SECONDS", 600)  # The request must be first to notice.
    with RedisServer() as redis:
        async with replica(redis.url) as gateway:
            # A2A needs the limiter, then the store.
            send = message("a2a", "add", {"a": 1, "b": 2})
            await gateway.post(*send)

            # Add up the time that the links ask to wait, which a busy machine cannot stretch.
            sleep, ticks, loop = asyncio.sleep, [], asyncio.get_running_loop()

            async def counting(delay):
                if asyncio.get_running_loop() is loop:  # Other tests' servers run in threads.
                    ticks.append(delay)
                await sleep(delay)

            redis.pause()
            monkeypatch.setattr(asyncio, "sleep", counting)
            answer = await gateway.post(*send)
            waited = sum(ticks)
    assert answer.json()["result"]["task"]["status"]["state"] == "TASK_STATE_COMPLETED"
    assert 0 < waited < 0.3


async def test_a_stall_in_the_gateway_is_not_taken_for_a_hung_redis(redis_url, caplog):
    async with replica(redis_url) as gateway:
        burst = asyncio.create_task(gateway.admitted(30, "203.0.113.2"))
        for _ in range(4):
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            time.sleep(0.3)
        assert (await burst, caplog.text) == (10, "")


async def test_an_idle_gateway_notices_redis_arrive_lose_its_script_and_turn_read_only():
    redis = RedisServer()
    async with replica(redis.url) as gateway:
        assert (await gateway.health(), await gateway.admitted(12, "203.0.113.2")) == (
            "degraded",
            10,
        )
        with redis:
            await gateway.becomes("ok")
            redis.client().script_flush()
            assert await gateway.admitted(12, "203.0.113.3") == 10
            await gateway.becomes("ok")
            redis.client().config_set("min-replicas-to-write", 1)
            await gateway.becomes("degraded")


async def test_tls_and_a_password_work_and_no_log_shows_it(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    certificate.write_to_path(pem := tmp_path / "server.pem")
    tls = ("--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem)
    url = f"rediss://:{ENCODED}@127.0.0.1:{port}/0"
    with RedisServer(*tls, "--tls-auth-clients", "no", "--requirepass", PASSWORD) as redis:
        async with replica(url) as untrusting:
            assert await untrusting.health() == "degraded"
        async with replica(f"{url}?ssl_ca_certs={ca}") as gateway:
            assert (await gateway.health(), await gateway.admitted(12, "203.0.113.2")) == ("ok", 10)
            redis.kill()
            await gateway.becomes("degraded")
    assert "certificate verify failed" in caplog.text
    assert "s3cret" not in caplog.text


async def test_a_redis_that_quotes_the_password_back_is_not_quoted(caplog):
    with RedisServer("--rename-command", "HELLO", "") as old:
        async with replica(f"redis://:{ENCODED}@127.0.0.1:{old.port}?protocol=3"):
            assert ("unknown command" in caplog.text, "s3cret" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("credentials", "reason"),
    [
        (":s3cret@", "Redis refused the password"),
        ("", "or wants one"),
        (f":{PASSWORD}@", "percent-encoded"),
        ("s3cret:1#2@", "percent-encoded"),
    ],
)
async def test_a_wrong_password_stops_the_start_and_is_not_shown(credentials, reason):
    with RedisServer("--requirepass", PASSWORD) as redis, pytest.raises(SetupError) as raised:
        await bank.make(redis_url=f"redis://{credentials}127.0.0.1:{redis.port}").__aenter__()
    assert (reason in str(raised.value), "s3cret" in str(raised.value)) == (True, False)
