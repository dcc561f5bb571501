"""Programs that some tests need. A missing one skips the test, except in CI, where it fails."""

import os
import shutil
import subprocess
from functools import cache

import pytest

from .paths import NODE, ROOT

# .ci/run puts what Debian lacks in .tools.
PATH = os.pathsep.join([str(ROOT / ".tools" / "bin"), os.environ.get("PATH", ""), "/usr/sbin"])


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """The full path of the first of these programs that is installed."""
    for name in names:
        if found := shutil.which(name, path=PATH):
            return found
    return missing(f"{names[0]} is not installed")


@cache
def node():
    """Node 22 or newer, with the packages of tests/node/package.json installed."""
    path = program("node")
    version = subprocess.check_output([path, "--version"], text=True)
    if int(version.lstrip("v").split(".")[0]) < 22:
        missing(f"Node 22 or newer is needed, not {version.strip()}")
    if not (NODE / "node_modules").is_dir():
        missing("run `npm install` in tests/node")
    return path


def npm_command(name):
    """The words that start an installed npm package's command."""
    return [node(), str((NODE / "node_modules" / ".bin" / name).resolve())]
