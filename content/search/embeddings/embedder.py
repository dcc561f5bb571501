"""The interface of an embedding model."""

from collections.abc import Sequence
from typing import Any, Protocol

from fanlight.capabilities import inject

from ...settings import SemanticSettings, needing_semantic_extra


class Embedder(Protocol):
    """A service that turns texts into vectors. It is used from background threads."""

    @property
    def identity(self) -> str:
        """Return a name that changes whenever its vectors would. The cache is filed under it."""

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> Sequence[Any]:
        """Return a vector of length 1 for each text, as a list of numbers or an array."""


def open_embedder(settings: SemanticSettings = inject()) -> Embedder | None:
    """Give the configured model if search is semantic. It loads when it is first used."""
    if not settings.semantic:
        return None
    with needing_semantic_extra():
        from .onnx import OnnxEmbedder
    return OnnxEmbedder(settings.semantic_model)
