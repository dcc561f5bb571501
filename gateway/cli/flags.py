"""Flags, generated from the settings."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import Mark, is_list, split_list

from ..settings.model import Settings, marked

ALL = tuple(n for n in Settings.model_fields if n not in marked(Mark.NO_FLAG))
SWITCHES = tuple(n for n in ALL if Settings.model_fields[n].annotation is bool)


class OneFolder(argparse.Action):
    """Refuses a second docs folder, which would take the first one's place in silence."""

    def __call__(
        self, parser: argparse.ArgumentParser, found: Any, value: Any, flag: str | None = None
    ) -> None:
        if getattr(found, self.dest, value) != value:
            parser.error("name one docs folder, or give each as --source NAME=FOLDER")
        setattr(found, self.dest, value)


class Parser(argparse.ArgumentParser):
    """Reads a command's flags, one for each of the settings given."""

    def __init__(
        self,
        command: str,
        description: str,
        settings: Iterable[str],
        *,
        plugin_fields: Mapping[str, FieldInfo] = {},
        add_help: bool = True,
    ) -> None:
        super().__init__(
            prog=f"fanlight {command}".strip(),
            description=description,
            add_help=add_help,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        fields = {**Settings.model_fields, **plugin_fields}
        for name in settings:
            if name in fields and Mark.NO_FLAG not in fields[name].metadata:
                self._add_setting(name, fields[name])

    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}; see `{self.prog} --help`.")

    def _add_setting(self, name: str, field: FieldInfo) -> None:
        options: dict[str, Any] = {"help": field.description or ""}
        if field.annotation is bool:
            is_off = field.default is False
            options["action"] = "store_true" if is_off else argparse.BooleanOptionalAction
        elif Mark.REPEATED in field.metadata:
            options |= {"action": "append", "dest": name, "metavar": "NAME=VALUE"}
            name = name.removesuffix("s")
        elif is_list(field):
            options |= {"action": "extend", "type": split_list, "metavar": "A,B"}
        else:
            options["metavar"] = name.rpartition("_")[2].upper()
            if name == "docs":
                options["action"] = OneFolder
            if field.default not in (None, PydanticUndefined):
                options["help"] += f" Default: {field.default}."
        options["help"] = options["help"].strip().replace("%", "%%")
        self.add_argument(_flag(name), **options)


def command_first(words: list[str]) -> list[str]:
    """Move the command in front of any flags that come before it."""
    bare = {*map(_flag, SWITCHES), "--json", "--yes", "--help", "-h"}
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 1 if words[at] in bare or "=" in words[at] else 2
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"
