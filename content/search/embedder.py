"""Turn text into vectors with a sentence-embedding model in ONNX form."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from fanlight.capabilities.errors import SetupError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256


class Embedder:
    """Turns text into vectors."""

    def __init__(self, model: str) -> None:
        """`model` is a folder, or a Hugging Face repository to download."""
        vocabulary, weights = model_files(model) or _download(model)
        with weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:24]
        tokenizer = Tokenizer.from_file(vocabulary)
        # The published tokenizer pads and cuts everything to 128 tokens.
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        settings = onnxruntime.SessionOptions()
        # One thread, so that embedding in the background leaves the other cores to requests.
        settings.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector. Texts go singly: in a batch, a quantised model's results would mix."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        vector = self._session.run(None, feed)[0][0].mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


def model_files(model: str) -> tuple[Path, Path] | None:
    """The tokenizer and weights in a local folder, or None if this names a repository."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and not model.startswith(("/", ".", "~")):
        return None
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise SetupError(f"The model folder {folder} needs a tokenizer.json and a model.onnx.")
    return folder / "tokenizer.json", weights


def _download(repository: str) -> tuple[Path, Path]:
    def fetch(*names: str) -> Path:
        # A copy from an earlier run comes first, so that a restart needs no network.
        attempts = [(name, offline) for offline in (True, False) for name in names]
        for name, offline in attempts[:-1]:
            with suppress(EntryNotFoundError):
                return Path(hf_hub_download(repository, name, local_files_only=offline))
        return Path(hf_hub_download(repository, names[-1]))

    return fetch("tokenizer.json"), fetch(*_WEIGHTS)
