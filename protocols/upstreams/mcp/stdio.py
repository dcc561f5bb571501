"""MCP over a child's pipes.

The SDK's transport reads a line of any length, and shares the gateway's standard error.
"""

import asyncio
import io
import logging
import os
import re
import shlex
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import anyio
from mcp.shared.message import SessionMessage
from mcp.types import (
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCResponse,
    jsonrpc_message_adapter,
)

from ..config.entries import Entry
from ..config.templates import Server
from ..failures import Unreachable, UpstreamFault
from ..processes import Child, environment, spawn
from .numbers import incoming, outgoing
from .piped_calls import PipedCalls

logger = logging.getLogger("fanlight.upstreams")

# Outside the range that JSON-RPC reserves. It never crosses a wire.
OVERSIZED = -41300

_GRACE_SECONDS = 1
_EDGE = 256
_LONGEST_LOG_LINE = 64 * 1024
# The SDKs write a response's id either before or after its result.
_ID = re.compile(
    rb'^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+)'
    rb'|"id":\s*(\d+)\s*(?:,\s*"jsonrpc":\s*"2.0"\s*)?\}\s*$'
)


@asynccontextmanager
async def stdio_transport(
    entry: Entry,
    server: Server,
    limit: int,
    on_end: Callable[[UpstreamFault], None],
    calls: PipedCalls,
) -> AsyncIterator[tuple[Any, Any]]:
    command = _command(entry, server)
    async with spawn(command, environment(server.env), entry.path(server.cwd)) as child:
        pipes = _Pipes(child, entry, limit, on_end, calls)
        calls.open(pipes.write)
        try:
            yield pipes, pipes
        finally:
            calls.close()
            try:
                await pipes.stop()
            finally:
                pipes.logging.cancel()


def _command(entry: Entry, server: Server) -> list[str]:
    """Return the words that start a server. Some clients give a whole line as `command`."""
    program, *words = server.command, *server.args
    if " " in program and not words and not (entry.path(server.cwd) / program).exists():
        program, *words = shlex.split(program) or [program]
    return [os.path.expanduser(program), *words]  # noqa: PTH111 (Path would drop a leading ./)


class _Pipes:
    """Serves as both of the SDK's streams, whose own kind passes one message in each loop turn."""

    def __init__(
        self,
        child: Child,
        entry: Entry,
        limit: int,
        on_end: Callable[[UpstreamFault], None],
        calls: PipedCalls,
    ) -> None:
        self._child, self._entry, self._on_end, self._calls = child, entry, on_end, calls
        self._lines = _lines(child.stdout, limit)
        self._unsent: list[bytes] = []
        self._last_words: deque[str] = deque(maxlen=3)
        self.logging = asyncio.create_task(self._log())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *details: object) -> None: ...

    async def aclose(self) -> None:
        """Do nothing, since the pipes close with the child."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        async for line, is_whole in self._lines:
            if message := self._message(line) if is_whole else _refusal(line):
                if not isinstance(message, JSONRPCResponse):
                    await asyncio.sleep(0)  # A flood of notifications must not hold up the loop.
                if not self._calls.takes(message):
                    return SessionMessage(message)
        await asyncio.wait([self.logging], timeout=_GRACE_SECONDS)
        self._on_end(Unreachable(" ".join(["its process ended.", *self._last_words])))
        self._calls.close()
        raise StopAsyncIteration

    async def receive(self) -> SessionMessage:
        if (message := await anext(self, None)) is None:
            raise anyio.EndOfStream
        return message

    async def send(self, sent: SessionMessage) -> None:
        text = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
        self.write(outgoing(text.encode()))

    def write(self, message: bytes) -> None:
        """Queue a message. Those of one turn of the event loop share a write."""
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent.append(message + b"\n")

    def _flush(self) -> None:
        lines, self._unsent = self._unsent, []
        if lines and not self._child.stdin.is_closing():
            self._child.stdin.write(b"".join(lines))

    async def stop(self) -> None:
        """Close the child's input and then send SIGTERM, as MCP asks. `spawn` kills the rest."""
        self._flush()
        self._child.stdin.close()
        for _ in range(2):
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    await self._child.wait()
                    return
            self._child.signal(signal.SIGTERM)

    def _message(self, line: bytes) -> JSONRPCMessage | None:
        text = line.decode(errors="replace")
        try:
            return jsonrpc_message_adapter.validate_json(incoming(text.encode()), by_name=False)
        except ValueError:
            self._note(text)  # Many servers print a banner where they should not.
            return None

    async def _log(self) -> None:
        async for line, is_whole in _lines(self._child.stderr, _LONGEST_LOG_LINE):
            if is_whole:
                self._note(line.decode(errors="replace"))

    def _note(self, line: str) -> None:
        if line := self._entry.scope.secrets.scrub_text(line).strip()[:500]:
            self._last_words.append(line)
            logger.debug("%s says: %s", self._entry.name, line)


async def _lines(stream: asyncio.StreamReader, limit: int) -> AsyncIterator[tuple[bytes, bool]]:
    """Yield each line, and whether it is whole. One over the limit keeps only its two ends."""
    line, is_whole = bytearray(), True
    while chunk := await stream.read(64 * 1024):
        for piece in io.BytesIO(chunk):
            line += piece
            if len(line) > limit or not is_whole:
                del line[_EDGE:-_EDGE]
                is_whole = False
            if piece.endswith(b"\n"):
                yield bytes(line), is_whole
                line, is_whole = bytearray(), True
    if line:
        yield bytes(line), is_whole


def _refusal(ends: bytes) -> JSONRPCError | None:
    """Fail the one request that a huge line answers, and leave the others running."""
    if not (found := _ID.search(ends)):
        return None
    error = ErrorData(code=OVERSIZED, message="its answer is too large")
    return JSONRPCError(jsonrpc="2.0", id=int(found[1] or found[2]), error=error)
