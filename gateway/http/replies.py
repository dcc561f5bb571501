"""The way out: the headers that every response carries, and the client hanging up."""

import asyncio

from starlette.types import Message, Receive, Send

from fanlight.capabilities import Context

# Most requests end sooner than this, and never pay for a task that watches the connection.
_WATCH_AFTER_SECONDS = 0.05


class Reply:
    """The `send` that a response goes through."""

    def __init__(self, send: Send, context: Context) -> None:
        self._send = send
        self._context = context
        self.headers: list[tuple[bytes, bytes]] = []
        self.vary = b"Authorization"
        self.calls = 1
        self.status = 0
        self.is_complete = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            message = self._start(message)
            self.status = message["status"]
        elif not message.get("more_body"):
            self.is_complete = True
        await self._send(message)

    def _start(self, message: Message) -> Message:
        context, status = self._context, message["status"]
        ours = {b"x-request-id": context.request_id.encode(), b"x-content-type-options": b"nosniff"}
        if quotas := context.ledger.quotas:
            latest = {quota.window.policy: quota for quota in quotas}.items()
            ours[b"ratelimit-policy"] = ", ".join(
                f'"{name}";q={q.window.rate.count};w={q.window.rate.seconds}' for name, q in latest
            ).encode()
            ours[b"ratelimit"] = ", ".join(
                f'"{name}";r={q.remaining};t={q.reset}' for name, q in latest
            ).encode()
        if refusals := context.ledger.refusals:
            ours[b"retry-after"] = b"%d" % max(refusal.retry_after for refusal in refusals)
            # A batch in which some calls ran keeps its 200, or clients would drop their results.
            status = 429 if len(refusals) >= self.calls else status
        if context.caller.authenticated:
            ours[b"cache-control"] = b"private, no-store"

        headers, vary = [], self.vary
        for name, value in message.get("headers", ()):
            if name == b"vary":
                vary = value + b", " + vary
            elif name not in ours:
                headers.append((name, value))
        headers += (*ours.items(), *self.headers, (b"vary", vary))
        return {**message, "status": status, "headers": headers}


class Hangup:
    """Cancels the block that it guards when the client goes, unless a handler must finish.

    It is also the `receive` for that block: the body once more, then the disconnect.
    """

    def __init__(self, receive: Receive, body: bytes, reply: Reply, context: Context) -> None:
        self._receive = receive
        self._body: bytes | None = body
        self._reply = reply
        self._ledger = context.ledger
        self._watcher: asyncio.Task[None] | None = None
        self._cancelled = False

    def __enter__(self) -> "Hangup":
        self._task = asyncio.current_task()
        self._timer = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._watch)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        self._timer.cancel()
        if self._watcher:
            self._watcher.cancel()
        if self._cancelled and self._task:
            return self._task.uncancel() == 0 and kind is asyncio.CancelledError
        return False

    async def __call__(self) -> Message:
        if self._body is None:
            # A disconnect arrives as cancellation, so nothing more ever comes this way.
            return await asyncio.Future()
        body, self._body = self._body, None
        return {"type": "http.request", "body": body, "more_body": False}

    def _watch(self) -> None:
        self._watcher = asyncio.create_task(self._cancel_on_disconnect())

    async def _cancel_on_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if self._task and not self._reply.is_complete and not self._ledger.must_finish:
            self._cancelled = self._task.cancel()
