import json
import re

import pytest
from mcp import Client

from fanlight.capabilities import capability
from fanlight.gateway import Gateway, Settings
from support.paths import ROOT
from support.servers import run_fanlight

from .wire import failure, message, talk_to


@capability(read_only=True)
def stock(item: str) -> dict[str, int]:
    """Count an item."""
    return {item: 3}


@pytest.fixture(scope="module")
def lean():
    with talk_to(Gateway(content=ROOT / "docs", settings=Settings(no_rate_limits=True))) as wire:
        wire.url += "/lean"
        yield wire


def text_of(result):
    assert "structuredContent" not in result
    [block] = result["content"]
    return block["text"]


def test_the_listing_a_search_and_an_answer_are_small(lean, version):
    tools = lean.tools(version=version)
    assert list(tools) == ["search", "read", "grep", "ask"]
    assert not any("outputSchema" in tool for tool in tools.values())
    assert len(lean.send("tools/list", version=version).content) < 3500
    for name, field, most in (("search", "query", 4000), ("ask", "question", 8600)):
        call = {"name": name, "arguments": {field: "how do rate limits work with Redis?"}}
        assert 2000 < len(lean.send("tools/call", call, version=version).content) < most


async def test_the_official_client_reads_the_section_that_search_names(lean):
    async with Client(lean.url) as client:
        assert "execute" not in client.instructions
        found = await client.call_tool("search", {"query": "pools of tokens and tasks"})
        url = re.match(r"1\. .* \((\S+)\)\n", found.content[0].text)[1]
        read = await client.call_tool("read", {"id": url})
    assert url.endswith("/deployment#room-in-the-store")
    assert re.findall("(?m)^#+ .*", read.content[0].text) == ["### Room in the store"]


def test_a_long_page_comes_in_parts(lean):
    first = text_of(lean.call("read", {"id": "/deployment", "maxChars": 500}))
    cursor = re.search(r"cursor (\S+)\. Or choose a section: .*room-in-the-store", first)[1]
    rest = text_of(lean.call("read", {"id": "/deployment", "cursor": cursor}))
    assert "### Room in the store" in rest
    assert "# Deployment" not in rest


def test_a_miss_and_a_wrong_call_say_what_happened(lean):
    assert text_of(lean.call("search", {"query": "zzqx"})).startswith("No page matches")
    assert failure(lean.call("read", {"id": 3}))["_tag"] == "InvalidInput"


def test_the_playground_offers_it_first_only_for_docs_alone(lean, wire):
    def offered(peer):
        page = peer.http.get(peer.url.partition("/mcp")[0] + "/-/playground").text
        return re.search(r"connects to \S+?(/mcp[/\w]*)", page)[1]

    assert (offered(lean), offered(wire)) == ("/mcp/lean", "/mcp")


def test_the_operators_own_capabilities_are_there_too(shop_docs):
    with talk_to(Gateway(content=shop_docs, capabilities=[stock])) as wire:
        wire.url += "/lean"
        assert {*wire.tools()} == {"stock", "search", "read", "grep", "ask"}
        assert "outputSchema" not in wire.tools()["stock"]
        assert text_of(wire.call("stock", {"item": "pen"})) == '{"pen":3}'


def test_patterns_choose_what_both_servers_list(shop_docs, caplog):
    settings = Settings(tools="s*k,read,list*,nothing")
    with talk_to(Gateway(content=shop_docs, capabilities=[stock], settings=settings)) as wire:
        assert {*wire.tools()} == {"stock", "read", "listPages", "listPrompts"}
        assert "`" not in wire.result("server/discover")["instructions"].replace("`message`", "")
        wire.url += "/lean"
        assert {*wire.tools()} == {"stock", "read"}
    assert re.findall("no capability matches (.*)", caplog.text) == ["'nothing'."]


def test_stdio_has_it_too(shop_docs):
    words = "mcp", shop_docs, "--lean", "--tools", "ask,search,execute"
    reply = json.loads(run_fanlight(*words, input=json.dumps(message("tools/list"))).stdout)
    assert [tool["name"] for tool in reply["result"]["tools"]] == ["search", "ask"]
