"""The official conformance suite, against a gateway and through a relay to it."""

import json
import re
import subprocess
import tomllib
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import pytest

from fanlight.capabilities import confirm_with_caller
from fanlight.gateway import Gateway, Settings
from support.paths import write_files
from support.programs import npm_command
from support.servers import serve_app

from .conformance_fixtures import FIXTURES

EXCEPTIONS = tomllib.loads(Path(__file__).with_name("conformance_exceptions.toml").read_text())
SCENARIOS = {"2026-07-28": 50, "2025-11-25": 33}
PLAIN = {"no_rate_limits": True, "no_code_mode": True, "handler_seconds": 5}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    gateway = Gateway(
        "fixtures",
        capabilities=FIXTURES,
        content=write_files(tmp_path_factory.mktemp("conformance"), {"index.md": "A page."}),
        approver=confirm_with_caller,
        settings=Settings(**PLAIN),
    )
    with serve_app(gateway) as base_url:
        yield f"{base_url}/mcp"


@contextmanager
def relay(url, folder):
    # Without tasks, the suite would wait for these to end.
    options = {"prefix": "", "public": ["*", "resource_*", "prompt_*"], "deny": ["slow_compute"]}
    (path := folder / "upstreams.json").write_text(
        json.dumps({"mcpServers": {"suite": {"url": url, "fanlight": options}}})
    )
    with serve_app(Gateway("relay", settings=Settings(upstreams=path, **PLAIN))) as base_url:
        yield f"{base_url}/mcp"


@pytest.mark.parametrize("revision", SCENARIOS)
def test_the_gateways_own_fixtures_pass(own, revision, tmp_path):
    check(own, revision, tmp_path, excused(revision))


@pytest.mark.parametrize("revision", SCENARIOS)
def test_they_pass_through_a_relay_too(own, revision, tmp_path):
    with relay(own, tmp_path) as url:
        check(url, revision, tmp_path, excused(revision) + excused(f"relayed-{revision}"))


def excused(key):
    return [pattern for group in EXCEPTIONS.values() for pattern in group.get(key, [])]


def check(url, revision, tmp_path, excused):
    command = [*npm_command("conformance"), "server", "--url", url, "--requirements", revision]
    done = subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True)
    reports = list(tmp_path.glob("*/checks.json"))
    assert len(reports) == SCENARIOS[revision], done.stdout + done.stderr

    faults = {
        f"{scenario_of(report)}:{check['id']}": f"{check['status']}: {check.get('errorMessage')}"[
            :300
        ]
        for report in reports
        for check in json.loads(report.read_text())
        if check["status"] in ("FAILURE", "WARNING")
    }
    unexpected = {name: why for name, why in faults.items() if not covered(name, excused)}
    stale = [pattern for pattern in excused if not any(covered(name, [pattern]) for name in faults)]
    assert (unexpected, stale) == ({}, []), json.dumps(unexpected, indent=1)


def scenario_of(report):
    return re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", report.parent.name)[1]


def covered(name, patterns):
    return any(fnmatch(name, p if ":" in p else f"{p}:*") for p in patterns)
