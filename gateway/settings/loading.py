"""Where settings come from. Flags beat code, which beats variables, which beat the file."""

import json
import logging
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource

from fanlight.capabilities.errors import DefinitionError, SetupError
from fanlight.capabilities.features.settings import is_list, split_list
from fanlight.capabilities.features.setup_files import read_setup_file
from fanlight.capabilities.spelling import closest
from fanlight.content.text.decoding import Unreadable, decode

from ..access.grants import GrantsTable
from ..access.settings import AccessSettings
from .model import Settings

logger = logging.getLogger("fanlight.settings")

FILE = Path("fanlight.toml")
PREFIX = "FANLIGHT_"
_GRANTS = "grants"
_OTHER_FLAGS = ("help", "json", "lean", "source", "url", "yes")

Model = TypeVar("Model", bound=BaseModel)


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
        table = _own({**_from_file(), _GRANTS: {}})
        in_file = {name: _with_underscores(value) for name, value in table.items()}
        return given["init_settings"], _variables(), InitSettingsSource(cls, in_file)


class _Variables(EnvSettingsSource):
    def explode_env_vars(
        self, field_name: str, field: FieldInfo, env_vars: Mapping[str, str | None]
    ) -> dict[str, Any]:
        """Read only a table from several variables. FANLIGHT_TOOLS_DIR is no part of `tools`."""
        return {} if is_list(field) else super().explode_env_vars(field_name, field, env_vars)


def load_settings(chosen: Mapping[str, Any], others: Collection[str] | None = ()) -> Settings:
    """Complete what code or flags chose from the environment and fanlight.toml.

    `others` names the plugins' settings. With None they are not known yet, so no name is refused.
    """
    if others is not None:
        _check_names(chosen, [*Settings.model_fields, *others])
    with _explaining(chosen):
        loaded = _Layered(**_own({**chosen, _GRANTS: _grants(chosen, _from_file())}))
    return Settings.model_construct(loaded.model_fields_set, **dict(loaded))


def reload_grants(chosen: Mapping[str, Any], others: Collection[str], file: Path) -> GrantsTable:
    """Read them again. A misspelt `[grants]` is refused, or it would take everyone's away."""
    _check_keys(table := _from_file(file), (), [*Settings.model_fields, *others])
    return _grants(chosen, table)


def _grants(chosen: Mapping[str, Any], table: Mapping[str, Any]) -> GrantsTable:
    """Take the whole table from one source. Its keys are claims, in which a dash stays a dash."""
    given = {**table, **_from_variables(), **chosen}
    with _explaining(chosen):
        return AccessSettings(grants=given.get(_GRANTS, {})).grants


def load_plugin_settings(model: type[Model], chosen: Mapping[str, Any]) -> Model:
    """Fill a plugin's model from the same sources, in the same order."""
    given = {**_from_file(), **_from_variables(), **chosen}
    fields = model.model_fields
    names = {field.alias or name: name for name, field in fields.items()}
    values = {key: _from_text(given[n], fields[n]) for key, n in names.items() if n in given}
    with _explaining(chosen, names):
        return model.model_validate(values, by_name=True)


def plugin_fields(models: Iterable[type[BaseModel]]) -> dict[str, FieldInfo]:
    """Return the plugins' settings by their names, each of which must be new."""
    fields: dict[str, FieldInfo] = {}
    for model in models:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise DefinitionError(f"Plugin(settings=) takes a pydantic class, not {model!r}.")
        for name, field in model.model_fields.items():
            if name in fields or name in Settings.model_fields or name in _OTHER_FLAGS:
                raise DefinitionError(f"{model.__name__}.{name} is a setting already. Rename it.")
            fields[name] = field
    return fields


def _from_text(value: object, field: FieldInfo) -> object:
    """Read a list or a table that a flag or a variable gives as JSON, or a list with commas."""
    is_text = field.annotation in (str, str | None, SecretStr, SecretStr | None)
    if isinstance(value, str) and value.startswith(("[", "{")) and not is_text:
        with suppress(ValueError):
            return json.loads(value)
    return split_list(value) if is_list(field) else value


@contextmanager
def _explaining(chosen: Mapping[str, Any], aliases: Mapping[str, str] = {}) -> Iterator[None]:
    """Turn a validation error into one line that names the setting as its user wrote it."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        path = [aliases.get(part, part) for part in fault["loc"] if isinstance(part, str)]
        if fault["type"] == "missing" and len(path) == 1:
            flag, variable = path[0].replace("_", "-"), PREFIX + path[0].upper()
            raise SetupError(f"Set --{flag}, {variable}, or {path[0]} in {FILE}.") from None
        label = _label(path, chosen) if path else f"in {error.title}"
        if fault["type"] == "extra_forbidden":
            raise SetupError(f"Unknown setting {label}.") from None
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise SetupError(f"Bad setting {label}: {cause}.") from None


def _own(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in Settings.model_fields}


def _variables() -> EnvSettingsSource:
    source = _Variables(_Layered)
    given = {name: (text or "").strip() for name, text in source.env_vars.items()}
    # Kubernetes sets this in every pod once a Service is named fanlight.
    if given.get(port := f"{PREFIX.lower()}port", "").startswith("tcp://"):
        del given[port]
    # Compose and Kubernetes files often pass an unset variable on as an empty one.
    source.env_vars = {n: v for n, v in given.items() if v and n.startswith(PREFIX.lower())}
    return source


def _from_variables() -> dict[str, Any]:
    return {name.removeprefix(PREFIX.lower()): text for name, text in _variables().env_vars.items()}


def _from_file(file: Path = FILE) -> dict[str, Any]:
    try:
        data = read_setup_file(file)
        table = tomllib.loads(decode(data)) if data else {}
    except (OSError, ValueError, Unreadable) as error:
        raise SetupError(f"Cannot read {FILE}: {error}") from None
    return _renamed(table)


def _renamed(table: dict[str, Any]) -> dict[str, Any]:
    """Spell a table's keys with underscores, where the file may have dashes."""
    renamed = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in renamed:
            raise SetupError(f"Cannot read {FILE}: {name} is set twice")
        renamed[name] = value
    return renamed


def _with_underscores(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_underscores(item) for name, item in _renamed(value).items()}
    return list(map(_with_underscores, value)) if isinstance(value, list) else value


def _check_names(chosen: Mapping[str, Any], known: Sequence[str]) -> None:
    """Refuse an unknown setting. A variable may be another program's, so that is only a warning."""
    for variable in _variables().env_vars:
        key = variable.removeprefix(PREFIX.lower())
        if key not in known and (near := _nearest(key, known)):
            typed, meant = variable.upper(), PREFIX + near.upper()
            logger.warning("%s is no setting. Did you mean %s?", typed, meant)
    _check_keys([*chosen, *_from_file()], chosen, known)


def _check_keys(keys: Iterable[str], chosen: Collection[str], known: Sequence[str]) -> None:
    for key in keys:
        if key not in known:
            near = _nearest(key, known)
            advice = f" Did you mean {near}?" if near else ""
            raise SetupError(f"Unknown setting {_label([key], chosen)}.{advice}")


def _nearest(key: str, known: Sequence[str]) -> str | None:
    return next(iter(closest(key, known, 1, least=0.8)), None)


def _label(path: list[str], chosen: Collection[str]) -> str:
    """Name a setting as its user wrote it: in code, as a variable, or in the file."""
    if path[0] in chosen:
        return ".".join(path)
    variables = _variables()
    is_variable = path[0] in variables() or PREFIX.lower() + path[0] in variables.env_vars
    return PREFIX + "_".join(path).upper() if is_variable else f"{'.'.join(path)} in {FILE}"
