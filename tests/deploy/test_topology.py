"""docker-compose.yml as plain processes: its Redis, its two replicas and its nginx."""

import asyncio
import itertools
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml

from support.paths import ROOT
from support.programs import program
from support.proxy import REPLICAS, SERVICES, address_of, proxy, swap
from support.redis import RedisServer
from support.servers import FANLIGHT, serve
from support.traffic import PROTOCOLS, call, new_address, send
from support.waiting import eventually, free_port

SUM = {"a": 1, "b": 2}


def is_healthy(pid):
    check = [sys.executable, ROOT / "deploy/healthcheck.py", str(pid)]
    return subprocess.run(check, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with ExitStack() as running:
        words = *SERVICES["redis"]["command"][1:], "--dir", tmp_path_factory.mktemp("redis")
        redis = running.enter_context(RedisServer(*words))
        replicas = []
        for name in REPLICAS:
            written = json.dumps(SERVICES[name]["environment"])
            written = swap(written, "redis://redis:6379/0", redis.url)
            written = swap(written, address_of("proxy"), "127.0.0.1")
            env = json.loads(re.sub(r"\$\{\w+:-\}", "", written))
            replicas.append(running.enter_context(serve("--app", "support.bank:gateway", env=env)))

        port = free_port()
        running.enter_context(proxy(port, [replica.url for replica in replicas]))
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", replicas=replicas)


def test_compose_accepts_the_file():
    command = [program("docker-compose"), "--file", ROOT / "docker-compose.yml"]
    command += ["--profile", "*", "config"]
    written = subprocess.check_output(command, env=os.environ | {"FANLIGHT_API_KEYS": "k"})
    services = yaml.safe_load(written)["services"]
    assert {name for name in services if "healthcheck" in services[name]} == {
        *("proxy", "redis", "opensearch", "indexer", *REPLICAS)
    }
    assert [name for name in services if "ports" in services[name]] == ["proxy"]
    assert [services[name]["environment"]["FANLIGHT_API_KEYS"] for name in REPLICAS] == ["k", "k"]


async def test_500_requests_at_once_admit_exactly_120(stack):
    source, mix = new_address(), itertools.islice(itertools.cycle(PROTOCOLS), 500)
    # The proxy keeps a caller with one replica, so some of these go straight to each.
    urls = itertools.cycle([stack.url, *(replica.url for replica in stack.replicas)])
    answers = await asyncio.gather(*(call(next(urls), p, "add", SUM, source=source) for p in mix))
    assert Counter(answer.status for answer in answers) == {200: 120, 429: 380}
    for replica in stack.replicas:
        await eventually(lambda: f"ip:{source}" in replica.output)  # noqa: B023


async def test_60_callers_trying_7_programs_each_run_exactly_300_and_none_more_than_6(stack):
    protocols, few_at_once = itertools.cycle(PROTOCOLS), asyncio.Semaphore(8)

    async def run(source):
        program = {"code": "return 6 * 7"}
        answer = await call(stack.url, next(protocols), "execute", program, source=source)
        has_run = '"result":42' in answer.text
        assert answer.status == (200 if has_run else 429), answer.text
        return has_run

    async def try_seven():
        source = new_address()
        async with few_at_once:  # More would fill the sandbox's queue, which is another limit.
            return sum(await asyncio.gather(*(run(source) for _ in range(7))))

    ran = await asyncio.gather(*(try_seven() for _ in range(60)))
    assert (sum(ran), max(ran)) == (300, 6)


async def test_a_caller_cannot_choose_their_address_through_or_around_the_proxy(stack):
    source = new_address()
    forged = dict.fromkeys(("x-forwarded-for", "X-Forwarded-For", "x-real-ip"), "203.0.113.9")
    forged["forwarded"] = "for=203.0.113.9"
    for url in (stack.url, stack.replicas[0].url):
        answer = await send(url, "/api/whoami", source=source, headers=forged)
        assert answer.json() == f"ip:{source}"


async def test_the_proxy_leaves_sizes_to_the_gateway(stack):
    large = await send(stack.url, "/rpc", b"", headers={"content-length": 5_000_000})
    assert (large.status, large.json()["error"]["data"]["_tag"]) == (413, "TooLarge")
    long = await send(stack.url, f"/api/get_account?owner={'%F0%9F%90%80' * 2000}")
    assert long.json()["_tag"] == "NoSuchAccount"


async def test_the_proxy_logs_a_replica_that_is_down_without_the_callers_query(stack, capfd):
    port = free_port()
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{down.getsockname()[1]}"
        with proxy(port, [f"http://{address}", stack.replicas[1].url]):
            url, path = f"http://127.0.0.1:{port}", "/api/get_account?owner=private"
            answers = [await send(url, path, source=new_address()) for _ in range(40)]
    log = capfd.readouterr().err
    assert ({a.json()["_tag"] for a in answers}, "private" in log) == ({"NoSuchAccount"}, False)
    assert f"GET /api/get_account 404, from {address}, " in log


async def test_the_proxy_keeps_each_caller_with_one_replica(stack):
    async def replicas_of(sources, headers):
        answers = [await send(stack.url, "/api/whoami", source=s, headers=headers) for s in sources]
        ids = [answer.headers["x-request-id"] for answer in answers]
        await eventually(lambda: all(any(i in r.output for r in stack.replicas) for i in ids))
        return sum(any(i in replica.output for i in ids) for replica in stack.replicas)

    anywhere = [new_address() for _ in range(40)]
    assert await replicas_of(anywhere, {}) == 2
    assert await replicas_of([new_address()] * 10, {}) == 1
    assert await replicas_of(anywhere, {"authorization": "Bearer any-key-or-token"}) == 1


def test_the_images_health_check_finds_the_gateways_port_and_no_other(stack):
    assert is_healthy(stack.replicas[0].process.pid)
    # Under an init process, as with `docker run --init`.
    with serve("--app", "support.bank:gateway", command=["timeout", "60", *FANLIGHT]) as served:
        assert served.url
        assert is_healthy(served.process.pid)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as not_listening:
        assert not is_healthy(not_listening.pid)


async def test_stopping_a_replica_under_load_drops_nothing(stack):
    """This one comes last, since it leaves a single replica."""
    leaving, statuses = stack.replicas[0], []

    async def keep_calling(protocol):
        while leaving.process.poll() is None:
            wait = {"seconds": 0.02}
            answer = await call(stack.url, protocol, "slow_write", wait, source=new_address())
            statuses.append(answer.status)

    load = asyncio.gather(*(keep_calling(protocol) for protocol in PROTOCOLS * 3))
    await eventually(lambda: len(statuses) > 50)
    leaving.process.terminate()
    await load
    statuses += [(await call(stack.url, p, "add", SUM)).status for p in PROTOCOLS]
    assert (set(statuses), leaving.process.returncode) == ({200}, 0)
    assert "Traceback" not in leaving.output
