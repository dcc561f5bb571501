"""An app that writes its settings to `settings.json`, and then stops the start."""

import json
from pathlib import Path

from pydantic import SecretStr

from fanlight.capabilities import inject
from fanlight.gateway import Gateway, Settings, SetupError


def as_data(value):
    if isinstance(value, tuple):
        return list(map(as_data, value))
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return str(value) if isinstance(value, Path) else value


def probe(settings: Settings = inject()) -> None:
    values = {name: as_data(getattr(settings, name)) for name in type(settings).model_fields}
    Path("settings.json").write_text(json.dumps(values, default=str))
    raise SetupError("The settings have been written down.")


gateway = Gateway(services={Path: probe})
