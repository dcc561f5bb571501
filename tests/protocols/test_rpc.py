import httpx
import pytest

from support import bank
from support.servers import serve_app


@pytest.fixture(scope="module")
def post():
    gateway = bank.make(no_rate_limits=True, no_code_mode=True)
    with serve_app(gateway) as url, httpx.Client() as client:
        yield lambda body: client.post(f"{url}/rpc", json=body)


def call(method, params=None, **more):
    return {"jsonrpc": "2.0", "method": method, "params": params, **more}


def test_a_batch_answers_each_request_in_order_and_no_notification(post):
    replies = post(
        [
            call("add", {"a": 1, "b": 2}, id="x"),
            call("add", {"a": 1, "b": 2}),
            call("add", [1, 2], id=2),
            call("subtract", id=3),
            call("get_account", {"owner": "bob"}, id=4),
            7,
        ]
    ).json()
    assert replies[0] == {"jsonrpc": "2.0", "id": "x", "result": 3}
    assert [(r["id"], r["error"]["code"], r["error"]["data"]["_tag"]) for r in replies[1:]] == [
        (2, -32602, "InvalidInput"),
        (3, -32601, "UnknownCapability"),
        (4, -32000, "NoSuchAccount"),
        (None, -32600, "InvalidInput"),
    ]


def test_a_notification_runs_and_gets_no_content(post):
    assert post(call("slow_write", {"seconds": 0})).status_code == 204
    assert post(call("events", id=1)).json()["result"] == ["started", "finished"]


@pytest.mark.parametrize(
    "body", [[], {"method": "add", "id": 1}, call("add", id={}), call(1, id=1)]
)
def test_what_is_not_a_request_says_so(post, body):
    assert post(body).json()["error"]["code"] == -32600


def test_a_batch_over_the_limit_runs_nothing(post):
    response = post([call("add", {"a": 1, "b": 2}, id=n) for n in range(21)])
    assert (response.status_code, response.json()["error"]["data"]["_tag"]) == (413, "TooLarge")
