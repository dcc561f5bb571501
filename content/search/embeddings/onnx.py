"""Turn text into vectors with a sentence-embedding model in ONNX form."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from fanlight.capabilities.errors import SetupError

from ...threads import usable_cores
from .model_files import DEFAULT_MODEL, download, local_model

log = logging.getLogger("fanlight.content")

Vector: TypeAlias = NDArray[np.float32]

_POOLS: dict[str, Callable[[Vector], Vector]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}


class OnnxEmbedder:
    """Runs a model on this machine, with one text on each core."""

    def __init__(self, model: str | None) -> None:
        """Take a folder, or the name of a Hugging Face repository to download."""
        self._name = model or DEFAULT_MODEL
        local_model(self._name)  # A wrong folder fails the start, not a background thread.
        self._model: _Model | None = None
        self._loading = threading.Lock()

    def __str__(self) -> str:
        return self._name

    @property
    def identity(self) -> str:
        return self._loaded().digest

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> list[Vector]:
        model = self._loaded()
        prefix = model.card.query_prefix if as_queries else model.card.passage_prefix
        if len(texts) == 1:
            return [model.vector(prefix + texts[0])]
        # Texts go through it singly: in a batch, a quantised model's results would mix.
        with ThreadPoolExecutor(usable_cores(), "fanlight-embed") as threads:
            return list(threads.map(model.vector, [prefix + text for text in texts]))

    def _loaded(self) -> "_Model":
        with self._loading:
            if self._model is None:
                log.info("Loading the embedding model %s.", self._name)
                self._model = _Model(self._name)
            return self._model


class _Model:
    """A loaded model with its tokenizer."""

    def __init__(self, model: str) -> None:
        self.card, vocabulary, weights = local_model(model) or download(model)
        if not self.card.pooling:
            log.warning("The model %s has no card, so it is taken to be mean-pooled.", model)
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(repr(self.card).encode())
        self.digest = digest.hexdigest()[:24]
        tokenizer = Tokenizer.from_file(vocabulary)
        # A published tokenizer may pad and cut everything to 128 tokens.
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self.card.max_tokens)
        self._tokenizer = tokenizer.compile()
        settings = onnxruntime.SessionOptions()
        # One thread for a text. Several texts at once use the cores better than one that is split.
        settings.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        if len(self._session.get_outputs()[0].shape) not in (0, 3):
            raise SetupError(f"The model {model} gives no vector for each token of a text.")

    def vector(self, text: str) -> Vector:
        text = text.lower() if self.card.lower_case else text
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        positions = np.arange(ids.size)[None]
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": positions}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        vector = _POOLS[self.card.pooling or "mean"](self._session.run(None, feed)[0][0])
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)
