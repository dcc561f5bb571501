import hashlib
import io
import zipfile
from contextlib import contextmanager

import pytest
from mcp import Client
from mcp.extensions.skills.client import SkillsClientExtension

from fanlight.content.check import check_docs
from fanlight.content.pages import skills
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway
from support.paths import write_files
from support.waiting import wait_until

from .wire import talk_to

PDF = """---
name: pdf  # Short.
description: Fill PDFs.
metadata: {version: 1.10, on: yes}
---
Run it.
"""
OWN = {
    "SKILL.md": PDF.encode(),
    "forms/a b.html": b"<script>alert(1)</script>",
    "notes.md": b"---\ntitle: Notes\n---\r\n# Notes\r\n",
    "scripts/fill.py": b"#!/bin/sh\n",
    "seal.bin": b"\0\xff",
}
FILES = {f"pdf/{path}": data for path, data in OWN.items()} | {
    "pdf/.env": "KEY=1",
    "pdf/next.md": "---\ndraft: true\n---\nNot yet.",
    "Bad_Name/SKILL.md": "# Bad\n\nNo front matter.",
    "loud/SKILL.md": "---\nname: Ünï Code!\ndescription: 12\nuser-invocable: false\n---\nText.",
    "twice/SKILL.md": "---\nname: pdf\nname: pdf\ndescription: &a Again.\n---\nText.",
    "SKILL.md": "---\nname: root\ndescription: All.\n---\nRun `tools/named.sh`.",
    "tools/named.sh": "true",
    "tools/unnamed.sh": "false",
}
INDEX = "/.well-known/agent-skills"


@contextmanager
def serving(folder):
    with talk_to(Gateway(content=write_files(folder, FILES))) as wire:
        wire.get = lambda path: wire.http.get(wire.url.removesuffix("/mcp") + INDEX + path)
        yield wire


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("skills")) as wire:
        yield wire


async def test_the_official_client_verifies_every_file_of_every_skill(wire):
    found, fields = {}, {}
    async with Client(wire.url, extensions=[SkillsClientExtension()]) as client:
        extension = client.extension(SkillsClientExtension)
        for skill in (await extension.list_skills()).skills:
            assert (await extension.get_skill(skill.uri)).skill == skill
            files = [await extension.read_file(skill, file.uri) for file in skill.resources]
            found[skill.name], fields[skill.name] = [f.content for f in files], skill.frontmatter
    assert {*found} == {"bad-name", "pdf", "pdf-2", "root", "uni-code"}
    assert found["pdf"] == list(OWN.values())
    assert found["root"][1:] == [b"true"]
    assert fields["uni-code"] == {"name": "uni-code", "description": "12", "user-invocable": False}


@pytest.mark.parametrize(
    "path", ["pdf/.env", "pdf/next.md", "pdf/../tools/unnamed.sh", "root/tools/unnamed.sh"]
)
def test_no_other_file_can_be_reached_through_a_skill(wire, path):
    assert wire.error("resources/read", {"uri": f"skill://{path}"})["code"] == -32602
    assert wire.get("/" + path.replace("..", "%2E%2E")).status_code == 404
    assert wire.error("skills/get", {"uri": f"skill://{path}"})["code"] == -32602


def test_the_index_gives_a_skill_with_files_as_an_archive(wire):
    entries = {entry["name"]: entry for entry in wire.get("/index.json").json()["skills"]}
    assert (entries["pdf"]["type"], entries["bad-name"]["type"]) == ("archive", "skill-md")
    data = wire.http.get(entries["pdf"]["url"]).content
    assert entries["pdf"]["digest"] == f"sha256:{hashlib.sha256(data).hexdigest()}"
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert {name: archive.read(name) for name in archive.namelist()} == OWN
    assert {path: wire.get(f"/pdf/{path}").content for path in OWN} == OWN
    assert wire.get("/pdf/forms/a b.html").headers["content-type"].startswith("text/plain")
    assert wire.get("/bad_name/SKILL.md").text.startswith('---\nname: "bad-name"\n')


def test_an_edit_to_a_script_changes_its_digest(tmp_path):
    with serving(tmp_path) as wire:
        (tmp_path / "pdf/scripts/fill.py").write_bytes(b"new")
        digest = hashlib.sha256(b"new").hexdigest()
        wait_until(lambda: digest in wire.send("skills/list").text)
        assert wire.get("/pdf/scripts/fill.py").content == b"new"


def test_a_long_listing_comes_in_pages(wire, monkeypatch):
    monkeypatch.setattr("fanlight.protocols.mcp.docs.skills._PAGE", 3)
    first = wire.result("skills/list")
    rest = wire.result("skills/list", {"cursor": first["nextCursor"]})
    assert len({skill["uri"] for skill in first["skills"] + rest["skills"]}) == 5
    assert "nextCursor" not in rest


def test_check_names_each_skill_that_is_not_served_as_written(tmp_path, monkeypatch):
    monkeypatch.setattr(skills, "MOST_FILES", 3)
    report = check_docs(DocsSettings(docs=write_files(tmp_path, FILES)))
    messages = {w.file.partition("/")[0]: w.message for w in report.warnings}
    assert {*messages} == {"Bad_Name", "loud", "twice", "pdf"}
    assert "files are left out" in messages["pdf"]
