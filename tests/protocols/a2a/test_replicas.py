"""The official clients, and races, against two processes behind a round-robin proxy."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_part, new_text_part
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)
from a2a.utils.errors import TaskNotFoundError

from support.paths import NODE
from support.programs import node
from support.redis import RedisServer
from support.servers import replicas
from support.waiting import wait_until

from .peer import Peer, call, output, params, state

CARDS = {"1.0": None, "0.3": "/.well-known/agent.json"}


@pytest.fixture(scope="module")
def cluster(shop_docs):
    env = {"PYTHONPATH": str(Path(__file__).parent)}
    with RedisServer() as redis:
        words = shop_docs, "--app", "shop:gateway", "--redis-url", redis.url
        with replicas(*words, env=env) as (url, pair):
            yield Peer(url), *(Peer(served.url) for served in pair)


async def send(client, content, task_id="", **configuration):
    part = new_text_part(content) if isinstance(content, str) else new_data_part(content["data"])
    message = Message(message_id="m1", task_id=task_id, role=Role.ROLE_USER, parts=[part])
    configuration = SendMessageConfiguration(**configuration)
    request = SendMessageRequest(message=message, configuration=configuration)
    return [event async for event in client.send_message(request)]


@pytest.mark.parametrize("version", CARDS)
@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
async def test_the_python_client_completes_every_operation(cluster, version, binding, order):
    versions = set()

    async def note_version(request):
        if "/a2a" in request.url.path:
            versions.add(request.headers["a2a-version"])

    def connect(streaming):
        config = ClientConfig(streaming, httpx_client=http, supported_protocol_bindings=[binding])
        return create_client(cluster[0].url, config, relative_card_path=CARDS[version])

    async with httpx.AsyncClient(timeout=30, event_hooks={"request": [note_version]}) as http:
        client, streamer = await connect(False), await connect(True)

        _, answer, _ = await send(streamer, "How do I trust a private certificate?")
        assert "SSL_CERT_FILE" in answer.artifact_update.artifact.parts[0].text

        [added] = await send(client, call("add", a=2, b=3))
        task = await client.get_task(GetTaskRequest(id=added.task.id))
        assert get_data_parts(task.artifacts[0].parts) == [{"sum": 5}]

        [asked] = await send(client, call("refund", order_id=order, cents=5))
        [done] = await send(client, "yes", asked.task.id)
        assert asked.task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        assert get_data_parts(done.task.artifacts[0].parts) == [{"refunded": 5}]

        [slow] = await send(client, call("wait"), return_immediately=True)
        updates = streamer.subscribe(SubscribeToTaskRequest(id=slow.task.id))
        assert (await anext(updates)).task.status.state == TaskState.TASK_STATE_WORKING
        canceled = await client.cancel_task(CancelTaskRequest(id=slow.task.id))
        assert canceled.status.state == TaskState.TASK_STATE_CANCELED
        assert [u.status_update.status.state async for u in updates] == [canceled.status.state]

        with pytest.raises(TaskNotFoundError):
            await client.get_task(GetTaskRequest(id="nothing"))
        with pytest.raises(TaskNotFoundError):
            await send(streamer, "yes", "nothing")
    assert versions == {version}


@pytest.mark.parametrize("script", ["a2a_current.mjs", "a2a_legacy.mjs"])
def test_each_npm_client_works_from_the_address_alone(cluster, script):
    seen = json.loads(subprocess.check_output([node(), NODE / script, cluster[0].url]))
    assert list(seen) == ["JSONRPC", "HTTP+JSON"]
    for found in seen.values():
        for error in found.pop("missing"), found.pop("missingInStream"):
            assert re.search("No task of yours|Task not found", error)
        assert found == {
            "cited": "/certificates",
            "added": [{"sum": 5}],
            "failed": ["failed", "NoSuchOrder"],
            "streamed": ["task", "artifactUpdate", "statusUpdate"],
            "approval": ["input-required", "completed"],
            "cancel": ["working", "canceled"],
        }


def test_a_cancel_on_one_replica_stops_the_call_on_the_other(cluster, latch):
    _, first, second = cluster
    task = first.start(call("wait", until=str(latch)))
    assert state(second.cancel(task)) == "CANCELED"
    wait_until(lambda: first.count(f"stopped {latch}"))
    assert state(first.get(task)) == "CANCELED"


def test_twenty_racing_confirmations_run_the_handler_once(cluster, order):
    proxy, *pair = cluster
    asked = proxy.send(call("refund", order_id=order, cents=5))
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(proxy.rpc, ["SendMessage"] * 20, [params("yes", task=asked)] * 20))
    codes = sorted(reply.json().get("error", {}).get("code", 0) for reply in replies)
    assert codes == [-32004] * 19 + [0]
    assert sum(replica.count(order) for replica in pair) == 1
    for replica in pair:
        task = replica.get(asked)
        assert (state(task), output(task), len(task["history"])) == (
            "COMPLETED",
            {"refunded": 5},
            3,
        )
