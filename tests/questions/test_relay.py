"""What an MCP upstream says and asks reaches the caller's client."""

import asyncio
import json
import sys
from contextlib import contextmanager
from functools import partial

import httpx
import httpx2
import pytest
from mcp import Client, types
from mcp.client import advertise
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from fanlight.capabilities import Caller, InputRequired, resource
from fanlight.gateway import Gateway, Settings
from protocols.upstreams.kit import write_config
from support.servers import serve_app
from support.waiting import eventually

from . import server
from .test_surfaces import accept

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|removed) as of")
MODES = pytest.mark.parametrize("mode", ["legacy", "auto"])
PROCESS = {"command": sys.executable, "args": [server.__file__]}
OPEN = {"public": ["*", "notes://*"], "deny": ["notes://*secret"]}


@resource("ui://own/page")
def own_page() -> str:
    """It takes the scheme, so an upstream's page must move."""
    return "<p>Own</p>"


@contextmanager
def relaying(folder, capabilities=(), **servers):
    entries = {name: entry | {"fanlight": OPEN} for name, entry in servers.items()}
    settings = Settings(upstreams=write_config(folder, mcpServers=entries), no_rate_limits=True)
    with serve_app(Gateway(capabilities=capabilities, settings=settings)) as url:
        yield f"{url}/mcp"


@pytest.fixture(scope="module")
def url(remote, tmp_path_factory):
    with relaying(tmp_path_factory.mktemp("relay"), [own_page], up={"url": remote}) as url:
        yield url


@pytest.fixture(scope="module")
def piped(tmp_path_factory):
    with relaying(tmp_path_factory.mktemp("piped"), up=PROCESS) as url:
        yield url


async def sample(context, params):
    return types.CreateMessageResult(
        role="assistant", content=types.TextContent(text="Yo"), model="m"
    )


async def roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///work")])


@MODES
async def test_a_process_asks_samples_lists_roots_and_logs(piped, mode):
    logs = []

    async def hear(message):
        logs.append(message.data)

    callbacks = {"elicitation_callback": accept, "sampling_callback": sample}
    callbacks |= {"list_roots_callback": roots, "logging_callback": hear, "log_level": "info"}
    async with Client(piped, mode=mode, **callbacks) as client:
        said = [await client.call_tool(f"up_{name}") for name in ("greet", "think", "folders")]
    assert [each.structured_content["result"] for each in said] == ["Ann", "Yo", ["file:///work"]]
    assert logs == ["loud"]


async def test_a_process_gets_no_roots_from_another_machine(piped):
    async with httpx2.AsyncClient(headers={"x-forwarded-for": "203.0.113.9"}) as http:
        transport = streamable_http_client(piped, http_client=http)
        async with Client(transport, list_roots_callback=roots) as client:
            assert (await client.call_tool("up_folders")).structured_content == {"result": []}


def test_rest_answers_a_form_and_is_told_what_it_cannot_answer(piped):
    api = piped.replace("/mcp", "/api")
    question = httpx.post(f"{api}/up_greet", json={}).json()
    for answer in {"name": 5}, {"name": "Ann"}:
        token = {"input-token": question["inputToken"]}
        question = httpx.post(f"{api}/up_greet", json=answer, headers=token).json()
    assert question == "Ann"
    refusal = httpx.post(f"{api}/up_think", json={}).json()
    assert (refusal["_tag"], refusal["required"]) == ("CannotAsk", {"sampling": {}})


async def test_a_shared_process_asks_nobody_once_it_has_had_two_callers(tmp_path):
    entry = PROCESS | {"fanlight": {"isolation": "shared"}}
    settings = Settings(
        upstreams=write_config(tmp_path, mcpServers={"up": entry}), no_code_mode=True
    )
    async with Gateway(settings=settings) as gateway:
        assert await gateway.call("up_declared", caller=Caller("ann", True)) == ["extensions"]
        with pytest.raises(Exception, match="cannot tell which of its callers"):
            await gateway.call("up_greet", caller=Caller("bob", True))


async def test_a_process_knows_its_client_and_a_question_goes_to_the_call_that_asks(tmp_path):
    settings = Settings(
        upstreams=write_config(tmp_path, mcpServers={"up": PROCESS}), no_code_mode=True
    )
    async with Gateway(settings=settings) as gateway:
        call = partial(gateway.call, caller=Caller("ann", True))
        calls = call("up_greet"), call("up_declared", {"seconds": 0.3}), call("up_greet")
        first, declared, second = await asyncio.gather(*calls, return_exceptions=True)
        assert declared == ["elicitation", "extensions"]
        assert isinstance(first, InputRequired)
        answers = (
            call("up_greet", {"name": "A"}, input_token=q.input_token) for q in (first, second)
        )
        assert await asyncio.gather(*answers) == ["A", "A"]


@MODES
async def test_metadata_content_and_completions_pass(url, mode):
    async with Client(url, mode=mode) as client:
        assert "start with `up_`, says:\nGreet people first." in client.instructions
        greet = {tool.name: tool for tool in (await client.list_tools()).tools}["up_greet"]
        assert (greet.title, greet.meta, len(greet.icons)) == ("Greet", {"a/b": 1}, 1)
        for fail in False, True:
            photo = await client.call_tool("up_photo", {"fail": fail})
            assert (photo.is_error, photo.content[-1], photo.meta["c/d"]) == (fail, server.PIXEL, 2)
        template = types.ResourceTemplateReference(uri="notes://{id}")
        completed = await client.complete(template, {"name": "id", "value": "a"})
        assert completed.completion.values == ["apple"]
        with pytest.raises(MCPError, match="Not here") as missing:
            await client.read_resource("notes://gone")
        assert missing.value.code == {"legacy": -32002, "auto": -32602}[mode]
        ran = await client.call_tool("execute", {"code": "return await tools.up.photo()"})
        assert (ran.content[1], server.PIXEL.data in ran.content[0].text) == (server.PIXEL, False)


@MODES
async def test_an_app_reaches_its_host_and_its_own_tool_is_kept_from_the_model(url, mode):
    shows = advertise("io.modelcontextprotocol/ui", {"mimeTypes": ["text/html;profile=mcp-app"]})
    async with Client(url, mode=mode, extensions=[shows]) as host, Client(url, mode=mode) as plain:
        tools = {tool.name: tool for tool in (await host.list_tools()).tools}
        assert tools["up_tick"].meta["ui"]["visibility"] == ["app"]
        assert "tick" not in (await plain.list_tools()).model_dump_json()
        uri = tools["up_clock"].meta["ui"]["resourceUri"]
        [page] = (await host.read_resource(uri)).contents
        assert (uri, page.uri) == ("ui://up+clock/page",) * 2
        assert (page.text, page.meta) == ("<p>Noon</p>", {"ui": {"prefersBorder": True}})
        assert (await host.call_tool("tick")).content[0].text == "tock"
        ran = await plain.call_tool("execute", {"code": "return await tools.up.tick()"})
        assert json.loads(ran.content[0].text)["_tag"] == "ExecuteError"
    assert "tick" not in httpx.get(url.replace("/mcp", "/openapi.json")).text


@MODES
async def test_a_new_tool_and_a_resources_update_are_announced(tmp_path, mode):
    heard = set()

    async def hear(message):
        heard.add(getattr(message, "method", None))

    with (
        serve_app(server.build().streamable_http_app()) as remote,
        relaying(tmp_path, up={"url": f"{remote}/mcp"}) as url,
    ):
        async with Client(url, mode=mode, message_handler=hear) as client, asyncio.timeout(20):
            if mode == "legacy":
                await client.subscribe_resource("notes://a")
                await client.call_tool("up_change")
                await eventually(lambda: len(heard) == 2)
            else:
                uris = ["notes://a", "notes://a-secret"]
                async with client.listen(
                    tools_list_changed=True, resource_subscriptions=uris
                ) as on:
                    assert on.honored.resource_subscriptions == ["notes://a"]
                    await client.call_tool("up_change")
                    await eventually(lambda: len(heard - {None}) >= 2)
            assert (await client.call_tool("up_added")).content[0].text == "new"
    assert {"notifications/tools/list_changed", "notifications/resources/updated"} <= heard
