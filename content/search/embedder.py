"""Turn text into vectors with a sentence-embedding model in ONNX form."""

import hashlib
import logging
import threading
from collections.abc import Callable
from typing import TypeAlias
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from fanlight.capabilities.errors import SetupError

from .model_files import download, local_model

log = logging.getLogger("fanlight.content")

Vector: TypeAlias = NDArray[np.float32]

_POOLS: dict[str, Callable[[Vector], Vector]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}
_UNRELATED = (
    "How long does bread dough take to rise?",
    "The treaty was signed after a long siege.",
    "Which planet has the most moons?",
    "Set the option in the configuration file.",
    "Dividends are paid into the account each quarter.",
    "She scored twice in the second half.",
)


class Embedder:
    """Turns text into vectors."""

    def __init__(self, model: str) -> None:
        """`model` is a folder, or a Hugging Face repository to download."""
        self._card, vocabulary, weights = local_model(model) or download(model)
        if not self._card.pooling:
            log.warning("The model %s has no card, so it is taken to be mean-pooled.", model)
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(repr(self._card).encode())
        self.digest = digest.hexdigest()[:24]
        tokenizer = Tokenizer.from_file(vocabulary)
        # A published tokenizer may pad and cut everything to 128 tokens.
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self._card.max_tokens)
        self._tokenizer = tokenizer.compile()
        settings = onnxruntime.SessionOptions()
        # One thread for a text. Several texts at once use the cores better than one that is split.
        settings.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        if len(self._session.get_outputs()[0].shape) not in (0, 3):
            raise SetupError(f"The model {model} gives no vector for each token of a text.")
        queries, passages = (np.array([*map(f, _UNRELATED)]) for f in (self.query, self.embed))
        self.dimensions: int = passages.shape[1]
        self.floor = float((queries @ passages.T)[~np.eye(len(_UNRELATED), dtype=bool)].mean())
        """The cosine of unrelated texts: near 0 for some models, and 0.7 for others."""

    def query(self, text: str) -> Vector:
        return self._vector(self._card.query_prefix + text)

    def embed(self, text: str) -> Vector:
        return self._vector(self._card.passage_prefix + text)

    def _vector(self, text: str) -> Vector:
        """A unit vector. Texts go singly: in a batch, a quantised model's results would mix."""
        text = text.lower() if self._card.lower_case else text
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        positions = np.arange(ids.size)[None]
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": positions}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        vector = _POOLS[self._card.pooling or "mean"](self._session.run(None, feed)[0][0])
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


_loaded: WeakValueDictionary[str, Embedder] = WeakValueDictionary()
_loading = threading.Lock()


def shared_embedder(model: str) -> Embedder:
    """The docs and the tools use one copy of a model."""
    with _loading:
        return _loaded.get(model) or _loaded.setdefault(model, Embedder(model))
