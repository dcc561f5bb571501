"""The calls that wait for a yes from someone other than their caller. This is a stored format."""

import secrets
import time
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

import msgspec

from ..definition.contracts import AnyContract
from ..definition.failure import Failure
from ..definition.standard_failures import ApprovalDenied, ApprovalPending, Busy, Unauthorized
from ..schemas import decode_json, encode_json
from .callers import Caller
from .context import Context
from .events import CallState
from .ports import LastingStore, Share, Store
from .questions import request_key
from .shown import Shown

QUEUE_PATH = "/-/approvals"
MOST_FOR_A_CALLER = 50

_REQUEST, _ID_OF, _LISTED = "queued-call:v1:", "queued-id:v1:", "queued-listed:v1:"
_DECISION, _TICKET = "queued-decision:v1:", "queued-ticket:v1:"
_REQUESTS = "requests for approval"
# A store lists keys only by their share, so every waiting request also has a key in this one.
_INDEX = Share("queued approvals", Caller("queue", authenticated=True))
_SPENT = (
    "This call was approved, and did not run here: an identical call has just used the approval, "
    "or the gateway's store was restarted and cannot tell. Call again to ask anew."
)


class NoSuchApproval(Failure, status=404):
    """No call with that id waits for you. It may have been answered, or have expired."""


class Request(msgspec.Struct):
    """A call as it was when it was asked, which is what runs after a yes."""

    id: str
    capability: str
    input_json: str
    """As text, so that no number is rounded."""
    prompt: str
    in_program: bool
    caller: str
    email: str | None
    approvers: tuple[str, ...]
    asked: float
    expires: float

    @property
    def input(self) -> Any:
        return decode_json(self.input_json)

    def is_own(self, caller: Caller) -> bool:
        """Return whether this is the person who asked, perhaps under another id."""
        is_same_email = self.email and self.email.lower() == (caller.email or "").lower()
        return caller.id == self.caller or bool(is_same_email)


class _Decision(msgspec.Struct):
    approver: str
    ticket: str | None
    """For a yes, the key of a value that only one call can take."""


class ApprovalQueue:
    """Keeps each request until it is answered, and the answer until the call is repeated."""

    def __init__(self, store: LastingStore, single_use: Store, seconds: float) -> None:
        self._store, self._tickets, self.seconds = store, single_use, seconds

    async def admit(
        self, contract: AnyContract, call: CallState, sent: object, shown: Shown, context: Context
    ) -> Request:
        """Return the approved request, once. Until there is one, raise `ApprovalPending`."""
        caller = call.caller
        if not caller.authenticated:
            # Or whoever may approve could ask without a key, and then say yes with it.
            raise Unauthorized(f"{call.name} needs an approver, so its caller must be known.")
        place = _place(contract, sent, caller)
        known = await self._store.get(place)
        call.approval = "asked"
        if not (request := known and await self._request(known.decode())):
            if known:
                await self._store.pop(place)
            raise await self._ask(place, contract, shown, context)
        if (decision := await self._decision(request.id)) is None:
            await self._list(request)
            raise _pending(request, context)
        is_admitted = decision.ticket and await self._tickets.pop(decision.ticket)
        if await self._store.pop(_REQUEST + request.id):
            await self._store.pop(place)
        call.approval, call.approver = "approved" if is_admitted else "denied", decision.approver
        if not is_admitted:
            refusal = f"{decision.approver} declined this call. Do not repeat it unless asked."
            raise ApprovalDenied(_SPENT if decision.ticket else refusal)
        call.restore_approval = partial(self._restore, place, request, decision, caller)
        return request

    async def has(self, contract: AnyContract, call: CallState) -> bool:
        """Return whether a call repeats one that has been asked."""
        known = await self._store.get(_place(contract, call.arguments, call.caller))
        return bool(known and await self._request(known.decode()))

    async def pending(self, id: str, context: Context) -> ApprovalPending | None:
        """Return what a caller is told of a request, for as long as it has no answer."""
        request = await self._unanswered(id)
        return _pending(request, context) if request else None

    async def waiting_for(self, approver: Caller) -> AsyncGenerator[Request]:
        """Yield the requests that this caller may answer, the oldest first."""
        for key in reversed(await self._store.keys(_INDEX.kind, _INDEX.caller)):
            request = await self._unanswered(key.removeprefix(_LISTED))
            if request and approver.holds(request.approvers) and not request.is_own(approver):
                yield request

    async def answer(self, id: str, approver: Caller, *, allow: bool) -> Request:
        """Decide a request. The first answer stands, and its caller can only say no."""
        request = await self._unanswered(id)
        if not (request and approver.holds(request.approvers)):
            raise NoSuchApproval
        if allow and request.is_own(approver):
            raise ApprovalDenied("Nobody approves their own call. Ask another approver.")
        ticket = _TICKET + secrets.token_hex(16) if allow else None
        if ticket:
            await self._issue(ticket, request)
        decision = msgspec.json.encode(_Decision(approver.id, ticket))
        if await self._store.setdefault(_DECISION + id, decision, self.seconds) != decision:
            raise NoSuchApproval
        await self._store.pop(_LISTED + id)
        return request

    async def withdraw(self, id: str) -> None:
        await self._store.pop(_LISTED + id)
        await self._store.pop(_REQUEST + id)

    async def _ask(
        self, place: str, contract: AnyContract, shown: Shown, context: Context
    ) -> ApprovalPending:
        caller, now = context.caller, time.time()
        if await self._count_of(caller) >= MOST_FOR_A_CALLER:
            message = f"{MOST_FOR_A_CALLER} of your calls wait for approval, or to be repeated."
            raise Busy(f"{message} Finish some first.", retry_after=60)
        request = Request(
            secrets.token_hex(16),
            shown.capability,
            encode_json(shown.input).decode(),
            shown.prompt,
            shown.in_program,
            caller.id,
            caller.email,
            contract.approvers,
            asked=now,
            expires=now + self.seconds,
        )
        first = await self._keep(place, request, caller)
        if first != request.id:  # An identical call was quicker.
            await self.withdraw(request.id)
            return _pending(msgspec.structs.replace(request, id=first), context)
        await self._list(request)
        return _pending(request, context, is_new=True)

    async def _keep(self, place: str, request: Request, caller: Caller) -> str:
        """Store a request, and return the id of the first for the same call."""
        stored, share = msgspec.json.encode(request), Share(_REQUESTS, caller)
        await self._keep_until(request.expires, _REQUEST + request.id, stored, share)
        return (await self._store.setdefault(place, request.id.encode(), self.seconds)).decode()

    async def _list(self, request: Request) -> None:
        try:
            await self._keep_until(request.expires, _LISTED + request.id, b"1", _INDEX)
        except Busy:
            raise Busy("The approvers' queue is full, or out of reach.", retry_after=60) from None

    async def _issue(self, ticket: str, request: Request) -> None:
        share = Share("unused approvals", Caller(request.caller, authenticated=True))
        await self._tickets.set(ticket, b"1", self.seconds, share)

    async def _restore(self, place: str, request: Request, yes: _Decision, caller: Caller) -> None:
        assert yes.ticket
        await self._issue(yes.ticket, request)
        await self._keep(place, request, caller)

    async def _count_of(self, caller: Caller) -> int:
        keys = await self._store.keys(_REQUESTS, caller)
        if len(keys) < MOST_FOR_A_CALLER:
            return len(keys)
        return sum([await self._store.get(key) is not None for key in keys])

    async def _keep_until(self, expires: float, key: str, value: bytes, share: Share) -> None:
        await self._store.set(key, value, max(expires - time.time(), 1), share)

    async def _unanswered(self, id: str) -> Request | None:
        request = await self._request(id)
        return None if request is None or await self._decision(id) else request

    async def _request(self, id: str) -> Request | None:
        stored = await self._store.get(_REQUEST + id)
        return msgspec.json.decode(stored, type=Request) if stored else None

    async def _decision(self, id: str) -> _Decision | None:
        stored = await self._store.get(_DECISION + id)
        return msgspec.json.decode(stored, type=_Decision) if stored else None


def _place(contract: AnyContract, sent: object, caller: Caller) -> str:
    """Tie a yes to the tool itself, since a change to the upstreams may move its name."""
    tool = [contract.name, contract.old_name, contract.upstream_address]
    return _ID_OF + request_key([tool, sent, contract.approvers], caller)


def _pending(request: Request, context: Context, *, is_new: bool = False) -> ApprovalPending:
    return ApprovalPending(
        f"{request.capability} has not run: someone else who holds {', '.join(request.approvers)} "
        "must approve it. Tell the user, and repeat this request unchanged once that is done.",
        approval_id=request.id,
        prompt=request.prompt,
        capability=request.capability,
        approval_url=context.base_url + QUEUE_PATH if context.base_url else None,
        is_new=is_new,
    )
