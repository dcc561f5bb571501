"""Compose capabilities and content into one ASGI app.

The public interface is each `__all__`: this one, and those of `testing` and `interest`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import SetupError

if TYPE_CHECKING:
    from .app import Gateway
    from .plugins import Plugin
    from .settings import Settings

__all__ = ["Gateway", "Plugin", "Settings", "SetupError"]

_MODULES = {"Gateway": ".app", "Plugin": ".plugins", "Settings": ".settings"}

if not TYPE_CHECKING:
    # Loaded on first use, so that `fanlight --help` imports no server code.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
