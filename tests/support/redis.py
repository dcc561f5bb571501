"""A real Redis on a free port, which a test can kill, pause and restart."""

import signal
import subprocess

import redis

from .programs import program
from .waiting import free_port, is_listening, wait_until


class RedisServer:
    def __init__(self, *arguments, port=None):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [
            *(program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)),
            *("--save", "", *map(str, arguments)),
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exc_info):
        self.kill()

    def client(self):
        return redis.Redis.from_url(self.url)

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
