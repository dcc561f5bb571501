"""Hold a call that has asked its caller something, until the answer reaches any replica.

The call stays in the process that began it, so none of its work is done twice. The request that
brings the answer sends it there, and gets back the call's outcome or its next question.
"""

import asyncio
import secrets
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from ..definition.content import from_transfer, to_transfer
from ..definition.contracts import AnyContract
from ..definition.failure import Failure
from ..definition.standard_failures import (
    Busy,
    InputRequired,
    NoSuchQuestion,
    TimedOut,
    TooLarge,
    failure_from_json,
)
from ..schemas import decode_json, encode_json
from .callers import Caller
from .context import Context
from .dialogues import Dialogue
from .events import CallState
from .mailbox import Mailbox
from .peers import Json
from .ports import Share, Store
from .questions import NO, request_key

_TOKEN_PREFIX = "input."
_LEAST_BYTES = 8 * 1024
_DELIVERY_SECONDS = 5
_TRIES, _RETRY_SECONDS = 20, 0.5
_UNCERTAIN = "The call may or may not have taken effect."
_WITHDRAWN = b"null"


class _Held(NamedTuple):
    token: str
    call: CallState
    answer: "asyncio.Future[bytes]"
    holder: "asyncio.Task[None]"

    def abandon(self) -> None:
        if not self.answer.done():
            self.answer.set_result(_WITHDRAWN)


class Suspensions:
    """Runs the calls that may ask. A question stays open for `seconds`."""

    def __init__(self, store: Store, mailbox: Mailbox, seconds: float) -> None:
        self._store, self._mailbox, self.seconds = store, mailbox, seconds
        self._held: dict[str, _Held] = {}

    async def run(self, work: Coroutine[Any, Any, Any], call: CallState, context: Context) -> Any:
        """Return the call's output, or raise `InputRequired` and go on holding it."""
        call.dialogue = Dialogue(work, context.input_responses or {})
        return await self._outcome(call, call.dialogue)

    async def resume(
        self, contract: AnyContract, call: CallState, context: Context, seconds: float
    ) -> Any:
        """Give a held call its answer. Outside MCP, that is this request's input."""
        token, context.input_token = context.input_token or "", None
        key = _key(token, call.name, call.caller)
        if await self._store.pop(key) is None:
            raise NoSuchQuestion
        form = {"action": "accept", "content": call.arguments}
        answer = [context.input_responses, {"action": "decline"} if token.startswith(NO) else form]
        if here := self._held.get(key):
            here.call.listeners = call.listeners  # For its progress.
        taken, ended = self._mailbox.expect(f"{key}:taken"), self._mailbox.expect(f"{key}:outcome")
        try:
            await self._mailbox.send(f"{key}:answer", encode_json(answer), call.caller)
            await asyncio.wait_for(taken, _DELIVERY_SECONDS)
            return _replayed(await asyncio.wait_for(ended, seconds + _DELIVERY_SECONDS), contract)
        except TimeoutError:
            message = "The replica that held this call has gone silent."
            raise TimedOut(f"{message} {_UNCERTAIN}") from None
        except asyncio.CancelledError:
            if here:
                here.holder.cancel()
            raise
        finally:
            taken.cancel()
            ended.cancel()

    async def withdraw(self, token: str, name: str, caller: Caller) -> None:
        """End a call whose question will get no answer."""
        with suppress(Busy):  # It then ends when its question expires.
            if await self._store.pop(key := _key(token, name, caller)):
                await self._mailbox.send(f"{key}:answer", _WITHDRAWN, caller)

    def abandon(self, token: str) -> None:
        """Do that for a call that this process holds, without waiting."""
        for held in self._held.values():
            if held.token == token:
                held.abandon()

    async def drain(self, seconds: float) -> None:
        """End the calls that wait for an answer, and give those that have one time to finish."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._held:
                    for held in self._held.values():
                        held.abandon()
                    await asyncio.wait([held.holder for held in self._held.values()])
        holders = [held.holder for held in self._held.values()]
        for holder in holders:
            holder.cancel()
        await asyncio.gather(*holders, return_exceptions=True)

    async def _outcome(self, call: CallState, dialogue: Dialogue) -> Any:
        if not (requests := await dialogue.next_questions()):
            return dialogue.task.result()
        token = _TOKEN_PREFIX + secrets.token_urlsafe(24)
        key = _key(token, call.name, call.caller)
        # The record is as large as the input, so that the store's shares bound what is held.
        record = bytes(max(len(encode_json(call.arguments)), _LEAST_BYTES))
        try:
            await self._store.set(key, record, self.seconds, Share("open questions", call.caller))
        except BaseException:
            await dialogue.stop()
            raise
        answer = self._mailbox.expect(f"{key}:answer")
        holder = asyncio.create_task(self._hold(key, call, dialogue, next(iter(requests)), answer))
        self._held[key] = _Held(token, call, answer, holder)
        holder.add_done_callback(lambda _: self._held.pop(key))
        raise InputRequired.of(token, requests)

    async def _hold(
        self,
        key: str,
        call: CallState,
        dialogue: Dialogue,
        first: str,
        answer: "asyncio.Future[bytes]",
    ) -> None:
        message = _WITHDRAWN
        with suppress(TimeoutError, Busy, asyncio.CancelledError):
            received = await asyncio.wait_for(answer, self.seconds + _DELIVERY_SECONDS)
            if received != _WITHDRAWN:
                await self._mailbox.send(f"{key}:taken", b"1", call.caller)
            message = received
        if message == _WITHDRAWN:
            with suppress(Busy):
                await self._store.pop(key)
            return await dialogue.stop()
        responses, form = decode_json(message)
        dialogue.answer({first: form} if responses is None else responses)
        try:
            outcome = {"output": to_transfer(await self._outcome(call, dialogue))}
        except Failure as failure:
            outcome = _failed(failure)
        except asyncio.CancelledError:
            outcome = _failed(TimedOut(f"The call was stopped before its end. {_UNCERTAIN}"))
        try:
            await self._send_outcome(key, outcome, call.caller)
        except TooLarge:
            lost = TooLarge("The call has ended, and its outcome is too large to pass on.")
            await self._send_outcome(key, _failed(lost), call.caller)

    async def _send_outcome(self, key: str, outcome: Json, caller: Caller) -> None:
        """Keep trying through a short outage of the store, since the work has been done."""
        for _ in range(_TRIES):
            with suppress(Busy):
                await self._mailbox.send(f"{key}:outcome", encode_json(outcome), caller)
                return
            await asyncio.sleep(_RETRY_SECONDS)


def is_input_token(token: str | None) -> bool:
    """Tell the token of a question from that of an approval."""
    return token is not None and token.removeprefix(NO).startswith(_TOKEN_PREFIX)


def present(token: str | None, context: Context) -> None:
    """Make a request the answer to whichever kind of question gave out this token."""
    pair = (None, token) if is_input_token(token) else (token, None)
    context.approval_token, context.input_token = pair


def _key(token: str, name: str, caller: Caller) -> str:
    # An anonymous caller's address may change between the two requests; a key does not.
    holder = caller if caller.authenticated else Caller("")
    return "question:v1:" + request_key([token.removeprefix(NO), name], holder)


def _failed(failure: Failure) -> Json:
    return {"failure": failure.to_json(), "status": failure.http_status}


def _replayed(message: bytes, contract: AnyContract) -> Any:
    outcome = decode_json(message)
    if "output" in outcome:
        return from_transfer(outcome["output"])
    failure = failure_from_json(outcome["failure"], contract.raises)
    vars(failure)["http_status"] = outcome["status"]  # A hook's failure has no class here.
    raise failure
