"""afdocs, an independent checker of documentation sites for agents."""

import json
import subprocess

import pytest

from fanlight.gateway import Gateway, Settings
from support.paths import ROOT, shared
from support.programs import npm_command
from support.servers import serve_app


@pytest.mark.parametrize("corpus", ["own", "prettier"])
def test_afdocs_finds_no_failure(corpus):
    folder = ROOT / "docs" if corpus == "own" else shared("corpora", corpus)
    command = npm_command("afdocs")
    options = ["--sampling", "deterministic", "--request-delay", "0", "--max-links", "8"]
    with serve_app(Gateway(content=folder, settings=Settings(no_code_mode=True))) as url:
        run = subprocess.run(
            [*command, "check", url, *options, "--format", "json"], capture_output=True, text=True
        )
    results = json.loads(run.stdout)["results"]
    assert [r["message"] for r in results if r["status"] in ("fail", "error")] == []
    assert sum(r["status"] == "pass" for r in results) >= 24
