"""A2A over HTTP: find the operation, perform it, and write its answer on the request's wire."""

import asyncio
import importlib
import re
from collections.abc import AsyncIterator

from starlette.responses import Response, StreamingResponse

from fanlight.capabilities import Failure, InvalidInput, inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.service import Tasks
from fanlight.capabilities.tasks.task import Task

from .. import jsonrpc
from ..http import Endpoint, Exchange, failure_response
from . import errors, routing
from .agent import Agent, Send, Stream
from .wires import Json, LegacyRpc, Rpc, Wire

_TASK_ID = re.compile(r"(?<=/tasks/)[^/:]+")
_STREAM_HEADERS = {"cache-control": "no-store", "x-accel-buffering": "no"}


class A2aEndpoint(Endpoint):
    """Answers both versions of A2A, over JSON-RPC and HTTP+JSON."""

    def __init__(self, tasks: Tasks = inject(), registry: Registry = inject()) -> None:
        self._tasks = tasks
        self._agent = Agent(tasks, registry)

    def logged_path(self, path: str) -> str:
        # Whoever knows an anonymous task's id can read the task.
        return _TASK_ID.sub("{id}", path)

    async def respond(self, exchange: Exchange) -> Response:
        wire, request_id = routing.wire_of(exchange), jsonrpc.id_of(exchange.payload)
        operation = None
        try:
            operation, params = routing.route(exchange)
            answer, history_length = await self._perform(operation, params, wire, exchange)
        except Failure as failure:
            if not (isinstance(wire, Rpc) and errors.code_of(failure)):
                raise
            # Over JSON-RPC, A2A's own errors are answers, with status 200.
            error = wire.error(request_id, failure)
            if isinstance(wire, LegacyRpc) and operation in ("stream", "subscribe"):
                return Response(_event(error), media_type="text/event-stream")
            return Response(encode_json(error), media_type=wire.media_type)
        if isinstance(answer, tuple):
            events = _events(answer, wire, request_id, history_length)
            return StreamingResponse(events, 200, _STREAM_HEADERS, "text/event-stream")
        task = wire.task(answer, history_length)
        result = wire.result(request_id, wire.event("task", task) if operation == "send" else task)
        return Response(encode_json(result), media_type=wire.media_type)

    def refuse(self, failure: Failure, exchange: Exchange) -> Response:
        wire = routing.wire_of(exchange)
        if isinstance(wire, Rpc) and isinstance(failure, InvalidInput):
            return jsonrpc.refuse(failure, exchange)
        response = failure_response(failure, wire.error(jsonrpc.id_of(exchange.payload), failure))
        response.headers["content-type"] = wire.media_type
        return response

    async def _perform(
        self, operation: routing.Operation, params: Json, wire: Wire, exchange: Exchange
    ) -> tuple[Task | Stream, int | None]:
        agent, context = self._agent, exchange.context
        if operation == "send" or operation == "stream":
            send = await _read_send(params, wire)
            start = agent.send if operation == "send" else agent.stream
            return await start(send, context), send.history_length
        await _load("reading")
        from .reading import read_task_query

        task_id, history_length = read_task_query(params)
        if operation == "subscribe":
            return await agent.subscribe(task_id, context), history_length
        act = self._tasks.get if operation == "get" else self._tasks.cancel
        return await act(task_id, context.caller), history_length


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


async def _events(
    stream: Stream, wire: Wire, request_id: jsonrpc.RequestId, history_length: int | None
) -> AsyncIterator[bytes]:
    first, rest = stream
    yield _event(wire.result(request_id, wire.event("task", wire.task(first, history_length))))
    try:
        async for task in rest:
            if task is None:
                yield b": working\n\n"
            else:
                yield b"".join(_event(wire.result(request_id, e)) for e in wire.last_events(task))
    except Failure as failure:
        yield b"event: error\n" + _event(wire.error(request_id, failure))


def _event(data: Json) -> bytes:
    return b"data: " + encode_json(data) + b"\n\n"
