"""Approvals: the operator's approver decides, and may ask the caller to confirm."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, cast

from ..definition.contracts import AnyContract
from ..definition.standard_failures import ApprovalDenied, ApprovalPending, ApprovalRequired
from .callers import Caller
from .context import PROGRAM, Context
from .events import CallState
from .pauses import RAN_NOTHING, Pauses
from .ports import LastingStore, Store
from .questions import NO, Questions, approval_required, declined
from .queue import ApprovalQueue
from .shown import Shown, with_defaults
from .tokens import Tokens, canonical, not_issued, tag_of


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """One exact call that is waiting to run. `input` holds its validated arguments."""

    capability: str
    input: Mapping[str, Any]
    prompt: str
    caller: Caller
    surface: str
    _confirm: Callable[[], Awaitable[bool]] = field(repr=False)


Approver: TypeAlias = Callable[[ApprovalRequest], Awaitable[bool]]


async def confirm_with_caller(request: ApprovalRequest) -> bool:
    """Approve by asking whoever made the call. That confirms intent, and proves no identity."""
    return await request._confirm()


async def deny(request: ApprovalRequest) -> bool:
    raise ApprovalDenied(
        f"{request.capability} needs approval, and this gateway has no approver. "
        "Its operator can set one with Gateway(approver=...)."
    )


class Approvals:
    """Runs the approval step. Each surface shows `ApprovalRequired` in its own way, and retries."""

    def __init__(
        self,
        approver: Approver | None,
        store: LastingStore,
        single_use: Store,
        tokens: Tokens,
        queue: ApprovalQueue,
    ) -> None:
        self._approver = approver
        self.tokens, self.queue = tokens, queue
        self.questions = Questions(store, single_use, tokens)
        self.pauses = Pauses(store, tokens, self.questions, queue)

    async def take_answer(self, contract: AnyContract, call: CallState, context: Context) -> None:
        """Act on an answer that comes before the limits: one to a paused program, or a no."""
        token = context.approval_token
        if contract.may_pause and contract.may_pause(call.arguments):
            call.resumed = await self.pauses.resume(call, context)
        elif token and contract.may_pause and await self.pauses.holds(token):
            raise not_issued(RAN_NOTHING)
        elif context.consent == "no" or (token and token.startswith(NO)):
            call.approval = "denied"
            if token:
                await self.questions.decline(token.removeprefix(NO), _subject(call), call.caller)
            raise declined()

    async def check(
        self,
        contract: AnyContract,
        call: CallState,
        arguments: object,
        values: dict[str, Any],
        context: Context,
    ) -> dict[str, Any]:
        """Ask the approver, and return the values to run with.

        `arguments` are as the hooks left them, and `values` are validated.
        """
        prompt = (contract.approval or "").format_map(values)
        if contract.approvers:
            whole = with_defaults(contract.input, arguments)
            shown = Shown(call.name, whole, prompt, context.surface == PROGRAM)
            approved = (await self.queue.admit(contract, call, arguments, shown, context)).input
            # A default, such as the time, must be the one that the approver saw.
            changed = {name: was for name, was in approved.items() if whole.get(name) != was}
            sent = cast(dict[str, Any], arguments)
            return contract.input.parse(sent | changed) if changed else values
        confirm = partial(self._confirm, contract, prompt, call, arguments, context)
        request = ApprovalRequest(
            contract.name, dict(values), prompt, context.caller, context.surface, confirm
        )
        approver = self._approver or (confirm_with_caller if contract.asks_caller else deny)
        try:
            if await approver(request) is not True:
                raise ApprovalDenied
        except BaseException as error:
            call.approval = "denied" if isinstance(error, ApprovalDenied) else "asked"
            raise
        call.approval = call.approval or "approved"
        return values

    async def withdraw(self, name: str, arguments: object, caller: Caller, token: str) -> None:
        """Take back a question that will get no answer."""
        await self.tokens.revoke(token)
        await self.pauses.forget(name, arguments, caller, token)

    async def _confirm(
        self,
        contract: AnyContract,
        prompt: str,
        call: CallState,
        arguments: object,
        context: Context,
    ) -> bool:
        if context.surface == PROGRAM:
            _confirm_in_program(prompt, context)
            call.approval = "confirmed"
            return True
        if not _can_ask(call):
            raise _not_repeatable(call.name)
        subject, tag, token = _subject(call), _tag(call, arguments), context.approval_token
        if token is not None:
            await self.tokens.redeem(token, subject)
        elif (answer := await self.questions.take(subject, context.caller)) is None:
            shown = Shown(call.name, with_defaults(contract.input, arguments), prompt)
            token, url = await self.questions.ask(subject, shown, context, tag)
            raise approval_required(prompt, token, url, call.name, shown.input)
        elif answer.is_yes:
            token = answer.token
        else:
            raise declined()
        if tag_of(token) != tag:
            raise ApprovalDenied(
                "What this call would do has changed since it was confirmed, so it did not run. "
                "Call again without the approval token to be asked anew."
            )
        call.approval = "confirmed"
        return True

    async def pass_on(self, question: ApprovalRequired, call: CallState) -> None:
        """Let a question reach the caller, unless repeating this call would repeat its work."""
        is_inners = question in call.inner_failures
        has_asked = is_inners and call.dialogue and call.dialogue.has_asked
        if has_asked or (call.has_written and (is_inners or call.approval == "asked")):
            await self.tokens.revoke(question.approval_token)
            raise _not_repeatable(f"“{question.prompt}”") from None
        if is_inners:
            call.approval = "asked"

    async def pass_on_pending(self, pending: ApprovalPending, call: CallState) -> None:
        """Do the same for an inner call that waits for someone else."""
        if call.has_written and pending in call.inner_failures:
            if pending.is_new:
                await self.queue.withdraw(pending.approval_id)
            raise _not_repeatable(f"“{pending.prompt}”") from None
        if pending in call.inner_failures:
            call.approval = "asked"


def note_write(call: CallState) -> None:
    """Tell the calls around this one that it writes. Refuse if one of them is to be repeated."""
    while call.is_inner and call.parent:
        call = call.parent
        if call.approval == "asked":
            raise ApprovalDenied("The call that made this one is waiting to be confirmed.")
        call.has_written = True


def _outermost(call: CallState) -> CallState:
    return [call, *call.outer_calls()][-1]


def _subject(call: CallState) -> object:
    """Return what a token is tied to: the request as it was sent, which its caller repeats."""
    sent = _outermost(call)
    # An anonymous caller's address may change between the two requests; a key does not.
    return [sent.name, sent.arguments, call.caller.id if call.caller.authenticated else None]


def _tag(call: CallState, arguments: object) -> str:
    """Digest what is to run, if a hook or an inner call makes that differ from the request."""
    sent = _outermost(call)
    actual = canonical([call.name, arguments])
    is_as_sent = actual == canonical([sent.name, sent.arguments])
    return "" if is_as_sent else hashlib.sha256(actual).hexdigest()[:32]


def _can_ask(call: CallState) -> bool:
    """Return whether its caller can answer by sending the outermost call again, with a token."""
    if _outermost(call).is_inner:
        return False  # A route made it.
    outer = call.outer_calls()
    return not any(each.approval == "confirmed" or each.surface == PROGRAM for each in outer)


def _not_repeatable(name: str) -> ApprovalDenied:
    return ApprovalDenied(
        f"{name} needs confirming, and this request cannot be repeated safely to do that. "
        "Make that call directly."
    )


def _confirm_in_program(prompt: str, context: Context) -> None:
    """Raise unless the sandbox has recorded a yes, which nothing that a program sends can do."""
    if context.consent == "unasked":
        raise ApprovalRequired(prompt, approval_token="", prompt=prompt)
    if context.consent != "yes":
        raise ApprovalDenied(
            "A program cannot confirm its own call. Send `pause: true` with `execute` to have it "
            "stop here and ask, and leave out the writes that have now run."
        )
