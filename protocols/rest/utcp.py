"""The UTCP manual: each capability as a call on its REST route."""

from typing import Any

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.manifest import View
from fanlight.capabilities.schemas import Schema, inline, map_children, types_of

from .paths import API

KEY_AUTH = {
    "auth_type": "api_key",
    "api_key": "Bearer ${API_KEY}",
    "var_name": "Authorization",
    "location": "header",
}
# The official client puts flat arguments in the query string, where it can write only these.
_FLAT = {"string", "integer", "number", "null"}


def manual(view: View) -> dict[str, Any]:
    return {
        "utcp_version": "1.0.1",
        "manual_version": view.identity.version,
        "tools": [_tool(view, capability) for capability in view.capabilities],
    }


def _tool(view: View, capability: AnyCapability) -> dict[str, Any]:
    contract = capability.contract
    inputs = _plain(inline(contract.input.schema))
    if not _is_flat(inputs):
        inputs = {"type": "object", "properties": {"body": inputs}, "required": ["body"]}
    template: dict[str, Any] = {
        "call_template_type": "http",
        "http_method": "POST",
        "url": view.url(API + contract.name),
        "content_type": "application/json",
        "body_field": "body",
    }
    if view.needs_key(capability):
        template["auth"] = KEY_AUTH
    return {
        "name": contract.name,
        "description": view.registry.describe(capability, view.context),
        "tags": ["read-only"] if contract.read_only else [],
        "inputs": inputs,
        "outputs": _plain(inline(contract.output.schema)),
        "tool_call_template": template,
    }


def _is_flat(inputs: Schema) -> bool:
    if inputs.keys() & {"anyOf", "oneOf", "allOf"}:
        return False
    fields = inputs.get("properties", {})
    kinds = [types_of(field) for field in fields.values()]
    return "body" not in fields and all(kind and kind <= _FLAT for kind in kinds)


def _plain(schema: Schema) -> Schema:
    """Replace the schemas `true` and `false`, which the client's model refuses, with `{}`."""
    plain = map_children(schema, _plain)
    if isinstance(plain.get("items"), bool):
        plain["items"] = {}
    if isinstance(fields := plain.get("properties"), dict):
        plain["properties"] = {n: f if isinstance(f, dict) else {} for n, f in fields.items()}
    return plain
