"""The gateway starts, and every other feature answers, with any one line of `builtins.py` gone."""

import subprocess
import sys

import pytest

from fanlight.gateway.builtins import MODULES
from support.paths import write_files

PROGRAM = """
import sys
from fanlight.gateway import builtins

del builtins.MODULES[sys.argv[1]]

from starlette.testclient import TestClient
from fanlight.capabilities import capability
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.cli import main

@capability(read_only=True)
def ping() -> str:
    "Answer."
    return "pong"

docs = "docs" if "docs" in Settings.model_fields else None
gateway = Gateway(capabilities=[ping], content=docs)
manifest = gateway.definition.manifest
with TestClient(gateway, base_url="http://localhost") as http:
    assert http.get("/-/health").json()["status"] == "ok"
    for path in "/", "/a", *(document.path for document in manifest.documents if document.path):
        for accept in "*/*", "text/html":
            assert http.get(path, headers={"accept": accept}).status_code < 500, path
    for surface, body in {
        "rest": {},
        "rpc": {"jsonrpc": "2.0", "id": 1, "method": "ping"},
        "mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "ping"}},
    }.items():
        if protocol := manifest.by_surface.get(surface):
            assert "pong" in http.post(protocol.path_to("ping"), json=body).text, surface
sys.exit(main(["ping", "--app", "__main__:gateway"]))
"""


@pytest.mark.parametrize("module", MODULES)
def test_the_rest_works(module, tmp_path):
    write_files(tmp_path, {"docs/a.md": "# A"})
    command = [sys.executable, "-c", PROGRAM, module]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "pong" in run.stdout) == (0, True), run.stderr
