import time

from redis import Redis

from fanlight.gateway.stores.memory import MemoryStore
from fanlight.protocols.a2a.store import TaskStore
from fanlight.protocols.a2a.tasks import Call, Message, Task
from support.waiting import wait_until

from . import shop
from .peer import Peer, call, output, params, talk_to


def make_task(task_id="t", **fields):
    return Task(id=task_id, context_id="c", owner=None, history=[], **fields)


def test_a_key_holders_task_is_found_by_nobody_else(peer):
    ann = Peer(peer.url, "key-of-ann")
    task = ann.send(call("ledger"))
    missing = peer.error("GetTask", {"id": "nothing"})
    for other in Peer(peer.url, "key-of-bob"), peer:
        for method in "GetTask", "CancelTask", "SubscribeToTask":
            assert other.error(method, {"id": task["id"]}) == missing
    assert ann.get(task) == task


def test_tasks_are_never_listed(peer):
    peer.send("A private question about certificates")
    assert peer.error("ListTasks", {})["code"] == -32004
    for path in "/a2a/rest/tasks", "/a2a/rest/v1/tasks":
        assert peer.request("GET", path).status_code == 400


def test_tasks_expire():
    with talk_to(shop.build(task_seconds=0.05)) as peer:
        query = {"id": peer.send(call("add", a=1))["id"]}
        error = wait_until(lambda: peer.rpc("GetTask", query).json().get("error"))
    assert error["code"] == -32001


def test_a_plain_send_is_one_expiring_key_in_redis(redis_url):
    with talk_to(shop.build(redis_url=redis_url, task_seconds=60)) as peer:
        task = peer.send(call("add", a=1))
    redis = Redis.from_url(redis_url)
    [key] = redis.keys("*a2a*")
    assert key.decode().endswith(f"a2a:v1:task:{task['id']}")
    assert 0 < redis.ttl(key) <= 60


def test_a_large_message_is_answered_but_not_kept(peer):
    task = peer.get(peer.send("x" * 100_000, call("add", a=1)))
    assert (output(task), "history" in task) == ({"sum": 1}, False)


def test_history_length_keeps_the_latest_messages(peer, order):
    asked = peer.send(call("refund", order_id=order, cents=5))
    assert "history" not in peer.send("yes", task=asked, historyLength=0)
    task = peer.request("GET", f"/a2a/rest/tasks/{asked['id']}?historyLength=1").json()
    assert [message["parts"] for message in task["history"]] == [[{"text": "yes"}]]


def test_the_callers_context_id_is_kept(peer):
    request = params(call("add", a=1))
    request["message"]["contextId"] = "our-talk"
    assert peer.result("SendMessage", request)["task"]["contextId"] == "our-talk"


async def test_a_full_store_drops_the_oldest_tasks():
    tasks = TaskStore(MemoryStore(capacity=10_000), 60)
    for n in range(100):
        await tasks.save(make_task(str(n)))
    assert await tasks.load("0") is None
    assert (await tasks.load("99")).id == "99"


async def test_a_task_whose_process_died_reads_as_failed():
    tasks = TaskStore(MemoryStore(), 60)
    await tasks.save(make_task(deadline=time.time() - 1))
    task = await tasks.load("t")
    assert (task.state, task.notice.parts[1]["_tag"]) == ("failed", "TimedOut")


async def test_the_stored_format_changes_only_with_its_version():
    store = MemoryStore()
    fields = {"notice": Message(["Sure?"], id="m"), "pending": Call("ring", {}, False, "token")}
    task = make_task(state="input-required", updated="noon", **fields)
    await TaskStore(store, 60).save(task)
    assert await store.get("a2a:v1:task:t") == (
        b'{"id":"t","context_id":"c","owner":null,"history":[],"state":"input-required",'
        b'"updated":"noon","notice":{"parts":["Sure?"],"role":"agent","id":"m"},"result":null,'
        b'"pending":{"capability":"ring","input":{},"is_question":false,"approval_token":"token"},'
        b'"cancelable":false,"deadline":null}'
    )
    assert await TaskStore(store, 60).load("t") == task
