"""Tool calls that the gateway writes itself, and those that it leaves to the SDK's client."""

import asyncio
import json
import sys
from types import SimpleNamespace

import pytest
from opentelemetry import trace
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fanlight.capabilities import Context
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.events import OnProgress
from protocols.upstreams.kit import SCRIPTED_SERVER, failure_of, serving
from support.servers import serve_app

FRESH = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
REGION = {"region": {"type": "string", "x-mcp-header": "Region"}}
TOOLS = [
    {"name": "act", "inputSchema": {"type": "object"}},
    {"name": "locate", "inputSchema": {"type": "object", "properties": REGION}},
]
DONE = {"resultType": "complete", "content": [{"type": "text", "text": "done"}]}
SPAN = trace.NonRecordingSpan(trace.SpanContext(1, 2, is_remote=True))
ROOTS = {"resultType": "input_required", "inputRequests": {"r": {"method": "roots/list"}}}


def events(*messages):
    text = "".join(f"data: {json.dumps({'jsonrpc': '2.0'} | each)}\n\n" for each in messages)
    return {"content": text, "media_type": "text/event-stream"}


def progress(done):
    params = {"progressToken": 0, "progress": done, "total": 2}
    return {"method": "notifications/progress", "params": params}


def reply(status=200, **outcome):
    text = json.dumps({"jsonrpc": "2.0", "id": 0, **outcome})
    return {"content": text, "status_code": status, "media_type": "application/json"}


@pytest.fixture(scope="module")
def server():
    """An MCP server of 2026-07-28. It gives its calls the `script`ed responses, and then `DONE`."""
    state = SimpleNamespace()

    async def answer(request):
        message = await request.json()
        result = DONE
        if message["method"] == "server/discover":
            result = FRESH | {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        elif message["method"] == "tools/list":
            result = FRESH | {"tools": TOOLS}
        else:
            state.calls.append((dict(request.headers), message["params"]))
            if state.script:
                return Response(**state.script.pop(0))
        return JSONResponse({"jsonrpc": "2.0", "id": message["id"], "result": result})

    with serve_app(Starlette(routes=[Route("/", answer, methods=["POST"])])) as state.url:
        yield state


@pytest.fixture
async def gateway(server, tmp_path):
    server.calls, server.script = [], []
    async with serving(tmp_path, mcpServers={"u": {"url": server.url}}) as gateway:
        yield gateway


async def heard_from(gateway, name):
    heard = []
    context = Context(OPERATOR, "python", listeners=(OnProgress(heard.append),))
    result = await gateway.runtime.dispatcher.call(name, {}, context)
    return [(made.done, made.total) for made in heard], result


async def test_a_call_is_the_one_that_the_sdk_sends_for_a_trace(gateway, server):
    assert await gateway.call("u_act", {"note": None}) == "done"
    with trace.use_span(SPAN):
        assert await gateway.call("u_act", {"note": None}) == "done"
    assert server.calls[1][1]["_meta"].pop("traceparent").startswith(f"00-{1:032x}-")
    for headers, params in server.calls:
        del headers["content-length"], params["_meta"]["progressToken"]
    assert server.calls[0] == server.calls[1]


async def test_an_argument_is_mirrored_in_its_header(gateway, server):
    assert await gateway.call("u_locate", {"region": "north"}) == "done"
    assert [headers["mcp-param-region"] for headers, _ in server.calls] == ["north"]


async def test_progress_in_a_stream_comes_before_the_result(gateway, server):
    server.script = [events(progress(1), progress(2), {"id": 0, "result": DONE})]
    assert await heard_from(gateway, "u_act") == ([(1, 2), (2, 2)], "done")


async def test_an_unfinished_call_goes_on_with_its_state(gateway, server):
    server.script = [reply(result={"resultType": "input_required", "requestState": "half"})]
    assert await gateway.call("u_act") == "done"
    assert [params.get("requestState") for _, params in server.calls] == [None, "half"]


@pytest.mark.parametrize(
    "refusal",
    [
        {"status_code": 307, "headers": {"location": "/"}},
        reply(400, error={"code": -32020, "message": "A header is missing"}),
    ],
    ids=["redirect", "mismatch"],
)
async def test_a_call_that_did_not_run_is_sent_again(gateway, server, refusal):
    server.script = [refusal]
    assert await gateway.call("u_act") == "done"
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("response", "tag", "words"),
    [
        (reply(error={"code": 1, "message": "No such row"}), "UpstreamError", "u: No such row"),
        (reply(400, error={"code": 1, "message": "Bad row"}), "UpstreamError", "HTTP 400: Bad row"),
        ({"status_code": 502}, "UpstreamError", "HTTP 502: Bad Gateway"),
        ({"status_code": 202}, "UpstreamError", "sent no result"),
        ({"status_code": 303, "headers": {"location": "/"}}, "UpstreamError", "HTTP 303"),
        (reply(result={"content": "done"}), "UpstreamError", "not valid MCP"),
        (reply() | {"content": "<html>"}, "UpstreamError", "not valid MCP"),
        (reply(result=ROOTS), "CannotAsk", "needs roots"),
        (events(progress(1)), "UpstreamUnavailable", "ended early"),
    ],
)
async def test_a_call_that_may_have_run_fails_once_with_its_cause(
    gateway, server, response, tag, words
):
    server.script = [response]
    failure = await failure_of(gateway, "u_act")
    assert (failure["_tag"], len(server.calls)) == (tag, 1)
    assert words in failure["message"]


CHILD = """
import json, sys
from scripted_server import answer, send, text

for line in sys.stdin:
    message = json.loads(line)
    params = message.get("params") or {}
    if message["method"] == "notifications/cancelled":
        send(id=watcher, result=text(json.dumps([params["requestId"] == ignored])))
    elif params.get("name") == "ignore":
        ignored = message["id"]
        send(method="notifications/progress", params=params["_meta"] | {"progress": 1})
    elif params.get("name") == "env":
        watcher = message["id"]
    elif params.get("name") == "count":
        for done in (1, 2):
            send(method="notifications/progress", params=params["_meta"] | {"progress": done})
        send(id=str(message["id"]), result=answer("tools/call", params))
    elif "id" in message:
        send(id=message["id"], result=answer(message["method"], params))
"""


async def test_a_child_reports_progress_and_hears_of_a_cancellation(tmp_path):
    child = {"command": sys.executable, "args": ["-SBc", CHILD], "cwd": str(SCRIPTED_SERVER.parent)}
    async with serving(tmp_path, mcpServers={"s": child}) as gateway:
        assert await heard_from(gateway, "s_count") == ([(1, None), (2, None)], 3)
        watching, begun = asyncio.create_task(gateway.call("s_env")), asyncio.Event()
        context = Context(OPERATOR, "python", listeners=(OnProgress(lambda _: begun.set()),))
        ignored = asyncio.create_task(gateway.runtime.dispatcher.call("s_ignore", {}, context))
        await begun.wait()
        ignored.cancel()
        assert await watching == [True]
