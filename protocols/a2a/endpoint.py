"""A2A over HTTP: find the operation, perform it, and write its answer on the request's wire."""

import asyncio
import importlib
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from starlette.responses import Response
from starlette.types import ASGIApp
from starlette.types import Send as SendToClient

from fanlight.capabilities import Context, Failure, InvalidInput, inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.service import Tasks

from .. import jsonrpc, sse
from ..http import Endpoint, Exchange, failure_response
from . import errors, routing
from .agent import Agent, Send, Stream
from .conversation import takes_text
from .wires import Json, LegacyRpc, Rpc, Wire

_TASK_ID = re.compile(r"(?<=/tasks/)[^/:]+")


class A2aEndpoint(Endpoint):
    """Answers both versions of A2A, over JSON-RPC and HTTP+JSON."""

    def __init__(self, tasks: Tasks = inject(), registry: Registry = inject()) -> None:
        self._tasks = tasks
        self._agent = Agent(tasks, registry)

    def logged_path(self, path: str) -> str:
        # Whoever knows an anonymous task's id can read the task.
        return _TASK_ID.sub("{id}", path)

    async def respond(self, exchange: Exchange) -> ASGIApp:
        wire, request_id = routing.wire_of(exchange), jsonrpc.id_of(exchange.payload)
        operation = None
        try:
            operation, params = routing.route(exchange)
            answer = await self._perform(operation, params, wire, exchange.context)
        except Failure as failure:
            if not (isinstance(wire, Rpc) and errors.code_of(failure)):
                raise
            # Over JSON-RPC, A2A's own errors are answers, with status 200.
            error = encode_json(wire.error(request_id, failure))
            if isinstance(wire, LegacyRpc) and operation in ("stream", "subscribe"):
                return Response(sse.event(error), media_type=sse.MEDIA_TYPE)
            return Response(error, media_type=wire.media_type)
        if isinstance(answer, dict):
            return Response(
                encode_json(wire.result(request_id, answer)), media_type=wire.media_type
            )
        return lambda scope, receive, send: _stream(answer, wire, request_id, send)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        wire = routing.wire_of(exchange)
        body = wire.error(jsonrpc.id_of(exchange.payload), failure)
        if isinstance(wire, Rpc) and isinstance(failure, InvalidInput):
            body["error"]["code"] = jsonrpc.code_for_bad_request(exchange)
        response = failure_response(failure, body)
        response.headers["content-type"] = wire.media_type
        return response

    async def _perform(
        self, operation: routing.Operation, params: Json, wire: Wire, context: Context
    ) -> Json | AsyncGenerator[Json]:
        """Carry out an A2A operation, and return its result or its stream of events."""
        agent = self._agent
        if operation == "send" or operation == "stream":
            send = await _read_send(params, wire)
            if operation == "stream":
                return _events(await agent.stream(send, context), wire, send.history_length)
            return wire.event(
                "task", wire.task(await agent.send(send, context), send.history_length)
            )
        await _load("reading")
        from .reading import read_listing, read_task_query

        if operation == "list":
            query, history_length, with_artifacts = read_listing(params)
            page = await self._tasks.page(query, context.caller)
            if not with_artifacts:
                page = page._replace(tasks=[replace(task, result=None) for task in page.tasks])
            return wire.listing(page, query.size, history_length)
        task_id, history_length = read_task_query(params)
        if operation == "subscribe":
            return _events(await agent.subscribe(task_id, context), wire, history_length)
        act = self._tasks.get if operation == "get" else self._tasks.cancel
        return wire.task(await act(task_id, context.caller), history_length)


async def _read_send(params: Json, wire: Wire) -> Send:
    if not wire.is_legacy:
        await _load("reading")
        from .reading import read_send

        return read_send(params)
    await _load("legacy_reading")
    from .legacy_reading import read_rest_send, read_rpc_send

    return read_rpc_send(params) if isinstance(wire, Rpc) else read_rest_send(params)


_loaded: set[str] = set()


async def _load(module: str) -> None:
    """Import the SDK at first use, in a thread, so that it delays no start-up and no request."""
    if module not in _loaded:
        await asyncio.to_thread(importlib.import_module, f".{module}", __package__)
        _loaded.add(module)


async def _events(stream: Stream, wire: Wire, history_length: int | None) -> AsyncGenerator[Json]:
    first, rest = stream
    yield wire.event("task", wire.task(first, history_length))
    sent = ""
    async with aclosing(rest):
        async for news in rest:
            if not isinstance(news, str):
                for update in wire.updates(news, sent):
                    yield update
            elif takes_text(first):
                yield wire.chunk(first, [news], append=bool(sent))
                sent += news


async def _stream(
    events: AsyncGenerator[Json],
    wire: Wire,
    request_id: jsonrpc.RequestId,
    send: SendToClient,
) -> None:
    stream = sse.EventStream(send)
    try:
        async with aclosing(events):
            async for event in events:
                stream.put(wire.result(request_id, event))
                await stream.flush()
        await stream.finish()
    except Failure as failure:
        await stream.finish(sse.event(encode_json(wire.error(request_id, failure)), "error"))
    finally:
        stream.discard()
