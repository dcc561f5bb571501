"""Variables: UTCP's, which carry their manual's name, and the plain ones of `mcpServers`."""

import os
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from .documents import Malformed, at, read_text
from .placeholders import CALLER
from .secrets import Secrets

_UTCP = re.compile(r"\$\{(\w+)\}|\$(?!ref\b)(\w+)", re.ASCII)
_PLAIN = re.compile(r"\$\{(?:env:)?([\w:.-]+?)(?::-([^}]*))?\}", re.ASCII)
_STEP_OUTPUT = re.compile(r"CMD_\d+_OUTPUT")


def read_dotenv(path: Path) -> dict[str, str]:
    """Read a dotenv file. A missing one is empty, since a deployment may use the environment."""
    with at(path.name):
        values = dotenv_values(stream=StringIO(read_text(path, is_optional=True)))
    return {name: value for name, value in values.items() if value}


@dataclass(frozen=True)
class Scope:
    """The variables that one manual can read. In `shop`, `${KEY}` reads `shop_KEY` alone."""

    values: Mapping[str, str] = field(repr=False)
    secrets: Secrets
    prefix: str = ""

    def within(self, manual: str) -> "Scope":
        # Doubled, so that the manual `a` cannot read what belongs to `a_b`.
        prefix = re.sub(r"\W", "_", manual).replace("_", "__")
        return Scope(self.values, self.secrets, f"{prefix}_")

    def get(self, name: str) -> str | None:
        if self.prefix and name.startswith("_"):
            return None
        value = self.values.get(self.prefix + name)
        if value is not None:
            self.secrets.consider(name, value)
        return value

    def own_values(self) -> dict[str, str]:
        return {name: text for name, text in self.values.items() if name.startswith(self.prefix)}

    def fill(self, data: Any) -> Any:
        """Substitute in UTCP's way, `${NAME}` and `$NAME`, throughout JSON data."""
        return self._walk(data, self._fill_text)

    def fill_plain(self, server: dict[str, Any]) -> Any:
        """Substitute `${NAME}`, `${NAME:-default}` and `${env:NAME}` throughout a server."""
        own = server["env"] if isinstance(server.get("env"), dict) else {}

        def fill_text(text: str, key: str) -> str:
            if key in own and text.startswith("$") and (value := self.get(text[1:])):
                return value  # Gemini CLI's way to pass a variable on.
            return _PLAIN.sub(partial(self._plain_value, own if key == "args" else ()), text)

        return self._walk(server, fill_text)

    def _walk(self, data: Any, change: Callable[[str, str], str], key: str = "") -> Any:
        if isinstance(data, list):
            return [self._walk(item, change, key) for item in data]
        if not isinstance(data, dict):
            return change(data, key) if isinstance(data, str) else data
        filled = {}
        for name, value in data.items():
            with at(name):
                filled[name] = self._walk(value, change, name)
        return filled

    def _fill_text(self, text: str, key: str) -> str:
        # A text manual's own variables are filled tool by tool, where a quote cannot break it.
        if key == "content":
            return text

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if (known := self.get(name)) is not None:
                return known
            if key == "command" and (found[2] or _belongs_to_shell(name, text)):
                return found[0]
            # Without braces this may be part of a password, which an error must not repeat.
            if found[2] and not (name.isupper() and found[0] in text.split()):
                return found[0]
            raise self._missing(name)

        return _UTCP.sub(value, text)

    def _plain_value(self, servers_own: Container[str], found: re.Match[str]) -> str:
        if found[1].startswith(CALLER):
            return found[0]
        value = self.get(found[1]) or found[2]
        if value is None and found[1] not in self.values:
            if found[1] in servers_own:
                return found[0]  # The server expands it, as `mcp-remote` does in a header.
            raise self._missing(found[1])
        return value or ""

    def _missing(self, name: str) -> Malformed:
        if ":" in name:
            return Malformed(f"${{{name}}} needs an editor. Use an environment variable instead")
        if not self.prefix:
            return Malformed(f"the variable {name} is not set")
        return Malformed(
            f"the variable {self.prefix}{name} is not set (a manual's variables carry its name). "
            "Set it in `variables`, a dotenv file or the environment"
        )


def _belongs_to_shell(name: str, command: str) -> bool:
    is_assigned = re.search(rf"(?<![\w${{]){name}\b", command)
    return bool(is_assigned or _STEP_OUTPUT.fullmatch(name) or name in os.environ)
