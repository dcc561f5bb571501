"""Approvals: the operator's approver decides, and may ask the caller to confirm."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from ..definition.contracts import AnyContract
from ..definition.standard_failures import ApprovalDenied, ApprovalRequired
from .callers import Caller
from .context import PROGRAM, Context
from .tokens import Tokens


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
    """An approver that asks whoever made the call. It confirms intent, and proves no identity."""
    return await request._confirm()


async def deny(request: ApprovalRequest) -> bool:
    raise ApprovalDenied(
        f"{request.capability} needs approval, and this gateway has no approver. "
        "Its operator can set one with Gateway(approver=...)."
    )


class Approvals:
    """The approve step. Each surface shows `ApprovalRequired` in its own way, and retries."""

    def __init__(self, approver: Approver | None, tokens: Tokens) -> None:
        self._approver = approver or deny
        self._tokens = tokens

    async def check(
        self, contract: AnyContract, arguments: object, values: dict[str, Any], context: Context
    ) -> None:
        prompt = (contract.approval or "").format_map(values)
        # An anonymous caller's address may change between the two requests; a key does not.
        holder = context.caller.id if context.caller.authenticated else None
        confirm = partial(self._confirm, [contract.name, arguments, holder], prompt, context)
        request = ApprovalRequest(
            contract.name, dict(values), prompt, context.caller, context.surface, confirm
        )
        if await self._approver(request) is not True:
            raise ApprovalDenied

    async def decline(self, token: str) -> None:
        """Spend a token whose caller said no."""
        await self._tokens.revoke(token)

    async def _confirm(self, subject: object, prompt: str, context: Context) -> bool:
        if context.surface == PROGRAM:
            raise ApprovalDenied(
                "A program cannot confirm its own call. Make this call outside `execute`."
            )
        if context.approval_token is not None:
            await self._tokens.redeem(context.approval_token, subject)
            return True
        raise ApprovalRequired(
            f"{prompt} To confirm, repeat this call unchanged with the approval token in the "
            "Approval-Token header.",
            approval_token=await self._tokens.issue(subject, context.caller),
            prompt=prompt,
        )
