"""Approvals on MCP: an elicitation where the client takes one, and otherwise a token."""

from mcp.shared.exceptions import MCPError
from mcp.types import (
    CLIENT_CAPABILITIES_META_KEY,
    INVALID_PARAMS,
    CallToolRequestParams,
    ElicitResult,
)

from fanlight.capabilities import ApprovalDenied, ApprovalRequired, InvalidInput
from fanlight.capabilities.calls.approvals import Approvals
from fanlight.capabilities.calls.tokens import BadSignature

from .requests import Request, Result
from .revisions import is_modern

TOKEN_KEY = "fanlight/approvalToken"
_QUESTION = "approval"


async def presented_token(
    approvals: Approvals, request: Request, params: CallToolRequestParams
) -> str | None:
    """The token that confirms this call, if any. A "no" spends it, so it cannot become a "yes"."""
    answer = (params.input_responses or {}).get(_QUESTION)
    if params.request_state is not None and isinstance(answer, ElicitResult):
        if answer.action == "accept":
            return params.request_state
        await approvals.decline(params.request_state)
        raise ApprovalDenied("The user did not approve this call. Do not repeat it unless asked.")
    token = (params.meta or {}).get(TOKEN_KEY, request.lifespan_context.approval_token)
    if token is None or isinstance(token, str):
        return token
    raise InvalidInput.of([(f"_meta.{TOKEN_KEY}", "The approval token must be a string")])


def can_elicit(request: Request) -> bool:
    """Older revisions elicit within a session, which a second replica would not have."""
    if not (is_modern(request.protocol_version) and request.params):
        return False
    modes = request.params["_meta"][CLIENT_CAPABILITIES_META_KEY].get("elicitation")
    # A client that names no mode takes forms.
    return modes is not None and (modes.get("form") is not None or modes.get("url") is None)


def elicitation(required: ApprovalRequired) -> Result:
    """A form with no fields: accepting it is the answer."""
    form = {
        "mode": "form",
        "message": required.prompt,
        "requestedSchema": {"type": "object", "properties": {}},
    }
    return {
        "resultType": "input_required",
        "inputRequests": {_QUESTION: {"method": "elicitation/create", "params": form}},
        "requestState": required.approval_token,
    }


def with_instructions(required: ApprovalRequired) -> ApprovalRequired:
    return ApprovalRequired(
        f"{required.prompt} To confirm, repeat this call unchanged with the approval token in "
        f'params._meta["{TOKEN_KEY}"], or in the Approval-Token header.',
        approval_token=required.approval_token,
        prompt=required.prompt,
    )


def reject_forged_state(denied: ApprovalDenied, params: CallToolRequestParams) -> None:
    """State that fails verification is a fault in the protocol, which no model can correct."""
    if params.request_state is not None and isinstance(denied.__cause__, BadSignature):
        raise MCPError(INVALID_PARAMS, denied.message, denied.to_json())
