"""The built-in features. To add or remove one, add or remove its line."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fanlight.capabilities.features.declarations import Feature

# The module that declares each, in the order of every listing. Beside it is the help for its
# command, so that `fanlight --help` need not import anything.
MODULES = {
    "discovery.site.feature": "",
    "discovery.guide.feature": "",
    "protocols.mcp.feature": "mcp [DOCS]       serve MCP over standard input and output",
    "protocols.rest.feature": "",
    "protocols.a2a.feature": "",
    "protocols.rpc": "",
    "discovery.cards.feature": "",
    "content.feature": (
        "index DOCS       build once, --to a folder or a cluster, what --index serves\n"
        "gaps FILE        report the logged questions that the docs did not answer"
    ),
    "protocols.upstreams.feature": "",
    "protocols.approvals.feature": "",
    "gateway.interest.feature": "interest export  write the confirmed sign-ups as CSV",
    "protocols.codemode.feature": "",
    "gateway.access.feature": "keys ACTION      add, list or remove named keys",
    "gateway.observability.feature": "audit [FILE]     print the audit records that match",
}


@cache
def builtin_features() -> "tuple[Feature, ...]":
    return tuple(import_module(f"fanlight.{module}").FEATURE for module in MODULES)
