"""For a caller without a source's scopes, the gateway is as it would be without that source."""

import json
import re
from contextlib import contextmanager

import pytest
from starlette.testclient import TestClient

from fanlight.capabilities import Caller
from fanlight.content.docs import Docs
from fanlight.content.search.embeddings.embedder import Embedder
from fanlight.gateway import Gateway, Settings
from support.paths import write_files

FILES = {
    "open/index.md": "# Kiln\n\nFire the kiln. See [[Glaze]] and [pay](/hr/pay).",
    "open/lid.md": "# Lid\n\nOpen the lid of the kiln, as `salary_band` says.",
    "hr/pay.md": "# Pay\n\n## `salary_band`\n\nThe zanzibar bonus for the Lid. ![c](chart.png)\n\n"
    "[Lid](/open/lid), [kiln](/open), kiln, kiln.",
    "hr/chart.png": "zanzibar",
    "hr/glaze.md": "---\nlang: de\n---\n# Glaze\n\nDie Glasur für den Ofen, zanzibar.",
    "hr/review.md": "---\nkind: prompt\n---\n# Review\n\nzanzibar",
    "hr/hire/SKILL.md": "---\nname: hire\ndescription: zanzibar\n---\nHire.",
    "legal/terms.md": "# Terms\n\nThe quokka clause of the kiln.",
}
SCOPES = {"open": [], "hr": ["staff"], "legal": ["staff", "legal"]}
CALLS = [
    *(("search", {"query": q}) for q in ("kiln", "zanzibar", "zanzibr", "zanz", "salary_band")),
    *(("ask", {"question": q}) for q in ("Is there a bonus in hr?", "How do I open the lid?")),
    *(("read", {"id": name}) for name in ("/hr/pay", "pay", "salary_band", "/open", "terms")),
    ("search", {"query": "kiln", "prefix": "/hr"}),
    ("grep", {"pattern": "kiln|zanzibar"}),
    *((name, {"slug": "lid"}) for name in ("backlinks", "neighbors", "mentions")),
    ("path", {"from": "/open", "to": "/open/lid"}),
    *((name, {}) for name in ("listPages", "listSources", "listPrompts")),
    ("getPrompt", {"slug": "review"}),
    ("execute", {"code": "return await tools.listPages({})"}),
]
CLIENT = {"name": "test", "version": "1"}
TEMPLATE = {"type": "ref/resource", "uri": "docs://{+path}"}
MCP = [
    ("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}),
    *((f"{kind}/list", {}) for kind in ("resources", "prompts", "skills")),
    *(("resources/read", {"uri": f"docs://hr/{name}"}) for name in ("pay", "chart.png")),
    ("resources/read", {"uri": "skill://hire/SKILL.md"}),
    ("completion/complete", {"ref": TEMPLATE, "argument": {"name": "path", "value": ""}}),
]
PATHS = [
    *("/", "/open", "/open/lid", "/open.md", "/hr", "/hr/pay", "/hr/pay.md", "/hr/chart.png"),
    *("/llms.txt", "/llms-full.txt", "/sitemap.xml", "/-/search?q=kiln", "/legal/terms"),
    *("/.well-known/agent-skills/index.json", "/.well-known/agent-card.json", "/-/playground"),
]


class Alike:
    """An embedder that finds every page near the query `xx`, and near no other."""

    identity = "alike"

    def embed(self, texts, *, as_queries=False):
        return [[0.0, 1.0] if as_queries and text != "xx" else [1.0, 0.0] for text in texts]


async def identify(request):
    scopes = request.headers.get("x-scopes")
    return Caller(scopes, True, scopes=scopes.split()) if scopes else None


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("scoped"), FILES)


@contextmanager
def serving(root, scopes, **parts):
    sources = [{"name": n, "location": root / n, "scopes": own} for n, own in scopes.items()]
    settings = Settings(
        sources=sources, no_watch=True, no_rate_limits=True, public_url="http://127.0.0.1"
    )
    gateway = Gateway("docs", settings=settings, authenticator=identify, **parts)
    with TestClient(gateway, "http://127.0.0.1") as http:
        yield http


@pytest.fixture(scope="module")
def everything(root):
    with serving(root, SCOPES) as http:
        yield http


def replies(http, scopes):
    """All that a caller can get, on each surface, without what differs between two requests."""
    http.headers["x-scopes"] = scopes
    found = {f"{name} {data}": http.post(f"/api/{name}", json=data).text for name, data in CALLS}
    for method, params in MCP:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        found[f"{method} {params}"] = http.post("/mcp", json=request).text
    for path in PATHS:
        for accept in "text/html", "text/markdown":
            reply = http.get(path, headers={"accept": accept})
            found[f"{path} {accept}"] = f"{reply.status_code} {reply.text}"
    found["health"] = http.get("/-/health").text if not scopes else ""
    return {key: re.sub(r'"\w+Ms": ?[\d.]+', "", text) for key, text in found.items()}


@pytest.mark.parametrize(
    ("scopes", "seen"), [("", ["open"]), ("legal", ["open"]), ("staff", ["open", "hr"])]
)
def test_a_caller_gets_what_a_gateway_with_only_its_sources_gives(root, everything, scopes, seen):
    assert "quokka" in json.dumps(replies(everything, "staff legal"))  # That fills every cache.
    with serving(root, {name: [] for name in seen}) as alone:
        assert replies(everything, scopes) == replies(alone, scopes)


def test_no_shared_cache_may_keep_a_page_that_needs_a_scope(everything):
    reply = everything.get("/hr/pay", headers={"x-scopes": "staff"})
    assert (reply.status_code, reply.headers["cache-control"]) == (200, "private, no-store")


def test_a_caller_who_may_see_no_source_gets_empty_docs(root):
    with serving(root, {"hr": ["staff"]}) as http:
        found = replies(http, "")
    assert not [text for text in found.values() if "InternalError" in text or "bonus for" in text]
    assert json.loads(found["listPages {}"])["total"] == 0


def test_search_by_meaning_keeps_to_the_callers_sources(root):
    def found(scopes):
        reply = http.post("/api/search", json={"query": "xx"}, headers={"x-scopes": scopes})
        return {match["routePath"].split("/")[1] for match in reply.json()["matches"]}

    with serving(root, SCOPES, services={Embedder: Alike()}) as http:
        http.app.runtime.services[Docs].semantic.wait()
        assert [found(s) for s in ("", "staff")] == [{"open"}, {"open", "hr"}]


def test_an_edit_reaches_those_who_see_it_and_no_other_snapshot(tmp_path):
    with serving(write_files(tmp_path, FILES), SCOPES) as http:
        docs, staff = http.app.runtime.services[Docs], {"x-scopes": "staff"}
        assert "bonus" in http.get("/hr/pay.md", headers=staff).text
        public = docs.snapshot
        write_files(tmp_path, {"hr/pay.md": "# Pay\n\nNone this year."})
        docs.refresh()
        assert "None this year" in http.get("/hr/pay.md", headers=staff).text
        assert docs.snapshot is public
