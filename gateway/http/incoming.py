"""Read a request's body, and notice when its client stalls or hangs up."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from fanlight.capabilities import TooLarge
from fanlight.protocols.http import UploadStalled

from .outgoing import Outgoing

_CHECK_SECONDS = 0.05
_STALLS_IN_AN_UPLOAD = 6
_SILENCE_AFTER_REFUSAL_SECONDS = 0.5


class Watchdog:
    """Checks the requests in flight on one timer, which is cheaper than a timer for each."""

    def __init__(self) -> None:
        self.requests: set[Incoming] = set()
        self._is_on = False

    def add(self, request: "Incoming") -> None:
        self.requests.add(request)
        if not self._is_on:
            self._schedule()

    def _schedule(self) -> None:
        self._is_on = True
        asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check_all)

    def _check_all(self) -> None:
        self._is_on = False
        if self.requests:
            self._schedule()
        now = time.monotonic()
        for request in self.requests:
            request.check(now)


class Incoming:
    """A request's `receive`, which gives the body again once the edge has read it.

    As a context manager, it cancels its block when the client goes, unless a handler must finish.
    """

    def __init__(self, receive: Receive, outgoing: Outgoing, watchdog: Watchdog) -> None:
        self._receive = receive
        self._outgoing = outgoing
        self._watchdog = watchdog
        self._body: bytes | None = b""
        self._has_ended = False
        self._stalls_at: float | None = None
        self._is_answering = False
        self._watcher: asyncio.Task[None] | None = None
        self._interrupted = False

    def __enter__(self) -> Self:
        self._task = asyncio.current_task()
        self._watchdog.add(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        self._watchdog.requests.discard(self)
        if self._watcher:
            self._watcher.cancel()
        return self._take_back_interrupt() and kind is asyncio.CancelledError

    async def __call__(self) -> Message:
        if self._body is None:
            # A disconnect arrives as cancellation, so nothing more ever comes this way.
            return await asyncio.Future()
        body, self._body = self._body, None
        return {"type": "http.request", "body": body, "more_body": False}

    async def read(self, headers: Mapping[str, str], max_bytes: int, stall_seconds: float) -> bytes:
        declared = headers.get("content-length", "")
        if declared.isdecimal() and (len(declared) > 18 or int(declared) > max_bytes):
            raise _too_large(max_bytes)
        last_moment = time.monotonic() + stall_seconds * _STALLS_IN_AN_UPLOAD
        body = bytearray()
        while not self._has_ended:
            body += await self._next_chunk(stall_seconds, last_moment)
            if len(body) > max_bytes:
                raise _too_large(max_bytes)
        self._body = bytes(body)
        return self._body

    def expect_no_more(self) -> None:
        """Mark the request as read, so that the client is watched for a disconnect."""
        self._is_answering = True

    def is_cut_short(self, headers: Mapping[str, str]) -> bool:
        """Return whether the client may still be sending a body that nobody will read."""
        has_body = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
        return has_body and not self._has_ended and not self._is_answering

    async def discard(self, seconds: float) -> None:
        """Read and drop the rest of the body. Closing on unread data would lose the answer."""
        last_moment = time.monotonic() + seconds
        with suppress(UploadStalled, ClientDisconnect):
            while not self._has_ended:
                await self._next_chunk(_SILENCE_AFTER_REFUSAL_SECONDS, last_moment)

    def check(self, now: float) -> None:
        if self._stalls_at is not None and now > self._stalls_at:
            self._interrupt()
        elif self._is_answering and self._watcher is None:
            self._watcher = asyncio.create_task(self._interrupt_on_disconnect())

    async def _next_chunk(self, stall_seconds: float, last_moment: float) -> bytes:
        now = time.monotonic()
        if now > last_moment:
            raise UploadStalled
        self._stalls_at = min(now + stall_seconds, last_moment)
        try:
            message = await self._receive()
        except asyncio.CancelledError:
            if self._take_back_interrupt():
                raise UploadStalled from None
            raise
        finally:
            self._stalls_at = None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._has_ended = not message.get("more_body")
        chunk: bytes = message.get("body", b"")
        if self._outgoing.take_turn and not self._has_ended:
            await self._outgoing.take_turn()  # Or a hundred uploads would all be read at once.
        return chunk

    async def _interrupt_on_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if not self._outgoing.is_complete and not self._outgoing.tracker.must_finish:
            self._interrupt()

    def _interrupt(self) -> None:
        if self._task and not self._interrupted:
            self._interrupted = self._task.cancel()

    def _take_back_interrupt(self) -> bool:
        """Return whether the task was cancelled from here, and from nowhere else."""
        was_interrupted, self._interrupted = self._interrupted, False
        return was_interrupted and self._task is not None and self._task.uncancel() == 0


def _too_large(max_bytes: int) -> TooLarge:
    return TooLarge(f"The body is over the limit of {max_bytes:,} bytes. Send less at a time.")
