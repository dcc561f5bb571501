"""Real Redis servers on free ports, which a test can kill, pause and restart."""

import signal
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import redis

from .programs import program
from .waiting import free_port, is_listening, wait_until

QUICK_SYNC = ("--repl-diskless-sync-delay", 0)


class RedisServer:
    def __init__(self, *arguments, port=None, config=None):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [
            program("redis-server"),
            *([config] if config else ["--save", ""]),
            *("--bind", "127.0.0.1", "--port", str(self.port), *map(str, arguments)),
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exc_info):
        self.kill()

    def client(self):
        return redis.Redis.from_url(self.url)

    def run(self, *command):
        """Return a command's reply as it came."""
        with self.client() as client:
            client.response_callbacks.clear()
            return client.execute_command(*command)

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def pause(self):
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)


@contextmanager
def cluster(masters):
    """Yield the nodes of a cluster. The first holds every slot, and the rest are empty."""
    with ExitStack() as stack:
        nodes, buses = [], []
        for _ in range(masters):
            buses.append(free_port())
            folder = stack.enter_context(TemporaryDirectory())
            flags = ("--cluster-enabled", "yes", "--cluster-port", buses[-1], "--dir", folder)
            nodes.append(stack.enter_context(RedisServer(*flags, *QUICK_SYNC)))
            # Nodes settle equal epochs by gossip, which can undo a move of a slot made meanwhile.
            nodes[-1].run("CLUSTER", "SET-CONFIG-EPOCH", len(nodes))
        nodes[0].run("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        for (one, _), (other, bus) in combinations(zip(nodes, buses, strict=True), 2):
            one.run("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        wait_until(lambda: all(b"cluster_state:ok" in n.run("CLUSTER", "INFO") for n in nodes))
        yield nodes


@contextmanager
def sentinel(master, *lines):
    """Yield a Sentinel that watches `master` under the name "main"."""
    with TemporaryDirectory() as folder:
        config = Path(folder, "sentinel.conf")
        watch = f"sentinel monitor main 127.0.0.1 {master.port} 1"
        config.write_text("\n".join([watch, *lines, ""]))
        with RedisServer("--sentinel", "--dir", folder, config=config) as server:
            yield server
