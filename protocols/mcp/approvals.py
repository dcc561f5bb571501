"""Approvals on MCP: an elicitation where the client takes one, and otherwise a token."""

from typing import Any

from fanlight.capabilities.calls.forms import form_request
from fanlight.capabilities.calls.shown import question_text

from .requests import Result
from .results import failed

TOKEN_KEY = "fanlight/approvalToken"


def elicit(required: dict[str, Any], arguments: object) -> Result:
    """Return a form with no fields: accepting it is the answer.

    A client shows a tool's arguments itself, so the input is added only where it holds more.
    """
    message = question_text(required["prompt"], required.get("input"), seen=arguments)
    return form_request(message, {"type": "object", "properties": {}})


def token_result(required: dict[str, Any]) -> Result:
    """Put the token in `_meta`, which a client's program reads and its model does not."""
    advice = "This needs the user's approval, and has not run."
    if required.get("approvalUrl"):
        advice += " Give them approvalUrl to open, and repeat this call unchanged once they answer."
    advice += f' A client program can instead send back this result\'s _meta["{TOKEN_KEY}"].'
    text = {key: value for key, value in required.items() if key not in ("approvalToken", "input")}
    result = failed(text | {"message": f"{required['prompt']} {advice}"})
    return result | {"_meta": {TOKEN_KEY: required["approvalToken"]}}
