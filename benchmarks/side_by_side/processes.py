"""Start the subjects, each in its own environment."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

SUBJECTS = Path(__file__).parent / "subjects"
PEER_PYTHON = Path(sys.prefix) / "peers" / "bin" / "python"
FANLIGHT = Path(sys.prefix) / "bin" / "fanlight"


class Server(NamedTuple):
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def megabytes(self, *, children: bool) -> float:
        """Proportional set size where the system has it, so that shared pages count once."""
        process = psutil.Process(self.pid)
        family = [process, *(process.children(recursive=True) if children else [])]
        sizes = (member.memory_full_info() for member in family)
        return sum(getattr(size, "pss", size.rss) for size in sizes) / 1e6


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen[str]]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("FANLIGHT_")}
    options = {"stdout": subprocess.DEVNULL, "cwd": SUBJECTS, "env": environment} | options
    with subprocess.Popen([*map(str, command)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def server(*command: object, **options: Any) -> Iterator[Server]:
    """Run a command in which `{port}` stands for a free port, once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running(*(str(word).replace("{port}", str(port)) for word in command), **options) as child:
        deadline = time.monotonic() + 60
        while not _is_listening(port):
            if child.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"This did not start: {command}")
            time.sleep(0.005)
        yield Server(port, child.pid)


def fanlight(*flags: object, **options: Any) -> AbstractContextManager[Server]:
    return server(FANLIGHT, "serve", "--port", "{port}", "--log-level", "error", *flags, **options)


def peer(module: str, **options: Any) -> AbstractContextManager[Server]:
    """On the same server, event loop and HTTP parser as Fanlight, with no access log."""
    uvicorn = (PEER_PYTHON, "-m", "uvicorn", f"{module}:app", "--port", "{port}")
    quiet = ("--log-level", "warning", "--no-access-log", "--no-proxy-headers")
    return server(*uvicorn, *quiet, **options)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
