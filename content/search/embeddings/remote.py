"""Turn text into vectors with a model at an OpenAI-compatible address."""

from collections.abc import Sequence

import numpy as np
import openai
from numpy.typing import NDArray

from ...endpoints import client_options, reaching
from ...settings import SemanticSettings

_BATCH_SECONDS, _QUERY_SECONDS = 120, 3
_MOST_BYTES, _LEAST_BYTES = 2000, 250
_TOO_LONG = (400, 413, 422, 500)
"""What servers answer to a text that is longer than their model reads."""


class RemoteEmbedder:
    """Sends each batch of texts as one request."""

    def __init__(self, settings: SemanticSettings) -> None:
        assert settings.semantic_model
        assert settings.semantic_url
        self._model, self._key = settings.semantic_model, settings.semantic_key
        self.identity = f"{settings.semantic_url} {self._model}"
        options = client_options(settings.semantic_url, self._key, _BATCH_SECONDS)
        self._client = openai.OpenAI(**options)

    def __str__(self) -> str:
        return self._model

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> list[NDArray[np.float32]]:
        seconds = _QUERY_SECONDS if as_queries else _BATCH_SECONDS
        with reaching("The embedding model", self._key):
            vectors = self._vectors(texts, _MOST_BYTES, seconds)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or not (np.isfinite(lengths) & (lengths > 0)).all():
                raise ValueError("it is not one vector for each text")
        return list(vectors / lengths)

    def close(self) -> None:
        self._client.close()

    def _vectors(self, texts: Sequence[str], size: int, seconds: float) -> NDArray[np.float32]:
        """Embed the start of each text. No server tells its model's length, so it is found out."""
        starts = [text.encode(errors="replace")[:size].decode(errors="ignore") for text in texts]
        try:
            reply = self._client.embeddings.create(model=self._model, input=starts, timeout=seconds)
        except openai.APIStatusError as error:
            longest = max(len(start.encode()) for start in starts)
            if error.status_code not in _TOO_LONG or longest < 2 * _LEAST_BYTES:
                raise
            return self._vectors(texts, longest // 2, seconds)
        ordered = sorted(reply.data, key=lambda each: each.index)
        return np.array([each.embedding for each in ordered], dtype=np.float32)
