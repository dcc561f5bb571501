"""Follow the manual as a reader would: write its files, run its commands, compare the output."""

import ast
import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from fanlight import capabilities, gateway
from fanlight.gateway.cli import main
from support.paths import ROOT, write_files
from support.programs import program
from support.servers import serve

PAGES = ["docs/quick-start.md", "docs/add-a-capability.md", "docs/capabilities.md"]
PAGES += ["docs/approvals.md", "docs/long-calls.md", "docs/extending.md", "README.md"]
PAGES += ["docs/large-docs.md"]
ADDRESS = "http://127.0.0.1:8000"
SOURCES = ["capabilities", "content", "discovery", "gateway", "protocols"]


def files_in(text):
    return dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.MULTILINE | re.DOTALL))


def steps_in(text):
    for block in re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, expected = step.partition("\n")
            yield command, expected.strip()


@pytest.mark.parametrize("page", PAGES)
def test_each_command_gives_the_output_shown(page, tmp_path):
    program("curl")
    text, url = (ROOT / page).read_text(), ADDRESS
    write_files(tmp_path, files_in(text))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = list(steps_in(text))
    assert steps
    with ExitStack() as stack:
        for command, expected in steps:
            if command.startswith("fanlight serve"):
                url = stack.enter_context(serve(*shlex.split(command)[2:], cwd=tmp_path)).url
                continue
            words = shlex.split(command.replace(ADDRESS, url))
            done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            shown = doctest.OutputChecker().check_output(
                expected, done.stdout.strip(), doctest.ELLIPSIS
            )
            assert shown, f"{command}\n{done.stdout}"


def test_the_manual_has_no_broken_link_and_no_orphan():
    assert main(["check", str(ROOT / "docs")]) == 0
    index = (ROOT / "docs/index.md").read_text()
    for page in (ROOT / "docs").glob("*.md"):
        assert page.stem == "index" or f"{page.name})" in index, page


def strings_in(module):
    """Every string literal, with those written over several lines joined as Python joins them."""
    constants = (n for n in ast.walk(ast.parse(module.read_text())) if isinstance(n, ast.Constant))
    return "\0".join(node.value for node in constants if isinstance(node.value, str))


def test_each_troubleshooting_heading_is_an_error_in_the_source():
    """`…` marks a part that varies. All the other parts must be in the strings of one module."""
    text = (ROOT / "docs/troubleshooting.md").read_text()
    headings = re.findall(r"^### (.+)", text, re.MULTILINE)
    modules = [strings_in(path) for folder in SOURCES for path in (ROOT / folder).rglob("*.py")]

    def is_in_the_source(heading):
        parts = [part.strip() for part in heading.split("…")]
        return any(all(part in strings for part in parts) for strings in modules)

    assert headings
    assert not is_in_the_source("Port … is on fire")
    assert [heading for heading in headings if not is_in_the_source(heading)] == []


def test_every_public_name_is_in_the_manual():
    text = (ROOT / "docs/capabilities.md").read_text()
    assert [
        name for name in capabilities.__all__ + gateway.__all__ if f"`{name}`" not in text
    ] == []
