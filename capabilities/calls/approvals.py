"""Approvals: the operator's approver decides, and may ask the caller to confirm."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from ..definition.contracts import AnyContract
from ..definition.standard_failures import ApprovalDenied, ApprovalRequired
from .callers import Caller
from .context import PROGRAM, Context
from .events import CallState
from .pauses import RAN_NOTHING, Pauses
from .ports import LastingStore, Store
from .questions import NO, Questions, approval_required, declined
from .shown import Shown, with_defaults
from .tokens import Tokens, not_issued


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
        self, approver: Approver | None, store: LastingStore, single_use: Store, tokens: Tokens
    ) -> None:
        self._approver = approver
        self.tokens = tokens
        self.questions = Questions(store, single_use, tokens)
        self.pauses = Pauses(store, tokens, self.questions)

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
                await self.tokens.redeem(token.removeprefix(NO), _subject(contract, call))
            raise declined()

    async def check(
        self,
        contract: AnyContract,
        call: CallState,
        arguments: object,
        values: dict[str, Any],
        context: Context,
    ) -> None:
        """Ask the approver. `arguments` are as the hooks left them, and `values` are validated."""
        prompt = (contract.approval or "").format_map(values)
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
        subject = _subject(contract, call)
        if context.surface == PROGRAM:
            _confirm_in_program(prompt, context)
        elif not all(map(_can_be_repeated, call.outer_calls())):
            raise ApprovalDenied(
                f"{call.name} needs confirming, and the call that made it cannot be repeated "
                f"safely to do that. Call {call.name} directly."
            )
        elif context.approval_token is not None:
            await self.tokens.redeem(context.approval_token, subject)
        elif (answer := await self.questions.take(subject, context.caller)) is None:
            shown = Shown(call.name, with_defaults(contract.input, arguments), prompt)
            token, url = await self.questions.ask(subject, shown, context)
            raise approval_required(prompt, token, url, shown.input)
        elif not answer.is_yes:
            raise declined()
        call.approval = "confirmed"
        return True


def _subject(contract: AnyContract, call: CallState) -> object:
    # An anonymous caller's address may change between the two requests; a key does not.
    return [contract.name, call.arguments, call.caller.id if call.caller.authenticated else None]


def _can_be_repeated(call: CallState) -> bool:
    """Return whether its caller could send it again, with a token for one of its inner calls."""
    return not (call.has_written or call.approval == "confirmed" or call.surface == PROGRAM)


def _confirm_in_program(prompt: str, context: Context) -> None:
    """Raise unless the sandbox has recorded a yes, which nothing that a program sends can do."""
    if context.consent == "unasked":
        raise ApprovalRequired(prompt, approval_token="", prompt=prompt)
    if context.consent != "yes":
        raise ApprovalDenied(
            "A program cannot confirm its own call. Send `pause: true` with `execute` to have it "
            "stop here and ask, and leave out the writes that have now run."
        )
