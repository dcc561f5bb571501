"""Put a call's questions to an MCP client, in the way that its revision has for that."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import types
from mcp.shared.exceptions import MCPError

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequired,
    Busy,
    CannotAsk,
    Context,
    InputRequired,
    InvalidInput,
    NoSuchQuestion,
    TimedOut,
)
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.calls.questions import NO
from fanlight.capabilities.calls.streams import Streams
from fanlight.capabilities.calls.suspensions import is_input_token, present
from fanlight.capabilities.calls.tokens import BadSignature

from . import approvals
from .peers import peer_of
from .requests import AnyRequest, Result
from .revisions import is_modern

_APPROVAL = "approval"
_DRAIN_SECONDS = 0.25


async def asking(request: AnyRequest, run: Callable[[], Awaitable[Result]]) -> Result:
    """Return what `run` gives. A newer client gets a question as the result, and comes again."""
    context, params = request.lifespan_context, request.params or {}
    is_new = is_modern(request.protocol_version)
    state, responses = params.get("requestState"), params.get("inputResponses")
    _take_token(params.get("_meta") or {}, context)
    while True:
        if state or responses:
            _take_answer(state, dict(responses or {}), context)
        try:
            return await run()
        except ApprovalRequired as required:
            asked = approvals.elicit(required.to_json(), params.get("arguments") or {})
            if context.peer.lacks(asked):
                raise
            state, requests, unapproved = required.approval_token, {_APPROVAL: asked}, required
        except InputRequired as required:
            state, requests, unapproved = required.input_token, required.requests, None
        except CannotAsk as lack:
            if not (is_new and lack.required):
                raise
            needed = {"requiredCapabilities": lack.required}
            raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, lack.message, needed) from None
        except (ApprovalDenied, NoSuchQuestion) as refusal:
            is_forged = isinstance(refusal.__cause__, BadSignature)
            if is_new and state and (is_forged or isinstance(refusal, NoSuchQuestion)):
                # No model could correct a state that is not the gateway's.
                raise MCPError(types.INVALID_PARAMS, refusal.message, refusal.to_json()) from None
            raise
        if is_new:
            return {
                "resultType": "input_required",
                "inputRequests": requests,
                "requestState": state,
            }
        responses = await _ask_in_session(requests, state, context)
        if unapproved and "error" in responses[_APPROVAL]:
            raise unapproved  # Nobody declined it: the client could not show the question.


def _take_token(meta: Mapping[str, Any], context: Context) -> None:
    token = meta.get(approvals.TOKEN_KEY, context.approval_token)
    if not isinstance(token, str | None):
        path = f"_meta.{approvals.TOKEN_KEY}"
        raise InvalidInput.of([(path, "The approval token must be a string")])
    context.approval_token = token


def _take_answer(state: str | None, responses: Json, context: Context) -> None:
    if is_input_token(state):
        present(state, context)
    elif state and (verdict := responses.pop(_APPROVAL, None)):
        present(("" if verdict.get("action") == "accept" else NO) + state, context)
    context.input_responses = responses


async def _ask_in_session(requests: Mapping[str, Json], token: str, context: Context) -> Json:
    peer = peer_of(context)
    assert peer.session, "a client without one has declared nothing"
    assert peer.outbox
    assert peer.dispatcher
    suspensions, streams = peer.dispatcher.suspensions, peer.dispatcher.services[Streams]
    asked = asyncio.gather(*(peer.session.ask(_with_id(r), peer.outbox) for r in requests.values()))
    peer.calls.must_finish = False  # A handler may be cancelled where it asks.
    try:
        async with asyncio.timeout(suspensions.seconds):
            while not (await asyncio.wait([asked], timeout=_DRAIN_SECONDS))[0]:
                if not await streams.go_on(0):
                    raise Busy("The gateway stopped before the answer came.", retry_after=1)
        return dict(zip(requests, asked.result(), strict=True))
    except TimeoutError:
        message = f"Nobody answered the call's question in {suspensions.seconds:g} s."
        raise TimedOut(message) from None
    finally:
        if asked.cancel():
            suspensions.abandon(token)
            await asyncio.gather(asked, return_exceptions=True)


def _with_id(request: Json) -> Json:
    """Give a request to open a page the id that it needs before 2026-07-28."""
    if (params := request.get("params") or {}).get("mode") != "url":
        return request
    return request | {"params": {"elicitationId": secrets.token_hex(16)} | params}
