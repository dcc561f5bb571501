"""Where settings come from. Flags beat code, which beats variables, which beat the file."""

import difflib
import logging
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fanlight.content.markdown.decoding import Unreadable, decode

from .errors import SetupError
from .settings import Settings

logger = logging.getLogger("fanlight.settings")

FILE = Path("fanlight.toml")
PREFIX = "FANLIGHT_"
# Tables in the file. Their variables are FANLIGHT_<TABLE>_<KEY>.
TABLES = ("interest",)


def load_settings(chosen: Mapping[str, Any]) -> Settings:
    """Complete what code or flags chose from the environment and fanlight.toml."""
    values: dict[str, Any] = {}
    labels: dict[str, str] = {}
    layers = ((_from_file(), f"{{key}} in {FILE}"), (_from_environment(), "{variable}"))
    for layer, label in (*layers, (chosen, "{key}")):
        for key, value in layer.items():
            earlier = values.get(key)
            both_tables = isinstance(earlier, dict) and isinstance(value, dict)
            values[key] = earlier | value if both_tables else value
            labels[key] = label
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SetupError(_explain(error.errors()[0], labels)) from None


def _from_file() -> dict[str, Any]:
    try:
        return _with_underscores(tomllib.loads(decode(FILE.read_bytes())))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, Unreadable) as error:
        raise SetupError(f"Cannot read {FILE}: {error}") from None


def _with_underscores(table: dict[str, Any]) -> dict[str, Any]:
    renamed = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) in renamed:
            raise ValueError(f"{name} is set twice")
        renamed[name] = _with_underscores(value) if isinstance(value, dict) else value
    return renamed


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, text in os.environ.items():
        value = text.strip()
        # Compose and Kubernetes files often pass an unset variable on as an empty one.
        if not variable.startswith(PREFIX) or not value:
            continue
        key = variable.removeprefix(PREFIX).lower()
        if key == "port" and value.startswith("tcp://"):
            continue  # Kubernetes sets this in every pod once a Service is named fanlight.
        table, _, rest = key.partition("_")
        if table in TABLES:
            values.setdefault(table, {})[rest] = value
        elif key in Settings.model_fields:
            values[key] = value
        elif near := _nearest(key):
            logger.warning("%s is no setting. Did you mean %s?", variable, PREFIX + near.upper())
    return values


def _nearest(key: str) -> str | None:
    close = difflib.get_close_matches(key.lower(), Settings.model_fields, n=1, cutoff=0.8)
    return close[0] if close else None


def _explain(error: ErrorDetails, labels: dict[str, str]) -> str:
    path = [part for part in error["loc"] if isinstance(part, str)]
    label = labels[path[0]].format(key=".".join(path), variable=PREFIX + "_".join(path).upper())
    if error["type"] == "extra_forbidden":
        near = _nearest(path[0]) if len(path) == 1 else None
        return f"Unknown setting {label}." + (f" Did you mean {near}?" if near else "")
    return f"Bad setting {label}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
