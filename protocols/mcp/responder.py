"""One JSON-RPC message or batch in, its reply out: the part that both transports share."""

import asyncio
import logging
from collections.abc import Mapping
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
from fanlight.capabilities.calls.mailbox import Mailbox
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.tasks.service import Tasks

from .. import jsonrpc
from ..arguments import from_text
from ..outbox import Outbox
from . import calls, progress, revisions
from .instructions import METHODS, instructions
from .lean import LeanTools
from .peers import McpPeer, send_logs
from .providers import RelaySlot
from .server import McpServer
from .sessions import Session, is_id, new_id
from .tools import Tools
from .versions import MCP_VERSIONS

logger = logging.getLogger("fanlight.mcp")


class Reply(NamedTuple):
    """The answer to a message or a batch."""

    body: Any
    """JSON data. None when the message needs no answer."""
    status: int = 200
    """For HTTP."""
    session_id: str = ""
    """A handshake gives one."""


_ACCEPTED = Reply(None, 202)
_LISTS = {"tools", "resources", "prompts"}
_STATUSES = {types.METHOD_NOT_FOUND: 404, types.MISSING_REQUIRED_CLIENT_CAPABILITY: 400}


@dataclass(slots=True)
class Channel:
    """What a transport knows of a message, and how the client can be told things meanwhile."""

    version: str | None
    """From a header or a handshake, if any."""
    headers: Mapping[str, str] | None = None
    outbox: Outbox | None = None
    session_id: str = ""
    is_local: bool = False


class Responder:
    """Answers MCP messages, for either transport."""

    def __init__(self, dispatcher: Dispatcher, *, lean: bool = False) -> None:
        self._dispatcher = dispatcher
        self._tools = (LeanTools if lean else Tools)(dispatcher)
        self._slot: RelaySlot = dispatcher.services.get(RelaySlot) or RelaySlot()
        self._store, self._mailbox = (
            dispatcher.services[Tasks].store.shared,
            dispatcher.services[Mailbox],
        )
        self._connections = {version: _connect(version) for version in MCP_VERSIONS}
        self._server = McpServer(dispatcher, self._tools, self._slot.relay)
        self._calls = calls.Calls(self._server.sdk, self._tools)

    @property
    def server(self) -> McpServer:
        if self._server.relay is not self._slot.relay:
            self._server = McpServer(self._dispatcher, self._tools, self._slot.relay)
        return self._server

    async def answer(self, payload: Any, context: Context, channel: Channel) -> Reply:
        """Answer a message or a batch."""
        if not isinstance(payload, list):
            return await self._answer_one(payload, context, channel)
        if (channel.version or revisions.DEFAULT_VERSION) not in revisions.BATCH_VERSIONS:
            return _invalid(None, "This revision has no batches. Send one message at a time")
        if not payload:
            return _invalid(None, "The batch is empty")
        async with asyncio.TaskGroup() as group:
            # A context each, because each member may bring its own approval token.
            members = [
                group.create_task(self._answer_one(message, replace(context), channel))
                for message in payload
            ]
        bodies = [body for member in members if (body := member.result().body)]
        return Reply(bodies) if bodies else _ACCEPTED

    async def announce(self, context: Context, channel: Channel) -> None:
        """Tell a client that began with a handshake of each change, until the gateway stops."""
        session = self._session(context, channel)
        assert session, "its transport has checked"
        assert channel.outbox
        context.peer = self._peer(channel, session, None)
        await self.server.subscriptions.announce(session, context, channel.outbox)

    def _session(self, context: Context, channel: Channel) -> Session | None:
        id = channel.session_id
        return Session(id, context.caller, self._store, self._mailbox) if id and is_id(id) else None

    def _peer(self, channel: Channel, session: Session | None, meta: Json | None) -> McpPeer:
        """Return a request's client. A newer one describes itself in each request's `meta`."""
        peer = McpPeer(is_local=channel.is_local, outbox=channel.outbox)
        if meta is not None:
            peer.declare(meta.get(types.CLIENT_CAPABILITIES_META_KEY), is_reachable=True)
        elif session:
            peer.session, peer.dispatcher = session, self._dispatcher
            peer.declare(session.capabilities, is_reachable=channel.outbox is not None)
        return peer

    async def _answer_one(self, message: Any, context: Context, channel: Channel) -> Reply:
        request_id, headers = jsonrpc.id_of(message), channel.headers
        version = channel.version or revisions.DEFAULT_VERSION
        try:
            if _needs_no_answer(message):
                revisions.check_version(version)
                if session := self._session(context, channel):
                    await session.hear(message)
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
        meta = revisions.meta_of(message) if revisions.is_modern(version) else None
        session = self._session(context, channel)
        context.peer = peer = self._peer(channel, session, meta)
        context.listeners += (peer.calls,)
        if meta:
            send_logs(meta.get(types.LOG_LEVEL_META_KEY), context)
        if (outbox := channel.outbox) and (token := progress.token_in(message)) is not None:
            context.listeners += (progress.Notifier(token, outbox.put),)
        if session is None:
            return await self._run(message, context, version, outbox)
        if meta is None and message["method"] in ("resources/read", "prompts/get"):
            send_logs(await session.log_level(), context)
        running = self._run(message, context, version, outbox)
        return await session.unless_cancelled(request_id, running, peer.calls) or _ACCEPTED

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
            runner = ServerRunner(self.server.sdk, connection, context)
            result = await runner.on_request(_OneWay(request_id, outbox), method, params)
            if method == "tools/list":
                result["tools"] = await self._tools.listing(context, version)
            elif method in METHODS:
                result["instructions"] = await instructions(
                    self._dispatcher, self._tools, self._slot.relay, context
                )
            if method == "initialize":
                for name in result["capabilities"].keys() & _LISTS if self.server.announces else ():
                    result["capabilities"][name]["listChanged"] = True
                return Reply(
                    jsonrpc.result(request_id, result),
                    200,
                    new_id(message["params"]["capabilities"], result["protocolVersion"]),
                )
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
