"""An index serves what its sources would, from a folder and from a cluster."""

import json
import re
import shutil
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from fanlight.capabilities import Caller, Failure
from fanlight.content.index.building import build_index
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.indexes import location_in, watched_requests
from support.paths import TESTS, write_files

PICTURE = bytes(range(256)) * 9000
DOT = "data:image/png;base64,ZG90"
FILES = {
    "open/index.md": "# Pottery\n\nSee [firing](v2/firing.md), and ![a kiln](kiln.png).\n",
    "open/v1/firing.md": "# Firing\n\nHeat the kiln with wood.\n",
    "open/v2/firing.md": "# Firing\n\nHeat the kiln with gas.\n\n<!-- UNPUB -->\n\n## Cones\n",
    "open/v2/firing.de.md": "# Brennen\n\nDer Ofen wird mit Gas geheizt und entkalkt.\n",
    "open/glazes.md": "# Glazes\n\nFiring melts. [Pay](../staff/pay.md), [n](notes.ipynb).\n",
    "open/notes.ipynb": json.dumps(
        {
            "nbformat": 4,
            "metadata": {},
            "cells": [
                {"cell_type": "markdown", "metadata": {}, "source": f"# Notes\n\n![]({DOT})"},
                {"cell_type": "markdown", "metadata": {"tags": ["remove-cell"]}, "source": "UNPUB"},
            ],
        }
    ),
    "open/UNPUB-plan.md": "---\ndraft: true\n---\n# UNPUB\n",
    "open/UNPUB-unused.csv": "UNPUB",
    "open/review.md": "---\nkind: prompt\narguments: [pot]\n---\nReview {{pot}}. ![k](kiln.png)\n",
    "open/skills/throw/SKILL.md": "---\nname: throw\ndescription: Throw.\n---\nRun wheel.sh.\n",
    "open/skills/throw/wheel.sh": "#!/bin/sh\nspin\n",
    "staff/pay.md": "# Pay\n\nKiln wages are STAFFONLY. [Glazes](../open/glazes.md)\n",
    "board/plans.md": "# Plans\n\nA new kiln is BOARDONLY.\n",
}
CALLS = [
    *(("search", {"query": q}) for q in ("kiln", "kilm gas", "glaz", "Ofen entkalken", "wages")),
    ("search", {"query": "kiln", "prefix": "/open/v1"}),
    ("ask", {"question": "How is the kiln heated?"}),
    ("ask", {"question": "What does Kubernetes cost?"}),
    *(("read", {"id": name}) for name in ("/open/v2/firing#cones", "glazs", "/staff/pay")),
    ("grep", {"pattern": "[Kk]iln", "context": 1}),
    *((name, {"slug": "/open/glazes"}) for name in ("backlinks", "neighbors")),
    ("mentions", {"slug": "/open/v2/firing"}),
    ("path", {"from": "/open", "to": "/open/v2/firing"}),
    *((name, {}) for name in ("listPages", "listSources", "listPrompts")),
    ("getPrompt", {"slug": "review", "arguments": {"pot": "a vase"}}),
]
PATHS = [
    *("/", "/open", "/open/v1/firing", "/open/v2/firing.de", "/open/glazes", "/open/glazs"),
    *("/open/kiln.png", "/open/notes.ipynb", "/open/UNPUB-unused.csv", "/staff/pay"),
    *("/llms.txt", "/open/llms.txt", "/llms-full.txt", "/sitemap.xml", "/-/search?q=kiln"),
    "/.well-known/agent-skills/index.json",
    "/open/notes.ipynb/3fbe7cf2ac132453.png",
]
REQUESTS = [
    ("resources/list", {}),
    ("resources/read", {"uri": "docs://open/kiln"}),
    ("resources/read", {"uri": "skill://throw/wheel.sh"}),
    ("prompts/get", {"name": "review", "arguments": {"pot": "a vase"}}),
    (
        "completion/complete",
        {
            "ref": {"type": "ref/resource", "uri": "docs://{+path}"},
            "argument": {"name": "path", "value": "fir"},
        },
    ),
]
CALLERS = {"nobody": (), "staff": ("staff",), "all": ("staff", "board")}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("docs"), FILES)
    (root / "open/kiln.png").write_bytes(PICTURE)
    scopes = {"open": [], "staff": ["staff"], "board": ["board"]}
    sources = [{"name": n, "location": root / n, "scopes": own} for n, own in scopes.items()]
    return DocsSettings(sources=sources)


@pytest.fixture(scope="module")
def direct(settings):
    with Served(settings) as site:
        yield site


@pytest.fixture(scope="module", params=["folder", "opensearch"])
def indexed(request, settings, tmp_path_factory):
    with ExitStack() as stack:
        location = tmp_path_factory.mktemp("index")
        if request.param == "opensearch":
            location = stack.enter_context(location_in(request.getfixturevalue("cluster_url")))
            stack.enter_context(watched_requests())
        build_index(settings, location)
        yield stack.enter_context(Served(DocsSettings(index=location, index_seconds=30)))


def outcomes(site, calls, caller=None):
    def outcome(name, arguments):
        try:
            found = (
                site.call_as(caller, name, arguments) if caller else site.call(name, **arguments)
            )
        except Failure as failure:
            found = failure.to_json()
        # Engines weigh a word a little differently where several sources share an index.
        return re.sub(r'"score": [\d.]+', "", json.dumps(found))

    return [outcome(*call) for call in calls]


@pytest.mark.parametrize("who", CALLERS)
def test_each_capability_answers_each_caller_alike(direct, indexed, who):
    caller = Caller(who, True, scopes=frozenset(CALLERS[who]))
    found = outcomes(indexed, CALLS, caller)
    assert found == outcomes(direct, CALLS, caller)
    seen = [f"{scope.upper()}ONLY" in "".join(found) for scope in CALLERS["all"]]
    assert seen == [scope in CALLERS[who] for scope in CALLERS["all"]]


@pytest.mark.parametrize("accept", ["text/html", "text/markdown"])
def test_the_site_is_the_same(direct, indexed, accept):
    for path in PATHS:
        ours, theirs = (site.get(path, accept=accept) for site in (indexed, direct))
        assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content), path
    assert indexed.get("/open/kiln.png", range="bytes=5-6").content == PICTURE[5:7]


def test_mcp_gives_the_same_resources_and_prompts(direct, indexed):
    for method, params in REQUESTS:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        assert (
            indexed.post("/mcp", body).json()["result"]
            == direct.post("/mcp", body).json()["result"]
        )


def test_a_folder_holds_nothing_withheld_and_serves_alone_from_anywhere(
    options_for, served, tmp_path
):
    files = {name: text for name, text in FILES.items() if name.startswith("open/")}
    settings = options_for(files | {"secret.md": "# Later withdrawn UNPUB"})
    build_index(settings, tmp_path / "index")
    (settings.docs / "secret.md").write_text("---\ndraft: true\n---\n# Later withdrawn UNPUB")
    build_index(settings, tmp_path / "index")
    moved = (tmp_path / "index").rename(tmp_path / "moved")
    for folder in settings.docs, settings.cache_dir:
        shutil.rmtree(folder)

    def contents():
        return {file: file.read_bytes() for file in moved.rglob("*") if file.is_file()}

    before, modified = contents(), moved.stat().st_mtime_ns
    assert not re.search(rb"(?i)unpub|" + re.escape(bytes(tmp_path)), b"".join(before.values()))
    assert all(file.stat().st_mode & 0o004 for file in before)
    assert served(DocsSettings(index=moved)).search("wood") == ["open/v1/firing.md"]
    assert (contents(), moved.stat().st_mtime_ns) == (before, modified)


def test_an_index_of_the_first_format_opens_whole(served, tmp_path):
    """If this fails, raise `FORMAT`, and go on reading the old one. Never make the file again."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    old, new = (
        served(DocsSettings(index=tmp_path)),
        served(DocsSettings(docs=TESTS / "released/handbook")),
    )
    pages = new.call("listPages")["pages"]
    calls = [("listPages", {}), ("listPrompts", {}), ("grep", {"pattern": "e"})]
    calls += [(name, {"slug": page["id"]}) for page in pages for name in ("backlinks", "mentions")]
    calls += [("search", {"query": page["title"]}) for page in pages]
    assert outcomes(old, calls) == outcomes(new, calls)
    for page in pages:
        ours, theirs = (site.get(page["routePath"], accept="text/html") for site in (old, new))
        assert (ours.status_code, ours.text) == (200, theirs.text)
