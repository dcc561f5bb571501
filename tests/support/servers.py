"""Gateways on real ports: in a thread, as a process, and as replicas behind a proxy."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from .paths import TESTS
from .programs import program
from .waiting import free_port, is_listening, wait_until

FANLIGHT = [sys.executable, "-m", "fanlight.gateway"]


@contextmanager
def serve_app(app, port=0):
    """Run any ASGI app in a thread of this process, and yield its URL. This is the cheap way."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        config = uvicorn.Config(
            app, log_config=None, proxy_headers=False, ws="none", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started or not thread.is_alive())
        assert server.started, "the app failed to start"
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def environment(**variables):
    """This process's variables and more, with the tests importable for --app."""
    return os.environ | {"PYTHONPATH": str(TESTS)} | variables


def run_fanlight(*words, env=None, **options):
    """Run the command to its end."""
    options.setdefault("input", "")
    command = [*FANLIGHT, *map(str, words)]
    return subprocess.run(
        command, env=environment(**env or {}), capture_output=True, text=True, **options
    )


@dataclass
class Served:
    process: subprocess.Popen
    log: Path

    @property
    def output(self):
        return self.log.read_text()

    @property
    def url(self):
        """Waits for the server to start."""

        def announced():
            assert self.process.poll() is None or "serving" in self.output, self.output
            return re.search(r"serving .* on (http://\S+)\n", self.output)

        return wait_until(announced, 60)[1]


@contextmanager
def serve(*words, env=None, cwd=None, command=FANLIGHT):
    """Run `fanlight serve WORDS` on a free port."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*command, "serve", "--port", "0", *map(str, words)],
            env=environment(**env or {}),
            cwd=cwd,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        try:
            yield Served(process, Path(log.name))
        finally:
            _stop(process)


@contextmanager
def replicas(*words, env=None):
    """Run two `fanlight serve WORDS` behind a round-robin proxy. Yields its URL and the two."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    flags = ("--public-url", url, "--trusted-proxies", "127.0.0.1")
    with ExitStack() as stack:
        pair = [stack.enter_context(serve(*flags, *words, env=env)) for _ in range(2)]
        upstreams = "".join(f"server {s.url.removeprefix('http://')};" for s in pair)
        site = f"""
            upstream gateway {{ {upstreams} }}
            server {{
                listen 127.0.0.1:{port};
                client_max_body_size 0;
                location / {{
                    proxy_pass http://gateway;
                    proxy_http_version 1.1;
                    proxy_buffering off;
                    proxy_request_buffering off;
                    proxy_set_header Host $http_host;
                    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
                }}
            }}"""
        stack.enter_context(nginx(site, port))
        yield url, pair


@contextmanager
def nginx(site, port):
    """Run nginx with `site` inside its http block."""
    with tempfile.TemporaryDirectory() as folder:
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in temporary)
        config = Path(folder, "nginx.conf")
        # Run by root, some builds look for a group "nobody" unless a user is named.
        config.write_text(
            f"user root; daemon off; master_process off; pid {folder}/pid;"
            f"events {{ worker_connections 2048; }} http {{ access_log off; {paths} {site} }}"
        )
        process = subprocess.Popen([program("nginx"), "-e", "stderr", "-c", config])
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None, "nginx failed to start"
            yield
        finally:
            _stop(process)


def _stop(process):
    process.send_signal(signal.SIGINT)  # A gateway stops at once, without its lame-duck second.
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
