"""Compose capabilities and content into one ASGI app.

The public interface is each `__all__`: this one, that of `testing`, and those of the features here.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fanlight.capabilities.errors import SetupError
    from fanlight.capabilities.features.plugins import Plugin

    from .app import Gateway
    from .settings.model import Settings

__all__ = ["Gateway", "Plugin", "Settings", "SetupError"]

_MODULES = {
    "Gateway": ".app",
    "Plugin": "fanlight.capabilities.features.plugins",
    "Settings": ".settings.model",
    "SetupError": "fanlight.capabilities.errors",
}

if not TYPE_CHECKING:
    # Loaded on first use, so that `fanlight --help` imports no server code.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
