"""MCP over standard input and output, one JSON message to a line."""

import asyncio
from contextlib import aclosing
from typing import Any

from fanlight.capabilities import Context, InvalidInput, TooLarge
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import Tracker
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.capabilities.schemas import decode_json

from .. import jsonrpc
from ..approvals.loopback import Loopback
from ..approvals.page import ApprovalPage
from ..outbox import Outbox
from .pipes import Pipes, claim_standard_streams
from .responder import Responder


async def serve_stdio(dispatcher: Dispatcher, *, lean: bool = False) -> None:
    """Serve until standard input ends and every request read by then has its answer."""
    with claim_standard_streams() as pipes:
        identity, questions = dispatcher.services[Identity], dispatcher.approvals.questions
        async with aclosing(Loopback(ApprovalPage(questions, identity.name))) as pages:
            questions.serve_pages = pages.address
            has_upstreams = bool(getattr(dispatcher.services[CommonSettings], "upstreams", None))
            responder = Responder(dispatcher, lean=lean, announces=has_upstreams)
            await _Conversation(responder, identity, pipes).run(dispatcher.services[Streams])


class _Conversation:
    def __init__(self, responder: Responder, identity: Identity, pipes: Pipes) -> None:
        self._responder = responder
        self._identity = identity
        self._pipes = pipes
        self._version: str | None = None
        self._may_announce = responder.announces
        self._running: dict[jsonrpc.RequestId, tuple[asyncio.Task[Any], Tracker]] = {}

    async def run(self, streams: Streams) -> None:
        async with asyncio.TaskGroup() as group:
            async for line in self._pipes.lines():
                try:
                    payload = self._decode(line)
                except (InvalidInput, TooLarge) as failure:
                    code = jsonrpc.PARSE_ERROR if isinstance(failure, InvalidInput) else None
                    await self._pipes.send(jsonrpc.error(None, failure, code))
                    continue
                base_url, tracker = self._identity.public_url or "", Tracker()
                context = Context(OPERATOR, "mcp", base_url, listeners=(tracker,))
                match payload:
                    case {"method": "initialize"}:
                        # Awaited, because it sets the revision for the messages that follow.
                        await self._initialize(payload, context)
                    case {"method": "notifications/initialized"} if self._may_announce:
                        self._may_announce = False
                        group.create_task(self._announce_changes(context))
                    case {"method": "notifications/cancelled", "params": {"requestId": target}}:
                        self._cancel(jsonrpc.id_of({"id": target}))
                    case _:
                        task = group.create_task(self._answer(payload, context))
                        self._track(jsonrpc.id_of(payload), task, tracker)
            streams.drain()

    async def _announce_changes(self, context: Context) -> None:
        """Tell a client that began with a handshake, since it has no `subscriptions/listen`."""
        async for _ in self._responder.tool_changes(context):
            await self._pipes.send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})

    def _decode(self, line: bytes) -> Any:
        try:
            payload = decode_json(line)
        except ValueError as error:
            raise InvalidInput.of([("", f"The line is not valid JSON: {error}")]) from None
        if isinstance(payload, list) and len(payload) > self._identity.max_batch:
            raise TooLarge(f"A batch holds at most {self._identity.max_batch} calls. Split it.")
        return payload

    async def _initialize(self, payload: Any, context: Context) -> None:
        match await self._answer(payload, context):
            case {"result": {"protocolVersion": str(version)}}:
                self._version = version

    async def _answer(self, payload: Any, context: Context) -> Any:
        outbox = Outbox(self._pipes.send)
        try:
            body, _ = await self._responder.answer(payload, context, self._version, None, outbox)
            outbox.close()
            await outbox.flush()
        finally:
            outbox.discard()
        if body is not None:
            await self._pipes.send(body)
        return body

    def _track(self, key: jsonrpc.RequestId, task: asyncio.Task[Any], tracker: Tracker) -> None:
        if key is not None:
            self._running[key] = task, tracker
            task.add_done_callback(lambda _: self._running.pop(key, None))

    def _cancel(self, key: jsonrpc.RequestId) -> None:
        if key in self._running:
            task, tracker = self._running[key]
            if not tracker.must_finish:
                task.cancel()
