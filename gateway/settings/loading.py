"""Where settings come from. Flags beat code, which beats variables, which beat the file."""

import difflib
import logging
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.setup_files import read_setup_file
from fanlight.content.text.decoding import Unreadable, decode

from .model import Settings

logger = logging.getLogger("fanlight.settings")

FILE = Path("fanlight.toml")
PREFIX = "FANLIGHT_"


class _Layered(  # type: ignore[misc]
    BaseSettings,
    Settings,
    env_prefix=PREFIX,
    env_nested_delimiter="_",
    env_nested_max_split=1,
    enable_decoding=False,
):
    @classmethod
    def settings_customise_sources(cls, *_: Any, **given: Any) -> Any:
        return given["init_settings"], _variables(), InitSettingsSource(cls, _from_file())


class _Variables(EnvSettingsSource):
    def explode_env_vars(
        self, field_name: str, field: FieldInfo, env_vars: Mapping[str, str | None]
    ) -> dict[str, Any]:
        """FANLIGHT_API_KEYS_FILE is a setting of its own, and no part of FANLIGHT_API_KEYS."""
        own = {PREFIX.lower() + name for name in Settings.model_fields}
        nested = {name: text for name, text in env_vars.items() if name not in own}
        return super().explode_env_vars(field_name, field, nested)


def load_settings(chosen: Mapping[str, Any]) -> Settings:
    """Complete what code or flags chose from the environment and fanlight.toml."""
    for variable in _variables().env_vars:
        key = variable.removeprefix(PREFIX.lower())
        if key not in Settings.model_fields and (near := _nearest(key)):
            typed, meant = variable.upper(), PREFIX + near.upper()
            logger.warning("%s is no setting. Did you mean %s?", typed, meant)
    try:
        loaded = _Layered(**chosen)
    except ValidationError as error:
        raise SetupError(_explain(error.errors()[0], chosen)) from None
    return Settings.model_construct(loaded.model_fields_set, **dict(loaded))


def _variables() -> EnvSettingsSource:
    source = _Variables(_Layered)
    given = {name: (text or "").strip() for name, text in source.env_vars.items()}
    # Kubernetes sets this in every pod once a Service is named fanlight.
    if given.get(port := f"{PREFIX.lower()}port", "").startswith("tcp://"):
        del given[port]
    # Compose and Kubernetes files often pass an unset variable on as an empty one.
    source.env_vars = {n: v for n, v in given.items() if v and n.startswith(PREFIX.lower())}
    return source


def _from_file() -> dict[str, Any]:
    try:
        data = read_setup_file(FILE)
        return _with_underscores(tomllib.loads(decode(data))) if data else {}
    except (OSError, ValueError, Unreadable) as error:
        raise SetupError(f"Cannot read {FILE}: {error}") from None


def _with_underscores(table: dict[str, Any]) -> dict[str, Any]:
    renamed = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) in renamed:
            raise ValueError(f"{name} is set twice")
        if isinstance(value, list):
            value = [_with_underscores(item) if isinstance(item, dict) else item for item in value]
        renamed[name] = _with_underscores(value) if isinstance(value, dict) else value
    return renamed


def _nearest(key: str) -> str | None:
    close = difflib.get_close_matches(key.lower(), Settings.model_fields, n=1, cutoff=0.8)
    return close[0] if close else None


def _explain(error: ErrorDetails, chosen: Mapping[str, Any]) -> str:
    path = [part for part in error["loc"] if isinstance(part, str)]
    label = ".".join(path)
    if path[0] not in chosen:
        is_variable = path[0] in _variables()()
        label = PREFIX + "_".join(path).upper() if is_variable else f"{label} in {FILE}"
    if error["type"] == "extra_forbidden":
        near = _nearest(path[0]) if len(path) == 1 else None
        return f"Unknown setting {label}." + (f" Did you mean {near}?" if near else "")
    return f"Bad setting {label}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
