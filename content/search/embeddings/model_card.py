"""Read how an embedding model must be used: its pooling, its prefixes and its length."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from fanlight.capabilities.errors import SetupError

Files: TypeAlias = Callable[[str], str]
"""Gives the text of a model's file, or nothing if it has no such file."""

POOLINGS = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
    "lasttoken": "lasttoken",
}
_MODULES = ("Transformer", "Pooling", "Normalize")
_PREFIXES = (
    ("search_query: ", "search_document: "),
    ("query: ", "passage: "),
    ("Represent this sentence for searching relevant passages: ", ""),
    ("query: ", ""),
)
"""For a query and a passage, as the Nomic, E5, BGE and Arctic families give them in prose."""
_NEEDS_A_PREFIX = re.compile(
    r"(?i)\b(?:must|should|need to|have to|requires?)\b[^.\n]{0,60}\b(?:prefix|instruction|prompt)"
    r"|Instruct: "
)
_NAMED_POOLING = re.compile(r"""pooling: ['"](mean|cls)['"]""")
_DEFAULT_TOKENS, _MOST_TOKENS = 256, 512


@dataclass(frozen=True, slots=True)
class Card:
    pooling: str | None = None
    """None if nothing says."""
    query_prefix: str = ""
    passage_prefix: str = ""
    max_tokens: int = _DEFAULT_TOKENS
    lower_case: bool = False


def read_card(model: str, files: Files) -> Card:
    """Read a model's pooling and prompts. Raise `SetupError` if its vectors would be wrong."""
    try:
        return _read(model, files)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise _refusal(model, f"its card cannot be read ({error})") from error


def _read(model: str, files: Files) -> Card:
    def config(name: str) -> Any:
        return json.loads(files(name) or "{}")

    modules = {m["type"].rpartition(".")[2]: m.get("path") for m in config("modules.json")}
    if others := [name for name in modules if name not in _MODULES]:
        raise _refusal(model, f"its {others[0]} layer is not in its ONNX file")
    readme = files("README.md")
    pooling = _pooling(model, config(f"{modules.get('Pooling') or '1_Pooling'}/config.json"))
    if not pooling and "Pooling" in modules:
        raise _refusal(model, "its pooling settings cannot be read")
    pooling = pooling or next(iter(_NAMED_POOLING.findall(readme)), None)
    heads = [name for name in config("config.json").get("architectures") or () if "For" in name]
    if heads and not pooling:
        raise _refusal(model, f"it is a {heads[0]}, which does not embed sentences")
    limits = config("sentence_bert_config.json")
    prompts = config("config_sentence_transformers.json").get("prompts") or {}
    return Card(
        pooling,
        *_prefixes(model, prompts, readme),
        max_tokens=min(limits.get("max_seq_length") or _DEFAULT_TOKENS, _MOST_TOKENS),
        lower_case=bool(limits.get("do_lower_case")),
    )


def _pooling(model: str, config: dict[str, Any]) -> str | None:
    modes = [k.removeprefix("pooling_mode_") for k, on in config.items() if on is True]
    modes = [POOLINGS.get(mode, mode) for mode in modes if mode != "include_prompt"]
    if isinstance(config.get("pooling_mode"), str):
        modes = [config["pooling_mode"]]
    if len(modes) > 1 or not set(modes) <= set(POOLINGS.values()):
        raise _refusal(model, f"it pools by {' and '.join(modes)}")
    if config.get("include_prompt") is False:
        raise _refusal(model, "it leaves its instruction out of the pooling")
    return next(iter(modes), None)


def _prefixes(model: str, prompts: dict[str, str], readme: str) -> tuple[str, str]:
    if query := prompts.get("query"):
        return query, prompts.get("document") or prompts.get("passage") or ""
    for pair in _PREFIXES:
        if all(re.search(f"[\"'`]{prefix.strip()}", readme) for prefix in pair if prefix):
            return pair
    if any(prompts.values()) or _NEEDS_A_PREFIX.search(readme):
        raise _refusal(
            model,
            "its card asks for a prefix, but not in a known form. Give it as `prompts.query` in "
            "config_sentence_transformers.json, in a local copy",
        )
    return "", ""


def _refusal(model: str, reason: str) -> SetupError:
    return SetupError(f"The model {model} cannot be used for search: {reason}.")
