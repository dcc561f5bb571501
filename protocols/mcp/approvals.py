"""Approvals on MCP: an elicitation where the client takes one, and otherwise a token."""

from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams, ElicitResult

from fanlight.capabilities import ApprovalDenied, ApprovalRequired, InvalidInput
from fanlight.capabilities.calls.questions import IN_HEADER, NO, approval_required
from fanlight.capabilities.calls.tokens import BadSignature

from .requests import AnyRequest, Result, ToolCall, client_capabilities

TOKEN_KEY = "fanlight/approvalToken"
_QUESTION = "approval"


def presented_token(request: ToolCall, params: CallToolRequestParams) -> str | None:
    """The token that confirms or declines this call, if any."""
    answer = (params.input_responses or {}).get(_QUESTION)
    if params.request_state is not None and isinstance(answer, ElicitResult):
        return ("" if answer.action == "accept" else NO) + params.request_state
    token = (params.meta or {}).get(TOKEN_KEY, request.lifespan_context.approval_token)
    if token is None or isinstance(token, str):
        return token
    raise InvalidInput.of([(f"_meta.{TOKEN_KEY}", "The approval token must be a string")])


def can_elicit(request: AnyRequest) -> bool:
    modes = client_capabilities(request).get("elicitation")
    # A client that names no mode takes forms.
    return modes is not None and (modes.get("form") is not None or modes.get("url") is None)


def elicit(prompt: str) -> Result:
    """A form with no fields: accepting it is the answer."""
    schema = {"type": "object", "properties": {}}
    form = {"mode": "form", "message": prompt, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": form}


def elicitation(required: ApprovalRequired) -> Result:
    return {
        "resultType": "input_required",
        "inputRequests": {_QUESTION: elicit(required.prompt)},
        "requestState": required.approval_token,
    }


def with_instructions(required: ApprovalRequired) -> ApprovalRequired:
    place = f'in params._meta["{TOKEN_KEY}"], or {IN_HEADER}'
    return approval_required(required.prompt, required.approval_token, required.approval_url, place)


def reject_forged_state(denied: ApprovalDenied, params: CallToolRequestParams) -> None:
    """State that fails verification is a fault in the protocol, which no model can correct."""
    if params.request_state is not None and isinstance(denied.__cause__, BadSignature):
        raise MCPError(INVALID_PARAMS, denied.message, denied.to_json())
