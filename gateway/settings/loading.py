"""Where settings come from. Flags beat code, which beats variables, which beat the file."""

import logging
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource

from fanlight.capabilities.errors import DefinitionError, SetupError
from fanlight.capabilities.features.settings import is_list, split_list
from fanlight.capabilities.features.setup_files import read_setup_file
from fanlight.capabilities.spelling import closest
from fanlight.content.text.decoding import Unreadable, decode

from .model import Settings

logger = logging.getLogger("fanlight.settings")

FILE = Path("fanlight.toml")
PREFIX = "FANLIGHT_"

Model = TypeVar("Model", bound=BaseModel)


class _Variables(EnvSettingsSource):
    def explode_env_vars(
        self, field_name: str, field: FieldInfo, env_vars: Mapping[str, str | None]
    ) -> dict[str, Any]:
        """Leave FANLIGHT_API_KEYS_FILE out of FANLIGHT_API_KEYS: it is a setting of its own."""
        own = {PREFIX.lower() + name for name in self.settings_cls.model_fields}
        nested = {name: text for name, text in env_vars.items() if name not in own}
        return super().explode_env_vars(field_name, field, nested)

    def prepare_field_value(self, name: str, field: FieldInfo, value: Any, is_complex: bool) -> Any:
        value = super().prepare_field_value(name, field, value, is_complex)
        return split_list(value) if is_list(field) else value


def load_settings(chosen: Mapping[str, Any], others: Collection[str] | None = ()) -> Settings:
    """Complete what code or flags chose from the environment and fanlight.toml.

    `others` names the plugins' settings. With None they are not known yet, so no name is refused.
    """
    if others is not None:
        _check_names(chosen, [*Settings.model_fields, *others])
    loaded = _load(Settings, chosen)
    return Settings.model_construct(loaded.model_fields_set, **dict(loaded))


def load_plugin_settings(model: type[Model], chosen: Mapping[str, Any]) -> Model:
    """Fill a plugin's model from the same sources, in the same order."""
    loaded = _load(model, chosen)
    own = model.model_construct(loaded.model_fields_set, **dict(loaded))
    own.__pydantic_private__ = loaded.__pydantic_private__
    return own


def plugin_fields(models: Iterable[type[BaseModel]]) -> dict[str, FieldInfo]:
    """Return the plugins' settings by their names, each of which must be new."""
    fields: dict[str, FieldInfo] = {}
    for model in models:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise DefinitionError(f"Plugin(settings=) takes a pydantic class, not {model!r}.")
        for name, field in model.model_fields.items():
            if name in fields or name in Settings.model_fields:
                raise DefinitionError(f"{model.__name__}.{name} is a setting already. Rename it.")
            fields[name] = field
    return fields


def _load(model: type[Model], chosen: Mapping[str, Any]) -> Model:
    layered = _layered(model)
    try:
        return cast(Model, layered(**_own(model, chosen)))
    except ValidationError as error:
        fault = error.errors()[0]
        path = [part for part in fault["loc"] if isinstance(part, str)]
        if fault["type"] == "missing" and len(path) == 1:
            flag, variable = path[0].replace("_", "-"), PREFIX + path[0].upper()
            raise SetupError(f"Set --{flag}, {variable}, or {path[0]} in {FILE}.") from None
        label = _label(path, chosen, _variables(layered)()) if path else f"in {model.__name__}"
        if fault["type"] == "extra_forbidden":
            raise SetupError(f"Unknown setting {label}.") from None
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise SetupError(f"Bad setting {label}: {cause}.") from None


@cache
def _layered(model: type[BaseModel]) -> type[BaseSettings]:
    """Return a subclass that also reads the environment and the file."""

    class Layered(
        BaseSettings,
        model,  # type: ignore[misc,valid-type]
        env_prefix=PREFIX,
        env_nested_delimiter="_",
        env_nested_max_split=1,
        enable_decoding=False,
        validate_default=False,
    ):
        @classmethod
        def settings_customise_sources(cls, *_: Any, **given: Any) -> Any:
            in_file = InitSettingsSource(cls, _own(model, _from_file()))
            return given["init_settings"], _variables(cls), in_file

    return Layered


def _own(model: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in model.model_fields}


def _variables(layered: type[BaseSettings]) -> EnvSettingsSource:
    source = _Variables(layered)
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


def _check_names(chosen: Mapping[str, Any], known: Sequence[str]) -> None:
    """Refuse an unknown setting. A variable may be another program's, so that is only a warning."""
    for variable in _variables(_layered(Settings)).env_vars:
        key = variable.removeprefix(PREFIX.lower())
        if key not in known and (near := _nearest(key, known)):
            typed, meant = variable.upper(), PREFIX + near.upper()
            logger.warning("%s is no setting. Did you mean %s?", typed, meant)
    for key in (*chosen, *_from_file()):
        if key not in known:
            near = _nearest(key, known)
            advice = f" Did you mean {near}?" if near else ""
            raise SetupError(f"Unknown setting {_label([key], chosen, ())}.{advice}")


def _nearest(key: str, known: Sequence[str]) -> str | None:
    return next(iter(closest(key, known, 1, least=0.8)), None)


def _label(path: list[str], chosen: Collection[str], variables: Collection[str]) -> str:
    """Name a setting as its user wrote it: in code, as a variable, or in the file."""
    if path[0] in chosen:
        return ".".join(path)
    is_variable = path[0] in variables
    return PREFIX + "_".join(path).upper() if is_variable else f"{'.'.join(path)} in {FILE}"
