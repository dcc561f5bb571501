"""The official clients answer forms and cancel calls, on two replicas behind round-robin."""

import asyncio
import json
import subprocess

import httpx
import pytest
from mcp import Client

from protocols.upstreams.kit import write_config
from support.paths import NODE, ROOT
from support.programs import node
from support.redis import RedisServer
from support.servers import replicas
from support.waiting import eventually

from .test_surfaces import APP, accept


@pytest.fixture(scope="module")
def cluster(remote, tmp_path_factory):
    servers = {"up": {"url": remote, "fanlight": {"public": True}}}
    path = write_config(tmp_path_factory.mktemp("cluster"), mcpServers=servers)
    env = {"PYTHONPATH": str(ROOT), "JOURNAL": str(tmp_path_factory.getbasetemp() / "steps")}
    with RedisServer() as redis:
        flags = (*APP, "--redis-url", redis.url, "--upstreams", path, "--no-code-mode")
        with replicas(*flags, env=env) as (url, pair):
            yield f"{url}/mcp", [replica.url for replica in pair]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_python_client_answers_a_handler_and_an_upstream(cluster, steps, mode):
    async with Client(cluster[0], mode=mode, elicitation_callback=accept) as client:
        said = [await client.call_tool(name) for name in ("book", "up_rounds")]
    assert [each.structured_content for each in said] == [{"result": "Ann x1"}, {"result": "Ann"}]
    assert steps() == ["before", "after"]


def test_the_npm_clients_do_in_their_default_settings(cluster, steps):
    command = [node(), NODE / "mcp_forms.mjs", cluster[0], "book", "up_rounds", "up_greet"]
    said = [each["result"] for each in json.loads(subprocess.check_output(command))]
    assert (said, steps()) == (["Ann x1", "Ann", "Ann"] * 2, ["before", "after"] * 2)


def test_an_answer_and_its_failure_cross_between_replicas(cluster, steps):
    first, second = (f"{url}/api/book" for url in cluster[1])
    question = httpx.post(first, json={}).json()
    for answer, status in ({"name": "A"}, 428), ({"name": "Ann", "seats": 10}, 409):
        reply = httpx.post(second, json=answer, headers={"input-token": question["inputToken"]})
        assert reply.status_code == status
        question = reply.json()
    assert (question["_tag"], steps()) == ("NoRoom", ["before"])


async def test_an_older_client_sets_its_log_level_and_cancels(cluster, steps):
    logs = []

    async def hear(message):
        logs.append((message.level, message.logger, message.data))

    async with Client(cluster[0], mode="legacy", logging_callback=hear) as client:
        for count in 1, 2:
            call = asyncio.create_task(client.call_tool("wait"))
            await eventually(lambda count=count: len(logs) == 2 * count - 1)
            call.cancel()
            await eventually(lambda count=count: steps() == ["waiting", "stopped"] * count, 10)
            with pytest.warns(Warning, match="deprecated"):
                await client.set_logging_level("debug")
    loud = "error", "desk", {"loud": True}
    assert logs == [loud, ("debug", None, "quiet"), loud]
