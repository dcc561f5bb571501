"""The built wheel, installed outside the checkout, serves real docs to the official clients."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, new_text_message
from a2a.types import Role, SendMessageRequest
from mcp import Client

from support.paths import ROOT, write_files
from support.servers import serve

FOLDERS = ("capabilities", "content", "discovery", "gateway", "protocols")
PROGRAM = """
const found = await tools.search({ query: "cartridges", limit: 1 });
const page = await tools.read({ id: found.matches[0].id });
const graph = await tools.backlinks({ slug: page.routePath.split("/").at(-1) });
return { title: page.title, id: page.id, links: graph.backlinks.length };"""
FILES = {
    "lore/cartridges.md": "# Cartridges\n\nWhat they are, and how to load one.",
    "tls.md": "# TLS certificates\n\nPass `--system-certs` to trust the system's certificates.",
    **{
        f"notes/{n}.md": f"# Note {n}\n\nSee [cartridges](../lore/cartridges.md)."
        for n in range(31)
    },
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    return next((source / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    """A new environment with the wheel in it, which borrows only this one's dependencies."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (home / "bin" / "monty").symlink_to(Path(sys.executable).with_name("monty"))
    probe = [python, "-c", "import fanlight.gateway as g; print(g.__file__)"]
    assert Path(subprocess.check_output(probe, cwd=home, text=True)).is_relative_to(home)
    return [home / "bin" / "fanlight"]


@pytest.fixture(scope="module")
def ratstack(command, tmp_path_factory):
    docs = write_files(tmp_path_factory.mktemp("docs"), FILES)
    with serve(docs, "--name", "ratstack", command=command, cwd=docs) as server:
        yield server.url


def test_the_wheel_holds_every_source_file_and_no_bare_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file())
    source = {f"fanlight/{p.relative_to(ROOT)}" for p in files if "__pycache__" not in p.parts}
    assert packed == source


async def test_one_program_replaces_three_calls_over_rest_and_mcp(ratstack):
    expected = {"title": "Cartridges", "id": "ratstack://lore/cartridges", "links": 31}
    reply = httpx.post(f"{ratstack}/api/execute", json={"code": PROGRAM}, timeout=60)
    assert reply.json()["result"] == expected
    async with Client(f"{ratstack}/mcp") as mcp:
        called = await mcp.call_tool("execute", {"code": PROGRAM})
    assert called.structured_content["result"] == expected


def test_python_programs_and_the_site_have_their_files(ratstack):
    program = {"code": "return 7 // 2", "language": "python"}
    assert httpx.post(f"{ratstack}/api/execute", json=program, timeout=60).json()["result"] == 3
    assert "TLS certificates</title>" in httpx.get(f"{ratstack}/tls.html").text.replace(
        " · ratstack", ""
    )


async def find_and_read_certificates(url, source_path):
    match = httpx.get(f"{url}/api/search?query=certificates").json()["matches"][0]
    assert match["sourcePath"] == source_path
    assert "--system-certs" in httpx.get(match["url"]).text

    async with Client(f"{url}/mcp") as mcp:
        found = await mcp.call_tool("search", {"query": "certificates"})
        page = await mcp.call_tool("read", {"id": found.structured_content["matches"][0]["id"]})
    assert "--system-certs" in page.structured_content["text"]

    question = new_text_message("How do I use the system's certificates?", role=Role.ROLE_USER)
    async with await create_client(url, ClientConfig(streaming=False)) as agent:
        [reply] = [r async for r in agent.send_message(SendMessageRequest(message=question))]
    answer = get_artifact_text(reply.task.artifacts[0])
    assert "--system-certs" in answer
    assert match["url"] in answer


async def test_each_client_finds_and_reads_a_page(ratstack):
    await find_and_read_certificates(ratstack, "tls.md")
