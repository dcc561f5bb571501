"""schemathesis against /openapi.json. FUZZ_EXAMPLES=500 makes a longer run."""

import os
import subprocess
import sys

from fanlight.capabilities import confirm_with_caller
from fanlight.gateway import Gateway, Settings
from support import bank
from support.paths import write_files
from support.servers import serve_app

DOCS = {
    "index.md": "# Home\n\nSee [A](a.md).",
    "a.md": "# A\n\n## Part\n\nHome is where [zero](0.md) is not.",
    "0.md": "# Zero\n\nText.",
    "prompts/review.md": "# Review\n\nReview this.",
}
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


def test_no_input_gives_a_5xx_or_an_answer_that_breaks_the_document(tmp_path):
    gateway = Gateway(
        content=write_files(tmp_path / "docs", DOCS),
        capabilities=[bank.add, bank.pay],
        services={bank.Vault: bank.Vault},
        approver=confirm_with_caller,
        settings=Settings(no_rate_limits=True),
    )
    examples = os.environ.get("FUZZ_EXAMPLES")
    depth = ("--max-examples", examples) if examples else ("-n", "5", "--phases", "fuzzing")
    with serve_app(gateway) as url:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
        options = ["--seed", "1", "--checks", ",".join(CHECKS), "--suppress-health-check", "all"]
        done = subprocess.run(
            [*command, *options, *depth, "--request-timeout", "60", "--no-color"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    print(done.stdout, done.stderr)
    assert (done.returncode, "generated" in done.stdout) == (0, True)
