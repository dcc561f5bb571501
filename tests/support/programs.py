"""Programs that some tests need. A missing or old one skips the test, and fails it in CI."""

import json
import os
import re
import shutil
import subprocess
from functools import cache

import pytest

from .paths import NODE, ROOT

# .ci/run puts what Debian lacks in .tools.
PATH = os.pathsep.join([str(ROOT / ".tools" / "bin"), os.environ.get("PATH", ""), "/usr/sbin"])

CHROMIUM = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FIREFOX = ("firefox-esr", "firefox")
OLDEST = {
    **dict.fromkeys(FIREFOX, "140"),  # What Playwright asks of WebDriver BiDi
    **dict.fromkeys(CHROMIUM, "123"),  # light-dark() in CSS
    "curl": "7.82",  # --json
    "docker-compose": "2",  # The Compose Specification
    "git": "2.31",  # GIT_CONFIG_COUNT
    "nginx": "1.19.5",  # -e
    "node": "22",  # The npm packages need it, and Node 20 writes midnight as 24:00.
    "redis-server": "7",  # --cluster-port
}


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """Return the full path of the first of these programs that is installed and new enough."""
    faults = []
    for name in names:
        if path := shutil.which(name, path=PATH):
            fault = _version_fault(name, path) if name in OLDEST else None
            if not fault:
                return path
            faults.append(fault)
    return missing("; ".join(faults) or f"{names[0]} is not installed")


@cache
def _version_fault(name, path):
    flag = "-v" if name == "nginx" else "--version"
    asked = subprocess.run([path, flag], capture_output=True, text=True)
    said = (asked.stdout or asked.stderr).strip()
    # A placeholder, such as Ubuntu's for a Chromium that is not installed, fails here.
    if asked.returncode:
        return f"{path} does not run: {said}"
    # A build from source may give no number.
    version = re.search(r"\d+(\.\d+)+", said)
    if version and _numbers(version[0]) < _numbers(OLDEST[name]):
        return f"{name} {OLDEST[name]} or newer is needed, not {version[0]}"
    return None


def _numbers(version):
    return [int(number) for number in version.split(".")]


def node():
    """Return Node's path, once the packages of tests/node/package.json are installed."""
    path = program("node")
    for name, wanted in json.loads((NODE / "package.json").read_bytes())["dependencies"].items():
        manifest = NODE / "node_modules" / name / "package.json"
        installed = manifest.exists() and json.loads(manifest.read_bytes())["version"]
        if installed != wanted.rpartition("@")[2]:
            missing(f"{name} {wanted} is not installed: run `npm install` in tests/node")
    return path


def npm_command(name):
    """The words that start an installed npm package's command."""
    return [node(), str((NODE / "node_modules" / ".bin" / name).resolve())]
