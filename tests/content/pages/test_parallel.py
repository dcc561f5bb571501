import sys

import psutil
import pytest

from fanlight.content.cores import usable_cores
from fanlight.content.library.service import Library
from fanlight.content.pages import files, parallel
from support.paths import write_files
from support.waiting import wait_until

FILES = {
    f"docs/{n:03}.md": f'# Page {n}\n\n[on]({n + 1:03}.md)\n\n--8<-- "../a.txt"' for n in range(90)
}
FILES |= {"a.txt": "Shared", "docs/z.rst": "Z\n=\n\n:doc:`001`", "docs/y.md": b"\x89PNG\0\xff"}
FILES |= {"docs/x.md": '--8<-- "secret.txt"', "docs/secret.txt": "Secret", "docs/w.md": "w" * 999}


def helpers():
    return [child for child in psutil.Process().children() if "helper" in str(child.cmdline())]


@pytest.fixture
def options(project):
    return project(FILES, exclude=("secret.txt",), max_file_bytes=500)


@pytest.fixture
def slow_parent(monkeypatch):
    """The paths that this process reads. Once it has a helper, it waits for that to end."""
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(parallel, "SECONDS_PER_HELPER", 1e-6)
    monkeypatch.setattr(parallel, "_BATCH_FILES", 4)
    read, started, here = files.Look.read, [], []
    start = parallel.Helper
    monkeypatch.setattr(parallel, "Helper", lambda *a: started.append(start(*a)) or started[-1])

    def read_here(look, path):
        wait_until(lambda: not any(helper._thread.is_alive() for helper in started))
        here.append(path)
        return read(look, path)

    monkeypatch.setattr(files.Look, "read", read_here)
    return here


def parsed(options):
    return list(Library(options).snapshot.volumes[0].files.items())


def test_a_helper_reads_what_this_process_would(options, request):
    alone = parsed(options)
    here = request.getfixturevalue("slow_parent")
    options = options.model_copy(update={"cache_dir": options.cache_dir / "other"})
    assert parsed(options) == alone
    assert len(here) <= 12
    assert helpers() == []


@pytest.mark.parametrize("fault", ["dies", "cannot start"])
def test_a_helper_that_fails_loses_no_page(options, request, monkeypatch, tmp_path, caplog, fault):
    alone, python = parsed(options), tmp_path / "python"
    here = request.getfixturevalue("slow_parent")
    if fault == "dies":
        crash = "import os, msgspec; msgspec.msgpack.encode = lambda _: os._exit(9)"
        python.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{crash}; $3"')
        python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    assert parsed(options.model_copy(update={"cache_dir": tmp_path / "other"})) == alone
    assert sorted(here) == [path for path, _ in alone]
    assert "read the docs" in caplog.text


def test_small_docs_start_no_process(options_for, monkeypatch):
    monkeypatch.setattr(parallel, "Helper", None)
    assert (
        len(Library(options_for({f"{n}.md": "# Page" for n in range(100)})).snapshot.pages) == 100
    )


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
