"""Flags, generated from the settings."""

import argparse
from collections.abc import Iterable
from typing import Any, NoReturn, get_origin

from ..errors import SetupError
from ..settings import SECRET_SETTINGS, Settings, split_list
from ..sources import TABLES

ALL = tuple(n for n in Settings.model_fields if n not in (*SECRET_SETTINGS, *TABLES))
SWITCHES = tuple(n for n in ALL if Settings.model_fields[n].annotation is bool)
HTTP_ONLY = (
    *("host", "port", "workers", "trusted_proxies", "allowed_origins", "private"),
    *("public_metrics", "request_limit", "page_limit", "execute_limit", "execute_total_limit"),
    *("max_body_bytes", "max_json_depth", "upload_seconds", "task_seconds", "drain_seconds"),
)


class Parser(argparse.ArgumentParser):
    def __init__(
        self, command: str, description: str, settings: Iterable[str], *, add_help: bool = True
    ) -> None:
        super().__init__(
            prog=f"fanlight {command}".strip(),
            description=description,
            add_help=add_help,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        for name in settings:
            self._add_setting(name)

    def takes_docs(self) -> "Parser":
        self.add_argument("docs", nargs="?", metavar="DOCS", help="the folder of Markdown")
        self.usage = "%(prog)s [DOCS] [options]"
        return self

    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}; see `{self.prog} --help`.")

    def _add_setting(self, name: str) -> None:
        field = Settings.model_fields[name]
        options: dict[str, Any] = {"help": field.description}
        if name in SWITCHES:
            options["action"] = "store_true"
        elif get_origin(field.annotation) is tuple:
            options |= {"action": "extend", "type": split_list, "metavar": "A,B"}
        else:
            options["metavar"] = name.rpartition("_")[2].upper()
            if field.default is not None:
                options["help"] = f"{field.description} Default: {field.default}."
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
