"""The process's standard streams, kept for the protocol alone."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout, suppress

from fanlight.capabilities.schemas import encode_json


class Pipes:
    """Reads and writes in threads, so that pipes, files and terminals all work."""

    def __init__(self, source: int, sink: int) -> None:
        self._source = source
        self._sink = sink
        # One thread, so that no two messages interleave.
        self._writer = ThreadPoolExecutor(1, "fanlight-stdout")

    async def lines(self) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[bytes] = asyncio.Queue()

        def read() -> None:
            # RuntimeError: the loop has closed, and nobody is listening.
            with suppress(RuntimeError), os.fdopen(os.dup(self._source), "rb") as source:
                try:
                    for line in source:
                        loop.call_soon_threadsafe(queue.put_nowait, line)
                finally:
                    loop.call_soon_threadsafe(queue.put_nowait, b"")

        # A daemon, because a read cannot be interrupted and must not hold up Ctrl-C.
        threading.Thread(target=read, name="fanlight-stdin", daemon=True).start()
        while line := await queue.get():
            if line.strip():
                yield line

    async def send(self, message: object) -> None:
        line = encode_json(message) + b"\n"
        await asyncio.get_running_loop().run_in_executor(self._writer, self._write, line)

    def _write(self, line: bytes) -> None:
        # A client that has gone closes our input too, and that ends the conversation.
        with suppress(ConnectionError), os.fdopen(self._sink, "wb", closefd=False) as sink:
            sink.write(line)


@contextmanager
def claim_standard_streams() -> Iterator[Pipes]:
    """Take standard input and output for MCP, so that what a handler prints goes to stderr."""
    source, sink = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield Pipes(source, sink)
    finally:
        # Text still in the buffer would otherwise follow the descriptor back to the client.
        (sys.__stdout__ or sys.stdout).flush()
        os.dup2(source, 0)
        os.dup2(sink, 1)
        for descriptor in (source, sink, nothing):
            os.close(descriptor)
