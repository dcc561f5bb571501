"""Find an embedding model's files and card, in a folder or on Hugging Face."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

from fanlight.capabilities.errors import SetupError

from .model_card import Card, read_card

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_BASE_MODEL = re.compile(r"^base_model:\s*(?:- )?([\w.-]+/[\w.-]+)", re.MULTILINE)


class Model(NamedTuple):
    card: Card
    tokenizer: Path
    weights: Path


def local_model(model: str) -> Model | None:
    """Return the model in a folder, or None if this names a repository."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and not model.startswith(("/", ".", "~")):
        return None
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise SetupError(f"The model folder {folder} needs a tokenizer.json and a model.onnx.")
    card = read_card(model, lambda name: _text(folder / name))
    return Model(card, folder / "tokenizer.json", weights)


def download(repository: str) -> Model:
    """Download a model, unless an earlier run has, so that a restart needs no network."""
    weights = _fetch(repository, *_WEIGHTS, offline=True)
    if repository == DEFAULT_MODEL:
        card = Card("mean")
    else:
        # The card is fetched before the weights, so with both at hand none of it is lacking.
        is_whole = bool(weights and _fetch(repository, "README.md", offline=True))
        card = _card(repository, offline=is_whole)
    tokenizer = _fetch(repository, "tokenizer.json", offline=True)
    tokenizer = tokenizer or Path(hf_hub_download(repository, "tokenizer.json"))
    if not (weights := weights or _fetch(repository, *_WEIGHTS, offline=False)):
        raise SetupError(f"No model.onnx can be fetched from {repository}.")
    return Model(card, tokenizer, weights)


def _card(repository: str, *, offline: bool) -> Card:
    def text(source: str, name: str) -> str:
        return _text(_fetch(source, name, offline=offline))

    # A conversion to ONNX leaves the card with the model that it was made from.
    base = _BASE_MODEL.search(text(repository, "README.md"))
    if base and not text(repository, "modules.json") and text(base[1], "modules.json"):
        return read_card(repository, partial(text, base[1]))
    return read_card(repository, partial(text, repository))


def _fetch(repository: str, *names: str, offline: bool) -> Path | None:
    for name in names:
        with suppress(EntryNotFoundError, HfHubHTTPError):
            return Path(hf_hub_download(repository, name, local_files_only=offline))
    return None


def _text(file: Path | None) -> str:
    return file.read_text("utf-8-sig", "replace") if file and file.is_file() else ""
