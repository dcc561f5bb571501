"""Keep a program that has stopped to ask, until its caller's answer arrives on any replica."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from ..definition.failure import Failure
from ..definition.standard_failures import ApprovalDenied, ApprovalPending, ApprovalRequired, Busy
from ..schemas import decode_json, encode_json
from .callers import Caller
from .context import Context
from .events import CallState, Resumed
from .ports import Share, Store
from .questions import NO, WAITING_CALLS, Answer, Questions, approval_required, request_key
from .queue import ApprovalQueue
from .shown import Shown
from .tokens import Tokens, nonce_of

RAN_NOTHING = (
    "This request ran nothing. If the pause was answered before, the program went on then, "
    "and its later calls may have taken effect."
)
_LOST = (
    "This program was paused earlier, and cannot go on: the pause has expired, or the gateway or "
    "its store was interrupted. Its calls before the pause have taken effect. If the pause was "
    "answered, later ones may have too. Sending it again starts it from its beginning."
)

_STATE, _ASKED, _CALL = "pause:v1:state", "pause:v1:asked", "pause:v1:call"
# While a resumed program runs, its state is replaced with a short-lived value that keeps changing.
_PULSE_SECONDS, _LEASE_SECONDS, _POLL_SECONDS = 1, 5, 0.25
# For this long after a pause expires, its request is told so, and does not start again in silence.
_REMEMBERED_SECONDS = 3600
_PAUSES = (ApprovalRequired, ApprovalPending)


class _Asked(NamedTuple):
    prompt: str
    token: str
    url: str | None
    approval_id: str | None = None
    """Set if someone else must answer. The token is then never shown, and only picks one repeat."""


class Pauses:
    """Keeps each paused program's state by its token, and its question by its request.

    So a caller who repeats the request before there is an answer gets the question again, where
    a new run would repeat the program's writes.
    """

    def __init__(
        self, store: Store, tokens: Tokens, questions: Questions, queue: ApprovalQueue
    ) -> None:
        self._store, self._tokens, self._questions, self._queue = store, tokens, questions, queue

    async def pause(
        self, call: CallState, state: bytes, shown: Shown, context: Context
    ) -> ApprovalRequired:
        """Keep `state` for this call's next turn. It raises `Busy` or `TooLarge` if it cannot."""
        asked = _Asked(shown.prompt, *await self._questions.ask(_subject(call), shown, context))
        await self._keep_pause(call, state, shown, asked)
        return approval_required(
            shown.prompt, asked.token, asked.url, shown.capability, shown.input
        )

    async def wait(
        self, call: CallState, state: bytes, shown: Shown, pending: ApprovalPending
    ) -> ApprovalPending:
        """Keep `state` until someone else has answered a request in the queue."""
        token = await self._tokens.issue(_subject(call), call.caller, seconds=self._queue.seconds)
        asked = _Asked(pending.prompt, token, None, pending.approval_id)
        await self._keep_pause(call, state, shown, asked)
        return _as_program_made_it(pending, shown.capability, shown.input)

    async def resume(self, call: CallState, context: Context) -> Resumed | None:
        """Take the pause that this request answers, or return None if it is a new request."""
        if (sent := context.approval_token) is None:
            return await self._without_token(call, context)
        answer = Answer(sent.removeprefix(NO), not sent.startswith(NO))
        try:
            await self._tokens.redeem(answer.token, _subject(call), RAN_NOTHING)
        except ApprovalDenied:
            # A late no, or a queued request's id, is a repeat that cannot start the program anew.
            if await self._names_pause(sent, call) and (
                resumed := await self._without_token(call, context)
            ):
                return resumed
            raise
        return await self._answered(call, answer, by_page=False)

    async def holds(self, token: str) -> bool:
        return await self._store.get(_state_key(token.removeprefix(NO))) is not None

    @asynccontextmanager
    async def resuming(self, call: CallState) -> AsyncIterator[None]:
        """Wrap a resumed program's run, and put its pause back if `Busy` kept it from starting."""
        if (resumed := call.resumed) is None:
            yield
            return
        pulsing = asyncio.create_task(self._keep_pulsing(resumed.token, call.caller))
        ending: BaseException | None = None
        try:
            yield
        except BaseException as error:
            ending = error
            raise
        finally:
            pulsing.cancel()
            with suppress(Busy):
                if isinstance(ending, Busy):
                    await self._put_back(call, resumed)
                elif isinstance(ending, _PAUSES) or not isinstance(ending, Failure | None):
                    # It paused again, or was cut short. Either way a repeat must not start it anew.
                    await self._drop_state(resumed.token)
                else:
                    await self.forget(call.name, call.arguments, call.caller, resumed.token)

    async def forget(self, name: str, arguments: object, caller: Caller, token: str) -> None:
        await self._store.pop(_asked_key(_subject_of(name, arguments, caller), caller))
        await self._drop_state(token)

    async def _without_token(self, call: CallState, context: Context) -> Resumed | None:
        if answer := await self._questions.take(_subject(call), call.caller):
            return await self._answered(call, answer, by_page=True)
        return await self._on_repeat(_asked_key(_subject(call), call.caller), context)

    async def _answered(self, call: CallState, answer: Answer, *, by_page: bool) -> Resumed:
        if not (state := await self._store.get(_state_key(answer.token))):
            raise await self._lost(_asked_key(_subject(call), call.caller))
        await self._pulse(answer.token, call.caller)
        return Resumed(*answer, by_page, state)

    async def _names_pause(self, sent: str, call: CallState) -> bool:
        stored = await self._store.get(_asked_key(_subject(call), call.caller))
        asked = _Asked(*decode_json(stored)) if stored else None
        return asked is not None and sent in (NO + asked.token, asked.approval_id)

    async def _keep_pause(self, call: CallState, state: bytes, shown: Shown, asked: _Asked) -> None:
        seconds, caller = self._tokens.seconds_for(asked.token), call.caller
        waiting = encode_json([shown.capability, shown.input])
        await self._keep(_call_key(asked.token), waiting, seconds, caller)
        await self._keep(_state_key(asked.token), state, seconds, caller)
        # Whoever waits a day for an answer may take as long to come back for it.
        remembered = seconds + max(seconds, _REMEMBERED_SECONDS)
        await self._keep(_asked_key(_subject(call), caller), encode_json(asked), remembered, caller)

    async def _drop_state(self, token: str) -> None:
        await self._store.pop(_state_key(token))
        await self._store.pop(_call_key(token))

    async def _put_back(self, call: CallState, resumed: Resumed) -> None:
        token, is_yes, by_page, state = resumed
        await self._keep(_state_key(token), state, self._tokens.seconds_for(token), call.caller)
        if is_yes or not by_page:
            await self._tokens.reinstate(token, call.caller)
        if by_page:
            request = request_key(_subject(call), call.caller)
            await self._questions.leave(request, Answer(token, is_yes), call.caller)

    async def _on_repeat(self, key: str, context: Context) -> Resumed | None:
        """Resume a program whose approver has answered, and refuse a repeat of any other."""
        if (stored := await self._store.get(key)) is None:
            return None
        prompt, token, url, approval_id = _Asked(*decode_json(stored))
        state = await self._store.get(_state_key(token))
        name, whole_input = decode_json(await self._store.get(_call_key(token)) or b"[null, null]")
        if state and approval_id:
            if pending := await self._queue.pending(approval_id, context):
                raise _as_program_made_it(pending, name, whole_input)
            if await self._tokens.revoke(token):
                await self._pulse(token, context.caller)
                return Resumed(token, is_yes=True, by_page=False, state=state)
        elif state and await self._tokens.is_unused(token):
            if url and self._questions.serve_pages:  # That server's port changes with each start.
                url = await self._questions.address(url.rpartition("/")[2], context)
            raise approval_required(prompt, token, url, name, whole_input)
        # The question changes, or goes, if the program pauses again or ends during the wait.
        if await self._is_running(token, state) or await self._store.get(key) != stored:
            message = "This program has been answered, and is running in another request."
            raise Busy(f"{message} Once it ends, this request starts it anew.", retry_after=5)
        raise await self._lost(key)

    async def _is_running(self, token: str, state: bytes | None) -> bool:
        """Wait for a program's next pulse, or else until its last one has expired."""
        if state is None:
            return False
        for _ in range(int(_LEASE_SECONDS / _POLL_SECONDS)):
            await asyncio.sleep(_POLL_SECONDS)
            latest = await self._store.get(_state_key(token))
            if latest != state:
                return latest is not None
        return False

    async def _lost(self, key: str) -> ApprovalDenied:
        await self._store.pop(key)
        return ApprovalDenied(_LOST)

    async def _keep_pulsing(self, token: str, caller: Caller) -> None:
        while True:
            await asyncio.sleep(_PULSE_SECONDS)
            await self._pulse(token, caller)

    async def _pulse(self, token: str, caller: Caller) -> None:
        with suppress(Busy):  # The token is spent, so the program must go on regardless.
            await self._keep(_state_key(token), secrets.token_bytes(8), _LEASE_SECONDS, caller)

    async def _keep(self, key: str, value: bytes, seconds: float, caller: Caller) -> None:
        await self._store.set(key, value, seconds, Share(WAITING_CALLS, caller))


def _as_program_made_it(pending: ApprovalPending, name: str, data: object) -> ApprovalPending:
    # A hook has heard of the request from the inner call already.
    return ApprovalPending(
        pending.message,
        approval_id=pending.approval_id,
        prompt=pending.prompt,
        approval_url=pending.approval_url,
        capability=name,
        input=data,
    )


def _subject(call: CallState) -> object:
    return _subject_of(call.name, call.arguments, call.caller)


def _subject_of(name: str, arguments: object, caller: Caller) -> object:
    """Return what a pause's token is tied to: the call, and even an anonymous caller."""
    return [name, arguments, caller.id, caller.authenticated]


def _asked_key(subject: object, caller: Caller) -> str:
    return f"{_ASKED}:{request_key(subject, caller)}"


def _state_key(token: str) -> str:
    return f"{_STATE}:{nonce_of(token)}"


def _call_key(token: str) -> str:
    return f"{_CALL}:{nonce_of(token)}"
