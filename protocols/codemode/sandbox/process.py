"""One worker process, as the gateway sees it."""

import asyncio
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Protocol, cast

from .. import wire
from ..settings import CodeModeSettings

# The first start on a machine compiles the engine.
START_SECONDS = 60.0

# What some interpreters need in order to start. A worker gets no other variable.
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")

# Isolated mode ignores PYTHONPATH, which may be how the gateway itself was found.
_BOOT = (
    "import json, sys; setup = json.loads(sys.argv[1]); sys.path += setup.pop('path'); "
    f"from {wire.__package__}.worker.main import main; main(**setup)"
)


class FrameReader(Protocol):
    """Receives the frames of the program that a worker is running."""

    def heard(self, kind: bytes, number: int, payload: bytes) -> None:
        """Take one frame. `ValueError` marks the worker as broken."""

    def lost(self, status: int) -> None:
        """Hear that the worker has gone, with this exit status."""


class Worker(asyncio.Protocol):
    """A worker process. It starts at once, then calls `on_ready`, and `on_gone` at its end."""

    def __init__(
        self,
        settings: CodeModeSettings,
        on_ready: Callable[["Worker"], None],
        on_gone: Callable[["Worker"], None],
    ) -> None:
        self.reader: FrameReader | None = None
        self.alive, self.ready = True, False
        self.has_room = asyncio.Event()
        """Clear while the worker is behind with reading what it was sent."""
        self.has_room.set()
        self._on_ready, self._on_gone = on_ready, on_gone
        self._frames = wire.Unpacker(
            most=max(settings.program_result_bytes, settings.program_log_bytes) + 65536
        )
        self._transport: asyncio.Transport | None = None
        self._ending = asyncio.Event()
        self._process, channel = _spawn(settings)
        self._patience = asyncio.get_running_loop().call_later(START_SECONDS, self.kill)
        self.life = asyncio.create_task(self._live(channel))

    def send(self, kind: bytes, number: int, payload: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(wire.pack(kind, number, payload))

    def kill(self) -> None:
        """End the worker and whatever it started."""
        if self.alive:
            self.alive = False
            self._ending.set()
            self._patience.cancel()
            # It has not been reaped yet, so the id is still its own.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            for kind, number, payload in self._frames.feed(data):
                if not self.alive:
                    return
                if self.reader:
                    self.reader.heard(kind, number, payload)
                elif kind == wire.READY and not self.ready:
                    self.ready = True
                    self._patience.cancel()
                    self._on_ready(self)
                else:
                    raise ValueError("An idle worker has nothing to say.")
        except ValueError:
            self.kill()

    def pause_writing(self) -> None:
        self.has_room.clear()

    def resume_writing(self) -> None:
        self.has_room.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.kill()

    async def _live(self, channel: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=channel)
            await self._ending.wait()
        finally:
            self.kill()
            if self._transport:
                self._transport.abort()
            else:
                channel.close()
            status = await asyncio.to_thread(_reap, self._process)
        if self.reader:
            self.reader.lost(status)
        self._on_gone(self)


def _spawn(settings: CodeModeSettings) -> tuple["subprocess.Popen[bytes]", socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs, contextlib.ExitStack() as on_error:
        on_error.callback(ours.close)
        setup = {
            "path": [entry for entry in sys.path if entry.startswith("/")],
            "channel": theirs.fileno(),
            "cache": str(settings.cache_root / "sandbox"),
            "limits": {
                name: getattr(settings, f"program_{name}") for name in wire.Limits.__annotations__
            },
        }
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOT, json.dumps(setup)],
            stdin=subprocess.PIPE,  # Never written: its end tells the worker that we have died.
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env={name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ},
            cwd="/",
            start_new_session=True,
        )
        on_error.pop_all()
    return process, ours


def _reap(process: "subprocess.Popen[bytes]") -> int:
    process.communicate()
    # A gateway that is a container's first process inherits the worker's children.
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-process.pid, 0)
    return process.returncode
