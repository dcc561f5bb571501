"""The OpenAPI 3.1 document, generated from the contracts that a caller may see."""

import re
from collections.abc import Iterable
from typing import Any

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalPending,
    ApprovalRequired,
    CannotAsk,
    Failure,
    Forbidden,
    InputRequired,
    NoSuchQuestion,
)
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.definition.contracts import PRIVATE, AnyCapability, AnyContract
from fanlight.capabilities.definition.failure import failure_schema
from fanlight.capabilities.definition.standard_failures import STANDARD_FAILURES
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.features.manifest import View
from fanlight.capabilities.schemas import Schema, inline, map_children, types_of

from ..http import TRANSPORT_FAILURES
from .paths import API

_RETRY_AFTER = {"description": "Seconds to wait.", "schema": {"type": "integer"}}
_APPROVAL_TOKEN = {
    "name": "Approval-Token",
    "in": "header",
    "description": "The token in this call's `ApprovalRequired`. Prefix `no:` to decline.",
    "schema": {"type": "string"},
}


def openapi(view: View) -> dict[str, Any]:
    registry, identity, context = view.registry, view.identity, view.context
    components = _Components()
    paths = {
        API + capability.name: _path_item(capability, view, components)
        for capability in registry.visible(context)
    }
    document: dict[str, Any] = {
        "openapi": "3.1.0",
        "info": {
            "title": identity.name,
            "description": identity.description,
            "version": identity.version,
        },
        "servers": [{"url": context.base_url or "/"}],
        "paths": paths,
        "components": {"schemas": components.schemas},
    }
    if identity.accepts_keys:
        schemes = {"key": {"type": "http", "scheme": "bearer"}}
        if url := identity.oauth_discovery_url:
            schemes["oauth"] = {"type": "openIdConnect", "openIdConnectUrl": url}
        document["components"]["securitySchemes"] = schemes
        document["security"] = (
            _security(identity, (PRIVATE,)) if identity.private else [{}, *_security(identity, ())]
        )
    return document


def _security(identity: Identity, scopes: tuple[str, ...]) -> list[dict[str, list[str]]]:
    return [{"key": []}, *[{"oauth": list(scopes)}] * bool(identity.oauth_issuer)]


class _Components:
    """Collects named schemas. Two different types of one name each keep their own entry."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self._failures: dict[type[Failure], Schema] = {}

    def add(self, schema: Schema, owner: str) -> Schema:
        """Move a schema's `$defs` here, and return it pointing at them."""
        prefix, attempt = "", 0
        while True:
            moved = _repoint(schema, prefix)
            named = {_key(prefix, name): part for name, part in moved.pop("$defs", {}).items()}
            if all(self.schemas.get(name, part) == part for name, part in named.items()):
                self.schemas |= named
                return moved
            attempt += 1
            prefix = f"{owner}{attempt if attempt > 1 else ''}."

    def failure(self, failure: type[Failure], owner: str) -> Schema:
        if failure not in self._failures:
            schema, tag = dict(failure_schema(failure)), failure.__name__
            root = {"$ref": f"#/$defs/{tag}", "$defs": schema.pop("$defs", {}) | {tag: schema}}
            self._failures[failure] = self.add(root, owner)
        return self._failures[failure]


def _key(prefix: str, name: str) -> str:
    return re.sub(r"[^\w.-]", "_", prefix + name, flags=re.ASCII)


def _repoint(root: Schema, prefix: str) -> Schema:
    movable = True

    def target(reference: str) -> str:
        nonlocal movable
        name = reference.removeprefix("#/$defs/")
        movable &= name in root.get("$defs", ())
        return f"#/components/schemas/{_key(prefix, name)}"

    def visit(schema: Schema) -> Schema:
        copy = map_children(schema, visit)
        copy.pop("discriminator", None)
        if isinstance(copy.get("$ref"), str):
            copy["$ref"] = target(copy["$ref"])
        return copy

    moved = visit(root)
    # An upstream's schema may point anywhere inside itself, which would break once moved.
    return moved if movable else inline(root)


def _path_item(capability: AnyCapability, view: View, components: _Components) -> dict[str, Any]:
    contract, identity = capability.contract, view.identity
    description = view.registry.describe(capability, view.context)
    may_elicit = view.services[Dispatcher].may_ask(capability)
    body = components.add(contract.input.schema, contract.name)
    output = components.add(contract.output.schema, contract.name)
    shared: dict[str, Any] = {
        "summary": description.partition("\n")[0],
        "description": description,
        "parameters": [_APPROVAL_TOKEN] if _may_ask(contract) else [],
        "responses": {
            "200": {"description": "The output.", "content": _json(output)},
            **_failure_responses(contract, components, may_elicit=may_elicit),
        },
    }
    if not contract.public:
        shared["security"] = _security(identity, contract.scopes)
    request = {"required": bool(body.get("required")), "content": _json(body)}
    item = {"post": {"operationId": contract.name, **shared, "requestBody": request}}
    if contract.read_only:
        parameters = [*shared["parameters"], *_query_parameters(contract, body)]
        # No capability's name holds a dot, so this id is never another POST's.
        item["get"] = {"operationId": f"{contract.name}.get", **shared, "parameters": parameters}
    return item


def _may_ask(contract: AnyContract) -> bool:
    return bool(contract.approval or contract.may_pause)


def _query_parameters(contract: AnyContract, body: Schema) -> Iterable[dict[str, Any]]:
    plain = inline(contract.input.schema).get("properties", {})
    for name, schema in body.get("properties", {}).items():
        parameter = {"name": name, "in": "query", "required": name in body.get("required", ())}
        types = types_of(plain[name]) if isinstance(plain[name], dict) else set()
        is_structured = "string" not in types and types & {"object", "array"}
        yield parameter | ({"content": _json(schema)} if is_structured else {"schema": schema})


def _failure_responses(
    contract: AnyContract, components: _Components, *, may_elicit: bool
) -> dict[str, Any]:
    by_status: dict[int, list[type[Failure]]] = {}
    for failure in dict.fromkeys(contract.raises + STANDARD_FAILURES + TRANSPORT_FAILURES):
        if failure is Forbidden and contract.public and failure not in contract.raises:
            continue
        if failure is ApprovalPending and not (contract.approvers or contract.may_pause):
            continue
        if failure in (InputRequired, NoSuchQuestion, CannotAsk) and not may_elicit:
            continue
        if _may_ask(contract) or failure not in (ApprovalDenied, ApprovalRequired):
            by_status.setdefault(failure.http_status, []).append(failure)

    responses: dict[str, Any] = {}
    for status, failures in sorted(by_status.items()):
        choices = [components.failure(failure, contract.name) for failure in failures]
        responses[str(status)] = {
            "description": " or ".join(failure.__name__ for failure in failures),
            "content": _json(choices[0] if len(choices) == 1 else {"anyOf": choices}),
            **({"headers": {"Retry-After": _RETRY_AFTER}} if status in (429, 503) else {}),
        }
    return responses


def _json(schema: Schema) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
