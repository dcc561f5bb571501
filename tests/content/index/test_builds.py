"""A new build takes over whole, and one that fails or is damaged changes nothing."""

import errno
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import httpx
import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.index.building import build_index
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway, Settings
from support.indexes import location_in
from support.paths import write_files
from support.servers import FANLIGHT, environment, run_fanlight, serve_app
from support.waiting import wait_until

KILLED = """
import os, signal, sys
from fanlight.content.index.exporting import Export
from fanlight.gateway.cli import main

def catalog(self, snapshot):
    if bulk := getattr(self._draft, "bulk", None):
        bulk.flush()
    os.kill(os.getpid(), signal.SIGKILL)

Export._catalog = catalog
main(sys.argv[1:])
"""


def edition(word):
    return {f"{name}.md": f"# Kiln {name}\n\nThe kiln is {word}.\n" for name in "abc"}


@pytest.fixture(params=["folder", "opensearch"])
def location(request, tmp_path, monkeypatch):
    if request.param == "folder":
        yield tmp_path / "index"
        return
    monkeypatch.setattr("fanlight.content.index.opensearch.storage.QUIET_SECONDS", 1.5)
    with location_in(request.getfixturevalue("cluster_url")) as location:
        yield location


def builds(location):
    if isinstance(location, str):
        return list(httpx.get(f"{location.removeprefix('opensearch+')}-*-data").json())
    return list(location.glob("build-*"))


def test_gateways_under_load_move_to_a_new_build_past_a_killed_one(options_for, location):
    settings, done = options_for(edition("old")), Event()
    build_index(settings, location)

    def keep_searching(url):
        seen = []
        while not done.is_set() or seen[-1] != {"The kiln is new."}:
            reply = httpx.post(f"{url}/api/search", json={"query": "kiln"}, timeout=30)
            seen.append({match["excerpt"] for match in reply.raise_for_status().json()["matches"]})
            assert not (done.wait(0.02) and len(seen) > 3000), "it never moved"
        return list(dict.fromkeys(map(tuple, seen)))

    served = Settings(index=location, index_seconds=30, no_rate_limits=True, no_code_mode=True)
    with ExitStack() as stack:
        urls = [stack.enter_context(serve_app(Gateway(settings=served))) for _ in range(2)]
        loads = stack.enter_context(ThreadPoolExecutor(2)).map(keep_searching, urls)
        stack.callback(done.set)
        write_files(settings.docs, edition("killed"))
        command = [FANLIGHT[0], "-c", KILLED, "index", settings.docs, "--to", location]
        assert subprocess.run(command, env=environment()).returncode == -9
        assert len(builds(location)) == 2
        write_files(settings.docs, edition("new"))
        build_index(settings, location)
        done.set()
        assert list(loads) == [[("The kiln is old.",), ("The kiln is new.",)]] * 2
    assert len(builds(location)) == 1


def test_a_damaged_or_newer_index_is_named_and_the_last_one_stays(options_for, served, tmp_path):
    settings, folder = options_for(edition("old")), tmp_path / "index"
    build_index(settings, folder)
    site = served(DocsSettings(index=folder))
    write_files(settings.docs, edition("new"))
    build_index(settings, folder)
    [data] = folder.glob("*/data")
    whole = data.read_bytes()
    data.write_bytes(whole[:-1])
    site.refresh()
    assert (site.search("old"), site.stale) == (
        ["a.md", "b.md", "c.md"],
        "The newest index cannot be read, so the last one is served.",
    )
    with pytest.raises(SetupError, match="only partly copied"):
        served(DocsSettings(index=folder))
    data.write_bytes(whole)
    site.refresh()
    assert (len(site.search("new")), site.stale) == (3, None)
    head = json.loads((folder / "index.json").read_bytes())
    (folder / "index.json").write_text(json.dumps(head | {"format": 99}))
    with pytest.raises(SetupError, match="has format 99, and this release reads format 1"):
        served(DocsSettings(index=folder))


def test_the_commands_build_and_serve_and_name_what_is_wrong(tmp_path):
    docs, folder = write_files(tmp_path / "docs", edition("hot")), tmp_path / "index"

    def said(*words):
        ran = run_fanlight(*words)
        return ran.stderr if ran.returncode else ran.stdout

    assert "There is no index in" in said("search", "kiln", "--index", folder)
    assert (
        said("index", docs, "--to", folder) == f"Built 3 pages in {folder}, and indexed 3 anew.\n"
    )
    assert "The kiln is hot." in said("search", "kiln", "--index", folder)
    assert "write a folder, or opensearch+http" in said("index", docs, "--to", "http://host/docs")


def test_a_build_leaves_other_files_and_the_last_build_alone(options_for, served, tmp_path):
    settings = options_for(edition("old"))
    with pytest.raises(SetupError, match=r"holds a\.md"):
        build_index(settings, settings.docs)
    assert [build_index(settings, tmp_path / "index").indexed for _ in range(2)] == [3, 0]
    write_files(settings.docs, dict.fromkeys(edition(""), "---\ndraft: true\n---\n"))
    with pytest.raises(SetupError, match="is withheld"):
        build_index(settings, tmp_path / "index")
    assert len(served(DocsSettings(index=tmp_path / "index")).search("old")) == 3


def test_a_folder_that_cannot_be_read_stops_a_build(options_for, tmp_path, monkeypatch):
    settings, scandir = options_for(edition("old") | {"guide/d.md": "# D"}), os.scandir

    def denying(path):
        if str(path).rstrip("/").endswith("guide"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denying)
    with pytest.raises(SetupError, match="Cannot read guide"):
        build_index(settings, tmp_path / "index")


def test_a_gateway_refuses_to_serve_what_it_is_told_to_exclude(options_for, served, tmp_path):
    build_index(options_for(edition("old"), exclude=["a.md"]), tmp_path / "index")
    assert served(DocsSettings(index=tmp_path / "index", exclude=["a.md"])).search("old")
    with pytest.raises(SetupError, match=r"built without excluding b\.md"):
        served(DocsSettings(index=tmp_path / "index", exclude=["b.md"]))


def test_copies_of_files_go_with_their_build_or_their_killed_gateway(options_for, served, tmp_path):
    settings, cache = options_for({"a.md": "![A](a.png)", "a.png": "old"}), tmp_path / "own"
    left = write_files(cache / "fanlight-copies-killed", {"b.png": "left"})
    os.utime(left, (0, 0))
    build_index(settings, tmp_path / "index")
    site = served(DocsSettings(index=tmp_path / "index", cache_dir=cache))
    assert site.file("/a.png") == b"old"
    write_files(settings.docs, {"a.png": "new"})
    build_index(settings, tmp_path / "index")
    site.refresh()
    assert site.file("/a.png") == b"new"
    wait_until(lambda: [file.read_text() for file in cache.rglob("*.png")] == ["new"])
