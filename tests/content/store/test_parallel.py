import sys

import psutil
import pytest

from fanlight.content.check import check_docs
from fanlight.content.pages.reader import Reader
from fanlight.content.store import parallel
from fanlight.content.threads import usable_cores
from support.docs import Served
from support.paths import write_files

FILES = {
    f"docs/{n:03}.md": f'# Page {n}\n\n[on]({n + 1:03}.md)\n\n--8<-- "../a.txt"' for n in range(90)
}
FILES |= {"a.txt": "Shared", "docs/z.rst": "Z\n=\n\n:doc:`001`", "docs/y.md": b"\x89PNG\0\xff"}
FILES |= {"docs/x.md": '--8<-- "secret.txt"', "docs/secret.txt": "Secret", "docs/w.md": "w" * 999}


def helpers():
    return [child for child in psutil.Process().children() if "help_read" in str(child.cmdline())]


@pytest.fixture
def options(project):
    return project(FILES, exclude=("secret.txt",), max_file_bytes=500)


@pytest.fixture
def read_here(monkeypatch):
    """The paths that this process reads, once any amount of work is worth a helper."""
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(parallel, "SECONDS_PER_HELPER", 1e-9)
    monkeypatch.setattr(parallel, "_SAMPLE_SECONDS", 1e-4)
    read, paths = Reader.read, []
    monkeypatch.setattr(Reader, "read", lambda self, path: paths.append(path) or read(self, path))
    return paths


def outcome(options, cache):
    options = options.model_copy(update={"cache_dir": options.cache_dir / cache})
    with Served(options) as site:
        return site.pages, check_docs(options).as_json()


def test_a_helper_reads_what_this_process_would(options, request):
    alone = outcome(options, "alone")
    here = request.getfixturevalue("read_here")
    assert outcome(options, "helped") == alone
    assert 40 < len(here) < 60
    assert helpers() == []


@pytest.mark.parametrize("fault", ["dies", "cannot start"])
def test_a_helper_that_fails_loses_no_page(options, request, monkeypatch, tmp_path, caplog, fault):
    alone, python = outcome(options, "alone"), tmp_path / "python"
    here = request.getfixturevalue("read_here")
    if fault == "dies":
        crash = "import os, msgspec; msgspec.msgpack.encode = lambda _: os._exit(9)"
        python.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{crash}; $3"')
        python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    assert outcome(options, "helped") == alone
    assert len(here) == len(set(here)) == 94
    assert "read the docs" in caplog.text


def test_small_docs_start_no_process(load, monkeypatch):
    monkeypatch.setattr(parallel, "_start", None)
    assert load({f"{n}.md": "# Page" for n in range(100)}).call("listPages")["total"] == 100


@pytest.mark.parametrize(
    ("groups", "limits", "cores"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("1:cpu,cpuacct:/outside", {"cpu,cpuacct/cpu.cfs_quota_us": "300000"}, 3),
        ("1:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1"}, 8),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, groups, limits, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(8)), raising=False)
    write_files(tmp_path, {"proc/self/cgroup": groups})
    write_files(tmp_path / "sys/fs/cgroup", {"cpu,cpuacct/cpu.cfs_period_us": "100000", **limits})
    assert usable_cores(tmp_path) == cores
