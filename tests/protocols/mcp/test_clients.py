"""The official clients, against two processes behind a round-robin proxy, and over stdio."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult, ErrorData

from support.paths import NODE
from support.programs import node
from support.redis import RedisServer
from support.servers import FANLIGHT, environment, replicas

from . import shop
from .wire import LEGACY, MODERN, SHOP, SHOP_ENV, Elicited, Wire


@pytest.fixture(scope="module")
def cluster(shop_docs):
    with RedisServer() as redis:
        flags = (*SHOP, "--redis-url", redis.url, "--public-metrics")
        with replicas(shop_docs, *flags, env=SHOP_ENV) as (url, pair):
            yield url, [replica.url for replica in pair]


def expected(version, *, elicits=True):
    return {
        "version": version,
        "elicited": elicits and version >= "2025-06-18",
        "refunded": {"result": 5},
        "order": {"id": "A1", "placed": "2026-01-02T03:04:05", "note": None},
        "failure": "NoSuchOrder",
        "packed": "tea",
        "region": {"result": "Århus"},
        "image": "image/png",
        "page": shop.DOCS["guides/returns.md"],
        "resource": "shop://",
        "prompt": "Review it.",
    }


async def accept(context, params):
    return ElicitResult(action="accept", content={})


async def go_shopping(client, journal):
    async def output(name, **arguments):
        return (await client.call_tool(name, arguments)).structured_content

    def failure(result):
        return json.loads(result.content[0].text)

    await client.list_tools()
    refund = {"journal": str(journal), "cents": 5}
    refunded = await client.call_tool("refund", refund)
    if not (elicited := not refunded.is_error):
        meta = {"fanlight/approvalToken": refunded.meta["fanlight/approvalToken"]}
        refunded = await client.call_tool("refund", refund, meta=meta)
    box = {"holds": [{"kind": "box", "holds": [{"kind": "item", "name": "tea"}]}]}
    match = (await output("search", query="parcel"))["matches"][0]
    return {
        "version": client.protocol_version,
        "elicited": elicited,
        "refunded": refunded.structured_content,
        "order": await output("get_order", order_id="A1"),
        "failure": failure(await client.call_tool("get_order", {"order_id": "B2"}))["_tag"],
        "packed": (await output("pack", box=box))["holds"][0]["holds"][0]["name"],
        "region": await output("locate", region="Århus"),
        "image": (await client.call_tool("logo")).content[0].mime_type,
        "page": (await client.read_resource(match["id"])).contents[0].text,
        "resource": (await client.list_resources()).resources[0].uri,
        "prompt": (await client.get_prompt("review", {"page": "it"})).messages[0].content.text,
    }


def calls_served(urls):
    def count(url):
        lines = httpx.get(f"{url}/-/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if "fanlight_calls_total{" in line)

    return [count(url) for url in urls]


async def test_the_python_client_shops_across_both_replicas(cluster, version, journal, monkeypatch):
    url, pair = cluster
    mode = "auto" if version == MODERN else "legacy"
    if mode == "legacy":
        # The client has no option for the revision that it proposes.
        monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", version)
    before = calls_served(pair)
    async with Client(f"{url}/mcp", mode=mode, elicitation_callback=accept) as client:
        assert await go_shopping(client, journal) == expected(version)
    assert journal.read_text() == "5\n"
    assert all(now > then for now, then in zip(calls_served(pair), before, strict=True))


def test_the_npm_clients_shop_on_each_revision_that_they_speak(cluster, journal):
    command = [node(), NODE / "mcp_clients.mjs", f"{cluster[0]}/mcp", journal]
    assert json.loads(subprocess.check_output(command)) == {
        "sdk": [expected(version, elicits=False) for version in LEGACY],
        "client": [expected(version) for version in (MODERN, *LEGACY)],
    }
    assert journal.read_text() == "5\n" * 9


def test_an_approval_from_one_replica_runs_once_however_it_races_on_both(cluster, journal):
    first, second = (Elicited(Wire(url), journal) for url in cluster[1])
    with first.wire.http, second.wire.http, ThreadPoolExecutor(20) as pool:
        assert second.retry(first.ask())["result"]["isError"] is False
        token = first.ask()
        replies = list(pool.map(lambda flow: flow.retry(token), [first, second] * 10))
    assert sum(reply["result"]["isError"] for reply in replies) == 19
    assert journal.read_text() == "5\n5\n"


async def test_the_python_client_shops_over_stdio(shop_docs, journal):
    program, *words = [*FANLIGHT, "mcp", str(shop_docs), *SHOP]
    server = StdioServerParameters(command=program, args=words, env=environment(**SHOP_ENV))
    async with Client(server, mode=MODERN, elicitation_callback=accept) as client:
        assert await go_shopping(client, journal) == expected(MODERN)


async def test_a_client_that_fails_to_show_an_approval_has_not_declined_it(cluster, journal):
    async def fail(context, params):
        return ErrorData(code=-32603, message="There is no window.")

    async with Client(f"{cluster[0]}/mcp", mode="legacy", elicitation_callback=fail) as client:
        result = await client.call_tool("refund", {"journal": str(journal), "cents": 5})
    assert json.loads(result.content[0].text)["_tag"] == "ApprovalRequired"
    assert result.meta["fanlight/approvalToken"]
