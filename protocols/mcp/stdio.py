"""MCP over standard input and output, one JSON message to a line."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from fanlight.capabilities import Context, InvalidInput, TooLarge
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.schemas import decode_json

from .. import jsonrpc
from ..approvals.loopback import Loopback
from ..approvals.page import ApprovalPage
from ..outbox import Outbox
from .pipes import Pipes, claim_standard_streams
from .responder import Channel, Reply, Responder
from .sessions import new_id


async def serve_stdio(dispatcher: Dispatcher, *, lean: bool = False) -> None:
    """Serve until standard input ends and every request read by then has its answer."""
    with claim_standard_streams() as pipes:
        identity, questions = dispatcher.services[Identity], dispatcher.approvals.questions
        async with aclosing(Loopback(ApprovalPage(questions, identity.name))) as pages:
            questions.serve_pages = pages.address
            responder = Responder(dispatcher, lean=lean)
            await _Conversation(responder, identity, pipes).run(dispatcher.services[Streams])


class _Conversation:
    def __init__(self, responder: Responder, identity: Identity, pipes: Pipes) -> None:
        self._responder = responder
        self._identity = identity
        self._pipes = pipes
        # A newer client has no handshake, and cancels its requests in this session.
        self._channel = Channel(version=None, session_id=new_id({}), is_local=True)
        self._may_announce = responder.server.announces

    async def run(self, streams: Streams) -> None:
        async with asyncio.TaskGroup() as group:
            async for line in self._pipes.lines():
                try:
                    payload = self._decode(line)
                except (InvalidInput, TooLarge) as failure:
                    code = jsonrpc.PARSE_ERROR if isinstance(failure, InvalidInput) else None
                    await self._pipes.send(jsonrpc.error(None, failure, code))
                    continue
                context = Context(OPERATOR, "mcp", self._identity.public_url or "")
                match payload:
                    case {"method": "initialize"}:
                        # Awaited, because it sets the revision for the messages that follow.
                        await self._initialize(payload, context)
                    case {"method": "notifications/initialized"} if self._may_announce:
                        self._may_announce = False
                        channel = replace(self._channel, outbox=Outbox(self._pipes.send))
                        group.create_task(self._responder.announce(context, channel))
                    case _:
                        group.create_task(self._answer(payload, context))
            streams.drain()

    def _decode(self, line: bytes) -> Any:
        try:
            payload = decode_json(line)
        except ValueError as error:
            raise InvalidInput.of([("", f"The line is not valid JSON: {error}")]) from None
        if isinstance(payload, list) and len(payload) > self._identity.max_batch:
            raise TooLarge(f"A batch holds at most {self._identity.max_batch} calls. Split it.")
        return payload

    async def _initialize(self, payload: Any, context: Context) -> None:
        if (reply := await self._answer(payload, context)).session_id:
            version = reply.body["result"]["protocolVersion"]
            self._channel = replace(self._channel, version=version, session_id=reply.session_id)

    async def _answer(self, payload: Any, context: Context) -> Reply:
        outbox = Outbox(self._pipes.send)
        try:
            channel = replace(self._channel, outbox=outbox)
            reply = await self._responder.answer(payload, context, channel)
            outbox.close()
            await outbox.flush()
        finally:
            outbox.discard()
        if reply.body is not None:
            await self._pipes.send(reply.body)
        return reply
