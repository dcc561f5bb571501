"""The interface of an embedding model."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, Protocol

from fanlight.capabilities import inject

from ...settings import SemanticSettings, needing_extra


class Embedder(Protocol):
    """A service that turns texts into vectors. It is used from background threads."""

    @property
    def identity(self) -> str:
        """Return a name that changes whenever its vectors would. The cache is filed under it."""

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> Sequence[Any]:
        """Return a vector of length 1 for each text, as a list of numbers or an array.

        Raise `EndpointError` for a failure that may pass.
        """


def open_embedder(settings: SemanticSettings = inject()) -> Iterator[Embedder | None]:
    """Give the configured model if search is semantic. It loads when it is first used."""
    if settings.semantic_url:
        with needing_extra("model", "--semantic-url"):
            from .remote import RemoteEmbedder
        with closing(RemoteEmbedder(settings)) as remote:
            yield remote
    elif settings.semantic:
        with needing_extra("semantic", "Semantic search"):
            from .onnx import OnnxEmbedder
        yield OnnxEmbedder(settings.semantic_model)
    else:
        yield None
