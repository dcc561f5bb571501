"""Find the gateway as a stranger does, and use what was found."""

import hashlib
import io
import re
import zipfile
from xml.etree import ElementTree

from utcp.utcp_client import UtcpClient

from fanlight.discovery import routes
from fanlight.discovery.cards import crawlers

SITEMAP = "{http://www.sitemaps.org/schemas/sitemap/0.9}"


def crawl(site, base):
    """Everything reachable from `/` by the URLs in headers and bodies, outside code samples."""
    found, waiting = {}, [f"{base}/"]
    while waiting:
        url = waiting.pop()
        if url not in found:
            got = found[url] = site.get(url)
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", got.text, flags=re.DOTALL)
            urls = re.findall(rf"{base}/[^\s\"'<>()#\\]*", f"{got.headers.get('link')} {prose}")
            waiting += [url.rstrip(".,") for url in urls]
    return found


def test_from_the_root_alone_every_url_answers_and_every_protocol_searches(site, base):
    found = crawl(site, base)
    documents = {url: got for url, got in found.items() if got.status_code == 200}
    data = [got.json() for got in documents.values() if "json" in got.headers["content-type"]]

    def document(key):
        (match,) = (item for item in data if key in item)
        return match

    def call(url, method, params, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return site.post(url, json=body, headers=headers).json()["result"]

    query = {"query": "chamois"}
    mcp = document("remotes")["remotes"][0]["url"]
    card = document("supportedInterfaces")
    a2a, a2a_rest = (interface["url"] for interface in card["supportedInterfaces"][:2])
    openapi = document("openapi")
    rest = openapi["servers"][0]["url"] + next(p for p in openapi["paths"] if "search" in p)
    tools = document("utcp_version")["tools"]
    utcp = {tool["name"]: tool["tool_call_template"]["url"] for tool in tools}
    apis = [item["href"] for item in document("linkset")["linkset"][-1]["item"]]
    (rpc,) = (url for url in apis if url.endswith("/rpc"))
    part = {"data": {"capability": "search", "input": query}}
    sent = {"message": {"messageId": "1", "role": "ROLE_USER", "parts": [part]}}
    version = {"A2A-Version": "1.0"}
    tasks = [
        call(a2a, "SendMessage", sent, **version),
        site.post(f"{a2a_rest}/message:send", json=sent, headers=version).json(),
    ]
    results = [
        call(mcp, "tools/call", {"name": "search", "arguments": query})["structuredContent"],
        site.post(rest, json=query).json(),
        site.post(utcp["search"], params=query).json(),
        call(rpc, "search", query),
        *(task["task"]["artifacts"][0]["parts"][-1]["data"] for task in tasks),
    ]
    assert [result["matches"][0]["routePath"] for result in results] == ["/guide/lenses"] * 6

    # Whatever is not a document is an endpoint that takes POST.
    assert found.keys() - documents.keys() <= {mcp, a2a, a2a_rest, *apis, *utcp.values()}
    assert f"{base}/guide/100%25%20%28s%C3%BBr%29.md" in documents
    assert f"{base}/img/lamp.png" in documents


async def test_the_official_utcp_client_calls_flat_and_nested_tools(base):
    manual = {"name": "tower", "call_template_type": "http", "url": f"{base}/utcp"}
    client = await UtcpClient.create(config={"manual_call_templates": [manual]})
    found = await client.call_tool("tower.search", {"query": "chamois", "limit": 1})
    assert [match["routePath"] for match in found["matches"]] == ["/guide/lenses"]

    tool = await client.config.tool_repository.get_tool("tower.signal")
    assert tool.inputs.required == ["body"]
    pattern = {"flashes": [{"colour": "red", "seconds": 2}], "repeat": True}
    assert await client.call_tool("tower.signal", {"body": pattern}) == "red:2…"


async def test_the_utcp_manual_says_how_to_send_a_key(base):
    manual = {"name": "tower", "call_template_type": "http", "url": f"{base}/utcp"}
    manual["headers"] = {"Authorization": "Bearer the-keepers-own-key"}
    config = {
        "manual_call_templates": [manual],
        "variables": {"tower_API_KEY": "the-keepers-own-key"},
    }
    client = await UtcpClient.create(config=config)
    assert await client.call_tool("tower.logbook", {}) == "All well."


def test_both_mcp_cards_name_the_endpoint_and_its_versions(site, base):
    card, legacy = (
        site.get("/mcp/server-card").json(),
        site.get("/.well-known/mcp.json").json(),
    )
    (remote,) = card["remotes"]
    assert card["name"] == "localhost/lighthouse"
    assert (remote["type"], remote["url"]) == ("streamable-http", f"{base}/mcp")
    assert remote["supportedProtocolVersions"] == legacy["protocolVersions"]
    assert legacy["transport"] == {"type": "streamable-http", "endpoint": f"{base}/mcp"}
    assert legacy["authentication"] == {"required": False, "schemes": ["bearer"]}


def test_the_agent_card_suits_the_version_that_asks(site, base):
    current = site.get("/.well-known/agent-card.json")
    older = site.get("/.well-known/agent-card.json", headers={"A2A-Version": "0.3"})
    assert "url" not in current.json()
    assert older.json()["url"] == f"{base}/a2a"
    assert "A2A-Version" in current.headers["vary"]


def test_the_ai_catalog_names_each_entry_by_urn(site):
    entries = site.get(routes.AI_CATALOG, headers={"host": "localhost"}).json()["entries"]
    assert entries[0] == {
        "identifier": "urn:air:localhost:mcp:lighthouse",
        "displayName": "lighthouse: MCP server card",
        "type": "application/mcp-server-card+json",
        "url": "http://localhost/mcp/server-card",
    }


def test_each_skill_matches_its_digest_and_reaches_its_files(site):
    skills = site.get("/.well-known/agent-skills/index.json").json()["skills"]
    assert [skill["name"] for skill in skills] == ["lighthouse", "keep-watch"]
    for skill in skills:
        source = site.get(skill["url"]).content
        assert skill["digest"] == f"sha256:{hashlib.sha256(source).hexdigest()}"
        if skill["type"] == "archive":
            source = zipfile.ZipFile(io.BytesIO(source)).read("SKILL.md")
        assert source.startswith(f"---\nname: {skill['name']}\ndescription: ".encode())
    assert [skill["type"] for skill in skills] == ["skill-md", "archive"]
    assert "# Rota\n" in site.get("/.well-known/agent-skills/keep-watch/rota.md").text


def test_robots_welcome_search_and_name_the_sitemap(site, base):
    lines = site.get("/robots.txt").text.splitlines()
    assert "Content-Signal: search=yes, ai-input=yes, ai-train=no" in lines
    assert f"Sitemap: {base}/sitemap.xml" in lines


def test_a_sitemap_over_a_limit_splits_and_loses_nothing(site, monkeypatch):
    def read(path, host):
        root = ElementTree.fromstring(site.get(path, headers={"host": host}).content)
        return root.tag, [loc.text.partition(host)[2] for loc in root.iter(f"{SITEMAP}loc")]

    _, whole = read("/sitemap.xml", "localhost")
    monkeypatch.setattr(crawlers, "MAX_URLS", 4)
    host = "localhost:4"  # Not yet cached.
    tag, parts = read("/sitemap.xml", host)
    assert (tag, parts) == (f"{SITEMAP}sitemapindex", [f"/sitemap-{n}.xml" for n in (1, 2, 3)])
    assert [path for part in parts for path in read(part, host)[1]] == whole
    assert len(whole) == 10
    assert site.get("/sitemap-4.xml", headers={"host": host}).status_code == 404
