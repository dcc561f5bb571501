"""Code mode as a feature."""

from fanlight.capabilities.features.declarations import Feature, SiteDocument
from fanlight.capabilities.features.manifest import OWN_PREFIX
from fanlight.capabilities.features.plugins import Plugin
from fanlight.content.search.embeddings.allowance import Allowance
from fanlight.content.search.embeddings.embedder import Embedder, open_embedder

from .capabilities import code_mode_capabilities
from .catalogue.descriptions import typescript_declarations
from .catalogue.search import ToolSearch, open_tool_search
from .sandbox.service import Sandbox, open_sandbox
from .settings import CodeModeSettings

FEATURE = Feature(
    settings=CodeModeSettings,
    is_on=lambda settings: not settings.no_code_mode,
    plugin=lambda settings: Plugin(
        capabilities=code_mode_capabilities(settings),
        services={
            Embedder: open_embedder,
            Allowance: Allowance,
            ToolSearch: open_tool_search,
            Sandbox: open_sandbox,
        },
    ),
    documents=[
        SiteDocument(
            path=f"{OWN_PREFIX}tools.d.ts",
            render=lambda view: typescript_declarations(
                view.registry.visible(view.context.for_program())
            ),
            media_type="text/plain",
            name="tool-types",
        )
    ],
)
