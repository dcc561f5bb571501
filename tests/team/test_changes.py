"""Upstreams come, change and go while the gateway runs."""

import asyncio
import json
import subprocess
from functools import partial

import httpx
import psutil
import pytest

from fanlight.capabilities import Caller
from fanlight.gateway import Gateway, Settings, SetupError
from protocols.upstreams.carts import STDIO, serve_carts
from protocols.upstreams.kit import (
    KEY,
    client_of,
    contracts,
    gateway_of,
    text_manual,
    text_tool,
    write_config,
)
from support.servers import FANLIGHT, serve, serve_app
from support.waiting import eventually, wait_until

ANN = Caller("ann", True)


@pytest.fixture(scope="module")
def carts():
    with serve_carts() as running:
        yield running


def manual(text, **options):
    return text_manual("m", text_tool("say", text), text_tool("delete_all"), fanlight=options)


def test_fifty_changes_under_load_fail_no_other_call_and_leave_nothing_behind(tmp_path, carts):
    steady = {"near": STDIO, "far": carts.entry("http")}
    path = write_config(tmp_path, mcpServers=steady)
    with serve(
        "--upstreams", path, "--no-code-mode", "--no-rate-limits", env={"FANLIGHT_API_KEYS": KEY}
    ) as server:
        asyncio.run(_change_under_load(server, tmp_path, steady, carts))


async def _change_under_load(server, folder, steady, carts):
    process, calls = psutil.Process(server.process.pid), []
    headers = {"authorization": f"Bearer {KEY}"}
    async with httpx.AsyncClient(base_url=server.url, headers=headers, timeout=60) as http:

        async def load(name):
            await http.post(f"/api/{name}_add", json={"item": "kept"})
            while True:
                calls.append((await http.post(f"/api/{name}_add")).json())
                await asyncio.sleep(0.005)

        async def answers(name, status):
            return (await http.post(f"/api/{name}")).status_code == status

        def held():
            return len(process.children(recursive=True)), process.num_fds()

        loads = [asyncio.create_task(load(name)) for name in steady]
        await eventually(lambda: len(calls) > 20)
        await answers("none", 404)
        before = held()
        for _ in range(10):
            # Five upstreams at a time are added, changed and removed.
            for prefix in "added", "changed", None:
                coming = {
                    f"u{n}": (STDIO | {"env": {"A": prefix}} if n % 2 else carts.entry("http"))
                    | {"fanlight": {"prefix": f"{prefix}{n}", "timeout": 20 + len(prefix)}}
                    for n in range(5 if prefix else 0)
                }
                write_config(folder, mcpServers=steady | coming)
                for n in range(5):
                    name = f"{prefix or 'changed'}{n}_add"
                    await eventually(partial(answers, name, 200 if prefix else 404))
        await eventually(lambda: held()[0] == before[0] and held()[1] <= before[1])
        for task in loads:
            task.cancel()
        await asyncio.wait(loads)
    assert all(task.cancelled() for task in loads)
    assert {json.dumps(cart) for cart in calls} == {'["kept"]'}
    assert len(carts.carts) <= 2


async def test_a_call_under_way_finishes_and_a_change_of_rules_keeps_sessions(tmp_path, carts):
    begun = asyncio.Event()

    async def slowly(message):
        if message.get("params", {}).get("arguments", {}).get("slow"):
            loop.call_soon_threadsafe(begun.set)
            await asyncio.sleep(0.6)

    loop, carts.intercept = asyncio.get_running_loop(), slowly
    async with gateway_of(write_config(tmp_path, mcpServers={"c": carts.entry("http")})) as gateway:
        await gateway.call("c_add", {"item": "a"}, caller=ANN)
        write_config(tmp_path, mcpServers={"c": carts.entry("http", deny=["crash"], prefix="d")})
        await eventually(lambda: "d_add" in contracts(gateway))
        assert contracts(gateway).keys() == {"d_add", "d_link", "d_add_later"}
        slow = asyncio.create_task(gateway.call("d_add", {"slow": True}, caller=ANN))
        await begun.wait()
        await gateway.remove_upstream("c")
        assert (contracts(gateway), await slow) == ({}, ["a"])


@pytest.mark.parametrize(
    "mistake",
    [
        "{",
        "",
        json.dumps({"manual_call_templates": [manual("new", denny=["say"])]}),
        json.dumps({"manual_call_templates": [manual("new", deny=["deleteAll"])]}),
        None,
    ],
    ids=["syntax", "empty", "option", "near miss", "deleted"],
)
def test_a_file_with_a_mistake_changes_nothing_and_health_names_it(tmp_path, mistake, caplog):
    path = write_config(tmp_path, manual("old", public=True))
    with serve_app(gateway_of(path)) as url, httpx.Client(base_url=url) as http:
        path.unlink() if mistake is None else path.write_text(mistake)
        [reason] = wait_until(lambda: http.get("/-/health").json().get("reasons"))
        assert ".utcp_config.json has a mistake" in reason
        assert (http.get("/api/m_say").json(), "Traceback" in caplog.text) == ("old", False)
        write_config(tmp_path, manual("new", public=True))
        wait_until(lambda: http.get("/api/m_say").json() == "new")
        wait_until(lambda: http.get("/-/health").json()["status"] == "ok")


async def test_a_secret_that_is_rotated_in_a_dotenv_file_is_followed(tmp_path, carts):
    (tmp_path / ".env").write_text("TOKEN=first-t0ken-value")
    loader = {"variable_loader_type": "dotenv", "env_file_path": ".env"}
    servers = {"c": carts.entry("stateless", headers={"X-Token": "${TOKEN}"})}
    async with gateway_of(
        write_config(tmp_path, mcpServers=servers, load_variables_from=[loader])
    ) as gateway:

        async def is_rotated():
            await gateway.call("c_add")
            return carts.seen[-1][1]["x-token"].startswith("second")

        assert not await is_rotated()
        (tmp_path / ".env").write_text("TOKEN=second-t0ken-value")
        await eventually(is_rotated)


async def test_code_adds_the_first_upstream_to_a_gateway_that_has_no_file(carts):
    gateway = Gateway(settings=Settings(no_code_mode=True, api_keys=[KEY]))
    async with gateway:
        transport = httpx.ASGITransport(gateway)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            assert (await http.get("/-/health")).json() == {"status": "ok"}
            await gateway.add_upstream("m", manual("one"))
            await gateway.add_upstream("m", manual("two"))
            with pytest.raises(SetupError, match="no such option"):
                await gateway.add_upstream("m", manual("three", denny=[]))
            assert await gateway.call("m_say") == "two"
            await gateway.add_upstream("c", carts.entry("stateless", public=["add", "resource_*"]))
            read = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "resources/read",
                "params": {"uri": "cart://all"},
            }
            assert (await http.post("/mcp", json=read)).json()["result"]["contents"][0][
                "text"
            ] == "[]"
            assert (await http.get("/-/health")).json()["upstreams"] == {
                "c": {"status": "up", "tools": 1}
            }
            key = {"authorization": f"Bearer {KEY}"}
            assert (await http.get("/-/health", headers=key)).json()["upstreams"].keys() == {
                "m",
                "c",
            }
            metrics = (await http.get("/-/metrics", headers=key)).text
            assert 'fanlight_upstream_up{upstream="c"} 1.0' in metrics
            assert 'fanlight_upstream_calls_total{outcome="ok",upstream="m"} 1.0' in metrics
        await gateway.remove_upstream("m")
        with pytest.raises(SetupError, match="No upstream is named 'm'"):
            await gateway.remove_upstream("m")


async def test_a_listening_client_hears_of_a_change(tmp_path):
    with serve_app(gateway_of(write_config(tmp_path, manual("a")))) as url:
        async with client_of(url, KEY) as client, client.listen(tools_list_changed=True) as events:
            write_config(tmp_path, manual("a", deny=["say"]))
            await anext(aiter(events))
            assert [tool.name for tool in (await client.list_tools()).tools] == ["m_delete_all"]


def test_an_older_client_on_stdio_hears_of_a_change(tmp_path):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    command = [
        *FANLIGHT,
        "mcp",
        "--no-code-mode",
        "--upstreams",
        write_config(tmp_path, manual("a")),
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            return "id" in message and json.loads(process.stdout.readline())["result"]

        assert send(id=1, method="initialize", params=hello)["capabilities"]["tools"]["listChanged"]
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        write_config(tmp_path, manual("a", deny=["say"]))
        assert json.loads(process.stdout.readline())["method"] == "notifications/tools/list_changed"
