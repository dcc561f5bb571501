"""One JSON-RPC message or batch in, its reply out: the part that both transports share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import anyio
from mcp import types
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.transport_context import TransportContext
from msgspec import Raw
from pydantic import ValidationError

from fanlight.capabilities import (
    Context,
    Failure,
    Forbidden,
    InternalError,
    InvalidInput,
    Unauthorized,
)
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.streams import Streams

from .. import jsonrpc
from ..arguments import from_text
from ..outbox import Outbox
from . import calls, progress, revisions
from .instructions import METHODS, instructions
from .lean import LeanTools
from .relay import RelaySlot
from .server import build_server
from .subscriptions import LOOK_SECONDS
from .tools import Tools
from .versions import MCP_VERSIONS

logger = logging.getLogger("fanlight.mcp")


class Reply(NamedTuple):
    """The answer to a message or a batch."""

    body: Any
    """JSON data. None when the message needs no answer."""
    status: int = 200
    """For HTTP."""


_ACCEPTED = Reply(None, 202)
_STATUSES = {types.METHOD_NOT_FOUND: 404, types.MISSING_REQUIRED_CLIENT_CAPABILITY: 400}


class Responder:
    """Answers MCP messages, for either transport."""

    def __init__(
        self, dispatcher: Dispatcher, *, lean: bool = False, announces: bool = False
    ) -> None:
        """With `announces`, the transport itself tells older clients when the tools change."""
        self._dispatcher, self.announces = dispatcher, announces
        self._tools = (LeanTools if lean else Tools)(dispatcher)
        self._slot: RelaySlot = dispatcher.services.get(RelaySlot) or RelaySlot()
        self._connections = {version: _connect(version) for version in MCP_VERSIONS}
        self._build()

    def _build(self) -> None:
        """Make the server. It offers resources and prompts only if something has any."""
        self._relay = self._slot.relay
        self._server = build_server(self._dispatcher, self._tools, self._relay)
        self._calls = calls.Calls(self._server, self._tools)

    async def answer(
        self,
        payload: Any,
        context: Context,
        version: str | None,
        headers: Mapping[str, str] | None = None,
        outbox: Outbox | None = None,
    ) -> Reply:
        """Answer a message or a batch. `version` is from a header or a handshake, if any.

        Notifications go to `outbox`, where the transport can carry them.
        """
        if self._relay is not self._slot.relay:
            self._build()
        version = version or revisions.DEFAULT_VERSION
        if not isinstance(payload, list):
            return await self._answer_one(payload, context, version, headers, outbox)
        if version not in revisions.BATCH_VERSIONS:
            return _invalid(None, "This revision has no batches. Send one message at a time")
        if not payload:
            return _invalid(None, "The batch is empty")
        async with asyncio.TaskGroup() as group:
            # A context each, because each member may bring its own approval token.
            members = [
                group.create_task(
                    self._answer_one(message, replace(context), version, headers, outbox)
                )
                for message in payload
            ]
        bodies = [body for member in members if (body := member.result().body)]
        return Reply(bodies) if bodies else _ACCEPTED

    async def tool_changes(self, context: Context) -> AsyncIterator[None]:
        """Yield each time that this caller's list of tools has changed, until the gateway stops."""
        registry, streams = self._dispatcher.registry, self._dispatcher.services[Streams]
        version, seen = registry.version, await self._tools.listing(context)
        while await streams.go_on(LOOK_SECONDS):
            if version != (version := registry.version) and seen != (
                seen := await self._tools.listing(context)
            ):
                yield

    async def _answer_one(
        self,
        message: Any,
        context: Context,
        version: str,
        headers: Mapping[str, str] | None,
        outbox: Outbox | None,
    ) -> Reply:
        request_id = jsonrpc.id_of(message)
        try:
            if _needs_no_answer(message):
                revisions.check_version(version)
                return _ACCEPTED
            types.JSONRPCRequest.model_validate(message)
            _decode_arguments(message)
            version = revisions.revision_of(message, version, headers)
            if headers is not None and revisions.is_modern(version):
                self._check_headers(message, context, headers)
        except ValidationError:
            return _invalid(
                request_id,
                'Send a JSON-RPC request: "jsonrpc": "2.0", a string or integer id, a method, '
                "and params as an object",
            )
        except revisions.Rejection as rejection:
            return Reply(_error(request_id, rejection), 400)
        if outbox and (token := progress.token_in(message)) is not None:
            context.listeners += (progress.Notifier(token, outbox.put),)
        return await self._run(message, context, version, outbox)

    def _check_headers(
        self, message: dict[str, Any], context: Context, headers: Mapping[str, str]
    ) -> None:
        name = message["params"].get("name")
        if message["method"] == calls.METHOD and isinstance(name, str):
            tool = self._tools.find(name, context)
            if tool and tool.mirrors_headers:
                arguments = message["params"].get("arguments")
                revisions.check_mirrored_arguments(tool.input_schema, arguments, headers)

    async def _run(
        self, message: dict[str, Any], context: Context, version: str, outbox: Outbox | None
    ) -> Reply:
        request_id, method, params = message["id"], message["method"], message.get("params")
        modern = revisions.is_modern(version)
        try:
            if method == calls.METHOD:
                called = Raw(await self._calls.run(params, context, version))
                return Reply(jsonrpc.result(request_id, called))
            # Only a handshake writes to its connection, so the other requests can share theirs.
            connection = _connect(version) if method == "initialize" else self._connections[version]
            runner = ServerRunner(self._server, connection, context)
            result = await runner.on_request(_OneWay(request_id, outbox), method, params)
            if method == "tools/list":
                result["tools"] = await self._tools.listing(context, version)
            elif method in METHODS:
                result["instructions"] = await instructions(self._dispatcher, self._tools, context)
            if method == "initialize" and self.announces:
                result["capabilities"]["tools"]["listChanged"] = True
            return Reply(jsonrpc.result(request_id, result))
        except MCPError as error:
            # To an older client, 404 means that its session has ended.
            return Reply(
                _error(request_id, error), _STATUSES.get(error.code, 200) if modern else 200
            )
        except ValidationError as error:
            faults = error.errors(include_url=False, include_context=False, include_input=False)
            issues = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in faults]
            bad_envelope = modern and any("_meta" in path for path, _ in issues)
            body = jsonrpc.error(request_id, InvalidInput.of(issues))
            return Reply(body, 400 if bad_envelope else 200)
        except (Unauthorized, Forbidden) as denial:
            return Reply(jsonrpc.error(request_id, denial), denial.http_status)
        except Failure as failure:
            code = types.INVALID_PARAMS if failure.http_status in (404, 409, 413) else None
            return Reply(jsonrpc.error(request_id, failure, code))
        except Exception:
            logger.exception("%s failed.", method, extra={"request_id": context.request_id})
            return Reply(jsonrpc.error(request_id, InternalError(request_id=context.request_id)))


@dataclass
class _OneWay:
    """The SDK's `DispatchContext`, for a request that can be told things and never asked."""

    request_id: types.RequestId
    outbox: Outbox | None
    transport = TransportContext(kind="fanlight", can_send_request=False)
    can_send_request = False
    message_metadata = None

    @cached_property
    def cancel_requested(self) -> anyio.Event:
        return anyio.Event()

    async def send_raw_request(self, method: str, params: Any, opts: Any = None) -> NoReturn:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Any, opts: Any = None) -> None:
        if self.outbox is None:
            raise MCPError(types.INVALID_REQUEST, "This needs `Accept: text/event-stream`.")
        self.outbox.put(jsonrpc.notification(method, params))
        await self.outbox.flush()

    async def progress(self, progress: float, total: Any = None, message: Any = None) -> None: ...


def _connect(version: str) -> Connection:
    return Connection.from_envelope(version, None, None)


def _needs_no_answer(message: Any) -> bool:
    """Return whether a message is a notification or a response, neither of which is answered."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return False
    if isinstance(method := message.get("method"), str):
        # Some clients write a notification's missing id as null.
        is_notice = method.startswith("notifications/") and message.get("id") is None
        return is_notice or "id" not in message
    return "method" not in message and ("result" in message or "error" in message)


def _decode_arguments(message: dict[str, Any]) -> None:
    """Decode arguments that came as JSON text, as some clients pass on what a model wrote."""
    params = message.get("params") or {}
    if isinstance(text := params.get("arguments"), str):
        params["arguments"] = from_text(text or "{}", {})


def _invalid(request_id: jsonrpc.RequestId, reason: str) -> Reply:
    failure = InvalidInput.of([("", reason)])
    return Reply(jsonrpc.error(request_id, failure, jsonrpc.INVALID_REQUEST), 400)


def _error(request_id: jsonrpc.RequestId, error: MCPError) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.error.model_dump(exclude_none=True)}
