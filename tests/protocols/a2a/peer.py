"""A bare A2A 1.0 caller, for tests of exactly what goes over the wire."""

import json
from contextlib import contextmanager

import httpx

from support.servers import serve_app
from support.waiting import wait_until


def call(capability, **arguments):
    return {"data": {"capability": capability, "input": arguments}}


def params(*parts, task=None, **configuration):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    message = {"messageId": "m1", "role": "ROLE_USER", "parts": parts}
    if task:
        message["taskId"] = task["id"]
    return {"message": message, "configuration": configuration}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def output(task):
    return task["artifacts"][0]["parts"][-1]["data"]


def failure(task):
    assert state(task) == "FAILED"
    return task["status"]["message"]["parts"][1]["data"]


def events_in(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:"))


class Peer:
    # One client for all: making one costs more than most tests do.
    http = httpx.Client(timeout=30, limits=httpx.Limits(max_keepalive_connections=0))

    def __init__(self, url, key=None):
        self.url = url
        self.headers = {"authorization": f"Bearer {key}"} if key else {}

    def request(self, method, path, headers=None, **options):
        headers = self.headers | (headers or {})
        return self.http.request(method, self.url + path, headers=headers, **options)

    def rpc(self, method, params, **options):
        return self.request("POST", "/a2a", json=_envelope(method, params), **options)

    def result(self, method, params):
        reply = self.rpc(method, params).json()
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, params):
        return self.rpc(method, params).json()["error"]

    def send(self, *parts, **options):
        return self.result("SendMessage", params(*parts, **options))["task"]

    def start(self, *parts):
        return self.send(*parts, returnImmediately=True)

    def get(self, task):
        return self.result("GetTask", {"id": task["id"]})

    def cancel(self, task):
        return self.result("CancelTask", {"id": task["id"]})

    def wait_for(self, task):
        return wait_until(lambda: state(seen := self.get(task)) != "WORKING" and seen)

    def count(self, event):
        return output(self.send(call("count", event=event)))["result"]

    @contextmanager
    def stream(self, method, params):
        body = _envelope(method, params)
        with self.http.stream("POST", f"{self.url}/a2a", json=body) as response:
            yield (event.get("result", event) for event in events_in(response.iter_lines()))


@contextmanager
def talk_to(gateway):
    with serve_app(gateway) as url:
        yield Peer(url)


def _envelope(method, params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
