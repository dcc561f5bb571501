"""A real OpenSearch node on a free port."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from filelock import FileLock

from .paths import TESTS
from .programs import program
from .waiting import free_port, wait_until

_holders = []
_NOBODY = 65534
_MODULES = ("reindex", "transport-netty4")


@contextmanager
def opensearch(heap="512m", *, starts_quickly=True):
    """Yield its URL. It runs from a copy, since it refuses root and writes beside its files."""
    script = Path(program("opensearch")).resolve()
    installed, java = script.parents[1], script.parents[3] / "lib" / "jvm"
    is_root = os.geteuid() == 0
    with TemporaryDirectory(prefix="opensearch-") as folder:
        home, port = Path(folder), free_port()
        for name in "agent", "bin", "config":
            shutil.copytree(installed / name, home / name)
        for name in "lib", *(f"modules/{module}" for module in _MODULES):
            shutil.copytree(installed / name, home / name, copy_function=_link)
        for name in "logs", "plugins":
            (home / name).mkdir()
        environment = {"PATH": os.environ["PATH"], "OPENSEARCH_TMPDIR": str(home / "logs")}
        if java.exists():
            shutil.copytree(java, home / "jdk", copy_function=_link, ignore_dangling_symlinks=True)
        quick = " -XX:TieredStopAtLevel=1" * starts_quickly
        environment["OPENSEARCH_JAVA_OPTS"] = f"-Xms{heap} -Xmx{heap}{quick}"
        for path in (home, home / "config", home / "logs") if is_root else ():
            os.chown(path, _NOBODY, _NOBODY)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [home / "bin/opensearch", *(f"-E{key}={each}" for key, each in settings.items())]
        with (home / "output").open("w") as output:
            process = subprocess.Popen(
                command,
                env=environment,
                stdout=output,
                stderr=output,
                user=_NOBODY if is_root else None,
                start_new_session=True,
            )
        url = f"http://127.0.0.1:{port}"

        def is_up():
            assert process.poll() is None, (home / "output").read_text()[-3000:]
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/_cluster/health").is_success

        try:
            wait_until(is_up, 180)
            yield url
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def shared_node(folder, owner):
    """Return the URL of one node for all of a run's processes, which ends with the `owner`."""
    program("opensearch")
    note = folder / "opensearch-url"
    with FileLock(folder / "opensearch.lock"):
        if not note.exists():
            command = [sys.executable, "-m", __name__, str(owner)]
            with (folder / "opensearch-errors").open("w+") as errors:
                holder = subprocess.Popen(command, cwd=TESTS, stdout=subprocess.PIPE, stderr=errors)
                url = holder.stdout.readline()
                assert url, Path(errors.name).read_text()
            note.write_bytes(url.strip())
            _holders.append(holder)
    return note.read_text()


def _link(source, target):
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copy(source, target)


if __name__ == "__main__":
    with opensearch() as url:
        print(url, flush=True)
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(int(sys.argv[1]))
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
