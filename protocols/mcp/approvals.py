"""Approvals on MCP: an elicitation where the client takes one, and otherwise a token."""

from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams, ElicitResult

from fanlight.capabilities import ApprovalDenied, ApprovalRequired, InvalidInput
from fanlight.capabilities.calls.questions import NO
from fanlight.capabilities.calls.shown import question_text
from fanlight.capabilities.calls.tokens import BadSignature

from .requests import AnyRequest, Result, ToolCall, client_capabilities
from .results import failed

TOKEN_KEY = "fanlight/approvalToken"
_QUESTION = "approval"


def presented_token(request: ToolCall, params: CallToolRequestParams) -> str | None:
    """Return the token that confirms or declines this call, if any."""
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


def elicit(required: dict[str, Any], arguments: object) -> Result:
    """Return a form with no fields: accepting it is the answer.

    A client shows a tool's arguments itself, so the input is added only where it holds more.
    """
    message = question_text(required["prompt"], required.get("input"), seen=arguments)
    schema = {"type": "object", "properties": {}}
    form = {"mode": "form", "message": message, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": form}


def elicitation(required: ApprovalRequired, arguments: object) -> Result:
    return {
        "resultType": "input_required",
        "inputRequests": {_QUESTION: elicit(required.to_json(), arguments)},
        "requestState": required.approval_token,
    }


def token_result(required: dict[str, Any]) -> Result:
    """Put the token in `_meta`, which a client's program reads and its model does not."""
    advice = "This needs the user's approval, and has not run."
    if required.get("approvalUrl"):
        advice += " Give them approvalUrl to open, and repeat this call unchanged once they answer."
    advice += f' A client program can instead send back this result\'s _meta["{TOKEN_KEY}"].'
    text = {key: value for key, value in required.items() if key not in ("approvalToken", "input")}
    result = failed(text | {"message": f"{required['prompt']} {advice}"})
    return result | {"_meta": {TOKEN_KEY: required["approvalToken"]}}


def reject_forged_state(denied: ApprovalDenied, params: CallToolRequestParams) -> None:
    """Raise a protocol error for state with a bad signature, which no model could correct."""
    if params.request_state is not None and isinstance(denied.__cause__, BadSignature):
        raise MCPError(INVALID_PARAMS, denied.message, denied.to_json())
