"""Which revision a message speaks, and whether its headers agree with its body."""

from collections.abc import Mapping
from typing import Any, NoReturn

from mcp.shared import inbound
from mcp.shared.exceptions import MCPError
from mcp.types import HEADER_MISMATCH, PROTOCOL_VERSION_META_KEY
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from fanlight.capabilities.schemas import Schema

from .versions import MCP_VERSIONS

# What the specification says to assume of a client that names no revision.
DEFAULT_VERSION = "2025-03-26"
BATCH_VERSIONS = ("2025-03-26", "2024-11-05")
_ABOUT_A_TASK = ("tasks/get", "tasks/update", "tasks/cancel")


class Rejection(MCPError):
    """A message that is refused before it reaches a handler."""


def revision_of(message: dict[str, Any], version: str, headers: Mapping[str, str] | None) -> str:
    """Return the revision that a request names, or else `version`, which the transport knows."""
    if PROTOCOL_VERSION_META_KEY not in meta_of(message):
        if not is_modern(version):
            return version
        check_version(version)
    if headers is not None and (name := inbound.find_duplicated_routing_header(headers.items())):
        raise Rejection(HEADER_MISMATCH, f"The {name} header appears more than once.")
    name = "taskId" if message["method"] in _ABOUT_A_TASK else None
    route = inbound.classify_inbound_request(message, headers=headers, name_param=name)
    if isinstance(route, inbound.InboundLadderRejection):
        _reject(route)
    return route.protocol_version


def is_modern(version: str) -> bool:
    """Return whether each request carries its own envelope, in place of a handshake."""
    return version not in HANDSHAKE_PROTOCOL_VERSIONS


def check_version(version: str) -> None:
    if rejection := inbound.unsupported_protocol_version_rejection(version, MCP_VERSIONS):
        _reject(rejection)


def check_mirrored_arguments(schema: Schema, arguments: Any, headers: Mapping[str, str]) -> None:
    """Compare each argument marked `x-mcp-header` with its `Mcp-Param-*` header."""
    given = arguments if isinstance(arguments, dict) else {}
    if rejection := inbound.validate_mcp_param_headers(schema, given, headers):
        _reject(rejection)


def meta_of(message: Any) -> dict[str, Any]:
    """Return the `_meta` of a message that may not be valid."""
    params = message.get("params") if isinstance(message, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta if isinstance(meta, dict) else {}


def _reject(rejection: inbound.InboundLadderRejection) -> NoReturn:
    raise Rejection(rejection.code, rejection.message, rejection.data)
