import json
import os
import runpy
import shutil
from pathlib import Path

from support.paths import NODE, ROOT
from support.programs import node
from support.servers import run_fanlight, serve_app

EXAMPLE = ROOT / "examples" / "upstreams"


def test_one_program_combines_an_api_an_mcp_server_a_command_and_search(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "example")
    # npx finds the package here, and so downloads nothing.
    (folder / "node_modules").symlink_to(NODE / "node_modules")
    (folder / ".npmrc").write_text("offline=true\nupdate-notifier=false\n")
    path = os.pathsep.join([str(Path(node()).parent), os.environ["PATH"]])
    with serve_app(runpy.run_path(str(EXAMPLE / "shop_api.py"))["app"]) as url:
        variables = folder / "example.env"
        variables.write_text(variables.read_text().replace("http://127.0.0.1:9000", url))
        done = run_fanlight(
            *("execute", "--upstreams", ".utcp_config.json", "--docs", "docs", "--json"),
            *("--code", (folder / "program.js").read_text()),
            env={"PATH": path},
            cwd=folder,
        )

    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)["result"]
    assert result == {
        "label": "BRASS LANTERN",
        "refund": "The sum of 4200 and 500 is 4700.",
        "policy": "/returns",
    }
    assert json.dumps(result) in (EXAMPLE / "README.md").read_text()
