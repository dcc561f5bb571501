"""afdocs, an independent checker of documentation sites for agents."""

import json
import subprocess

from fanlight.gateway import Gateway, Settings
from support.paths import write_files
from support.programs import npm_command
from support.servers import serve_app

CHAPTERS = {
    f"log/day-{n}.md": f"# Day {n}\n\nThe wind held, and we sailed on.\n\n[Start](day-0.md)\n"
    for n in range(10)
}


def test_afdocs_only_warns_that_pages_are_markdown_by_default(tmp_path):
    folder = write_files(tmp_path, CHAPTERS)
    options = ["--sampling", "deterministic", "--request-delay", "0", "--format", "json"]
    with serve_app(Gateway(content=folder, settings=Settings(no_code_mode=True))) as url:
        run = subprocess.run([*npm_command("afdocs"), "check", url, *options], capture_output=True)
    results = json.loads(run.stdout)["results"]
    faults = {r["id"]: r["status"] for r in results if r["status"] not in ("pass", "skip")}
    assert faults == {"llms-txt-directive-html": "warn"}
    assert sum(result["status"] == "pass" for result in results) > 20
