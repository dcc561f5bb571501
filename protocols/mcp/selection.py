"""Tell the docs' tools from the operator's, which decides what the lean server lists."""

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.features.manifest import View
from fanlight.content.docs import Docs

from .settings import McpSettings


def is_docs_tool(capability: AnyCapability) -> bool:
    return str(capability.__module__).startswith("fanlight.content.")


def is_own(capability: AnyCapability) -> bool:
    """Return whether the operator added it, as a function, an upstream's tool or a plugin."""
    return not capability.contract.replaces and not str(capability.__module__).startswith(
        ("fanlight.content.", "fanlight.protocols.codemode.")
    )


def serves_only_docs(view: View) -> bool:
    """Return whether the gateway has only the docs' tools, so that the lean server suits it."""
    settings = view.services[McpSettings]
    is_chosen = settings.code_mode_only or settings.tools
    return Docs in view.services and not is_chosen and not any(map(is_own, view.registry))
