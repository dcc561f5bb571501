"""Servers whose answers the official SDK would never give."""

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from fanlight.capabilities import InputRequired
from protocols.mcp.wire import talk_to
from protocols.upstreams.kit import contracts, failure_of, gateway_of, warnings_of, write_config
from support.servers import serve_app

TASKS = "io.modelcontextprotocol/tasks"
FORM = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
heard = []


def result_of(method, params):
    declared = params["_meta"]["io.modelcontextprotocol/clientCapabilities"].get("extensions", {})
    match method, params.get("name"):
        case "server/discover", _:
            capabilities = {"tools": {}, "resources": {}}
            hints = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            return {"supportedVersions": ["2026-07-28"], "capabilities": capabilities, **hints}
        case "tools/list", _:
            good = [
                {"name": n, "inputSchema": {"type": "object"}} for n in ("plain", "odd", "slow")
            ]
            return {"tools": [{"name": "broken", "inputSchema": {}}, *good]}
        case "resources/templates/list", _:
            return {"resourceTemplates": [{"uriTemplate": "files://tree/{path*}", "name": "tree"}]}
        case "resources/list", _:
            return {"resources": []}
        case "resources/read", _:
            return {"contents": [{"uri": params["uri"], "text": "found"}]}
        case "tools/call", "plain" | "odd" as name:
            return {"content": [{"type": "text", "text": "done"}] if name == "plain" else 5}
    if TASKS not in declared:
        return None
    task = {"taskId": "t1", "pollIntervalMs": 1}
    if method == "tools/call":
        heard.clear()
        return task | {"resultType": "task", "status": "working"}
    heard.append(method)
    if "tasks/update" in heard:
        return task | {
            "status": "completed",
            "result": {"content": [], "structuredContent": params},
        }
    asked = {"sure": {"method": "elicitation/create", "params": FORM}}
    return task | {"status": "input_required", "inputRequests": asked}


async def answer(request):
    message = await request.json()
    result = result_of(message["method"], message["params"])
    lack = {"requiredCapabilities": {"extensions": {TASKS: {}}}}
    error = {"error": {"code": -32021, "message": "Only as a task.", "data": lack}}
    reply = {"jsonrpc": "2.0", "id": message.get("id")} | ({"result": result} if result else error)
    return JSONResponse(reply, 200 if result else 400)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    with serve_app(Starlette(routes=[Route("/", answer, methods=["POST"])])) as url:
        entry = {"url": url, "fanlight": {"public": ["resource_*"]}}
        yield write_config(tmp_path_factory.mktemp("odd"), mcpServers={"s": entry})


async def test_a_bad_tool_or_answer_is_named_and_the_rest_works(config):
    async with gateway_of(config) as gateway:
        assert list(contracts(gateway)) == ["s_plain", "s_odd", "s_slow"]
        assert "broken" in warnings_of(gateway)
        assert "`inputSchema.type` is not valid MCP" in warnings_of(gateway)
        assert await gateway.call("s_plain") == "done"
        assert "`content` is not valid MCP" in (await failure_of(gateway, "s_odd"))["message"]


async def test_a_tool_that_is_only_a_task_is_polled_answered_or_cancelled(config):
    async with gateway_of(config) as gateway:
        for is_answered in True, False:
            with pytest.raises(InputRequired, match="Sure") as question:
                await gateway.call("s_slow")
            if is_answered:
                done = await gateway.call("s_slow", input_token=question.value.input_token)
                assert (done["taskId"], heard) == ("t1", ["tasks/get", "tasks/update", "tasks/get"])
    assert heard == ["tasks/get", "tasks/cancel"]


def test_a_starred_variable_takes_a_path(config):
    with talk_to(gateway_of(config)) as wire:
        read = wire.result("resources/read", {"uri": "files://tree/a/b.txt"})
    assert read["contents"][0]["text"] == "found"
