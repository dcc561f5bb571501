"""Programs over REST and MCP, against a real folder of pages."""

import asyncio
import json
from pathlib import Path

import httpx
import pytest
from mcp import Client

from fanlight.gateway import Gateway, Settings
from support.paths import write_files
from support.servers import serve_app

CARTRIDGES = """
const found = await tools.search({ query: "cartridges", limit: 1 });
const page = await tools.read({ id: found.matches[0].id });
const graph = await tools.backlinks({ slug: page.routePath.split("/").at(-1) });
return { title: page.title, id: page.id, links: graph.backlinks.length };
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    pages = {f"note-{n}.md": f"# Note {n}\n\nSee [these](lore/cartridges.md)." for n in range(31)}
    pages["lore/cartridges.md"] = "# Cartridges\n\nCartridges plug in."
    docs = write_files(tmp_path_factory.mktemp("docs"), pages)
    with serve_app(
        Gateway("ratstack", content=docs, settings=Settings(no_rate_limits=True))
    ) as url:
        yield url


@pytest.fixture(params=["rest", "mcp"])
async def execute(request, url):
    """Gives the output, or the failure."""
    async with httpx.AsyncClient(timeout=60) as http, Client(f"{url}/mcp") as mcp:

        async def over_rest(**arguments):
            reply = await http.post(f"{url}/api/execute", json=arguments)
            assert reply.status_code == (422 if "_tag" in reply.json() else 200)
            return reply.json()

        async def over_mcp(**arguments):
            reply = await mcp.call_tool("execute", arguments)
            return json.loads(reply.content[0].text) if reply.is_error else reply.structured_content

        yield over_rest if request.param == "rest" else over_mcp


async def test_three_calls_in_one_program(execute):
    output = await execute(code=CARTRIDGES)
    assert output["result"] == {
        "title": "Cartridges",
        "id": "ratstack://lore/cartridges",
        "links": 31,
    }
    assert [call["name"] for call in output["toolCalls"]] == ["search", "read", "backlinks"]


async def test_a_failure_has_one_shape(execute):
    assert await execute(code="print('a')\n1 / 0", language="python") == {
        "_tag": "ExecuteError",
        "message": "ZeroDivisionError: division by zero",
        "kind": "ExecutionFailure",
        "line": 2,
        "logs": ["a"],
        "toolCalls": [],
    }


async def test_every_reference_program_has_its_outcome(execute):
    async def check(case):
        got = await execute(code=case["code"], language=case.get("language", "javascript"))
        assert got.get("kind") in case.get("kind", [None]), (case["name"], got)
        stated = {key: case[key] for key in ("result", "logs", "line", "truncated") if key in case}
        assert {key: got[key] for key in stated} == stated, case["name"]

    cases = json.loads(Path(__file__).with_name("programs.json").read_text())
    slow = [case for case in cases if "TimeoutExceeded" in case.get("kind", ())]
    await asyncio.gather(*map(check, slow))
    for case in cases:
        if case not in slow:
            await check(case)
