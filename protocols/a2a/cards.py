"""The A2A agent card, in the forms of versions 1.0 and 0.3."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from fanlight.capabilities.definition.contracts import PRIVATE, AnyCapability
from fanlight.capabilities.features.manifest import View
from fanlight.capabilities.schemas import inline, outline
from fanlight.content.tools.names import takes_questions

from .paths import REST_PATH, RPC_PATH

_Choices: TypeAlias = dict[str, list[str]]
"""The schemes of which a caller needs one, each with its scopes."""

_BINDINGS = {"JSONRPC": RPC_PATH, "HTTP+JSON": REST_PATH}
_JSON, _TEXT = "application/json", "text/plain"
_JAVASCRIPT = re.compile(r"node|undici|Bun/|Deno/")


def agent_card(view: View) -> dict[str, Any]:
    """Write the 1.0 card, with no field of 0.3, which a strict reader would refuse."""
    schemes = {
        "bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}},
        "oauth": {
            "openIdConnectSecurityScheme": {"openIdConnectUrl": view.identity.oauth_discovery_url}
        },
    }

    def required(choices: _Choices) -> dict[str, Any]:
        listed = [{"schemes": {name: {"list": scopes}}} for name, scopes in choices.items()]
        return {"securityRequirements": listed}

    return _card(view, schemes, required) | _interfaces(view)


def legacy_agent_card(view: View) -> dict[str, Any]:
    """Write the agent's card for A2A 0.3."""
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "oauth": {"type": "openIdConnect", "openIdConnectUrl": view.identity.oauth_discovery_url},
    }

    def required(choices: _Choices) -> dict[str, Any]:
        return {"security": [{name: scopes} for name, scopes in choices.items()]}

    return _card(view, schemes, required) | {
        "protocolVersion": "0.3.0",
        "url": view.url(_BINDINGS["JSONRPC"]),
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [
            {"url": view.url(path), "transport": binding} for binding, path in _BINDINGS.items()
        ],
    }


def dual_agent_card(view: View) -> dict[str, Any]:
    """Write the 0.3 card with the interfaces of 1.0, for a reader that may speak either."""
    return legacy_agent_card(view) | _interfaces(view)


def may_be_legacy(headers: Mapping[str, str]) -> bool:
    """Return whether a request for the 1.0 card's path should get `dual_agent_card`.

    0.3 clients use that path too. In JavaScript, only the 1.0 client names its version.
    """
    if version := headers.get("a2a-version"):
        return version.startswith("0.")
    is_fetch = headers.get("sec-fetch-mode") == "cors"
    return is_fetch or bool(_JAVASCRIPT.match(headers.get("user-agent", "")))


def _interfaces(view: View) -> dict[str, Any]:
    interfaces = [
        {"url": view.url(path), "protocolBinding": binding, "protocolVersion": version}
        for version in ("1.0", "0.3")
        for binding, path in _BINDINGS.items()
    ]
    return {"supportedInterfaces": interfaces}


def _card(
    view: View, schemes: Mapping[str, Any], required: Callable[[_Choices], dict[str, Any]]
) -> dict[str, Any]:
    identity, capabilities = view.identity, view.capabilities

    def choices(scopes: tuple[str, ...] = ()) -> _Choices:
        return {"bearer": [], "oauth": list(scopes)} if identity.oauth_issuer else {"bearer": []}

    skills = [
        _skill(c) | ({} if c.contract.public else required(choices(c.contract.scopes)))
        for c in capabilities
    ]
    answers = any(_TEXT in skill["inputModes"] for skill in skills)
    modes = [_TEXT, _JSON] if answers else [_JSON]
    usage = (
        'Call a skill with the data part {"capability": <skill id>, "input": {...}}; '
        f"the input schemas are in {view.url(view.path_of('openapi'))}."
    )
    intro = [identity.description, "Send a question as text." if answers else "", usage]
    card = {
        "name": identity.name,
        "description": " ".join(filter(None, intro)),
        "version": identity.version,
        "documentationUrl": view.url(view.path_of("guide")),
        "capabilities": {"streaming": True, "pushNotifications": False},
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": skills,
    }
    if identity.accepts_keys:
        card["securitySchemes"] = {name: schemes[name] for name in choices()}
    return card | (required(choices((PRIVATE,))) if identity.private else {})


def _skill(capability: AnyCapability) -> dict[str, Any]:
    contract = capability.contract
    tags = {
        "read-only": contract.read_only,
        "writes": not contract.read_only,
        "idempotent": contract.idempotent,
        "destructive": contract.destructive,
        "open-world": contract.open_world,
        "needs-approval": contract.approval is not None,
    }
    modes = [_TEXT, _JSON] if takes_questions(contract) else [_JSON]
    # A skill has no field for a schema, so its description outlines the input.
    types = outline(inline(contract.input.schema))
    inputs = ", ".join(f"{name}: {kinds}" for name, kinds in types.items())
    return {
        "id": contract.name,
        "name": contract.name,
        "description": f"{contract.description}\n\nInput: {{{inputs}}}".strip(),
        "tags": [tag for tag, applies in tags.items() if applies],
        "inputModes": modes,
        "outputModes": modes,
    }
