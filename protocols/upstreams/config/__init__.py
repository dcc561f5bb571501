"""Read an upstreams file. Importing this needs none of the `upstreams` extra."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .entries import Config

_EXTRA = ("dotenv", "httpx2", "json5", "jsonschema", "referencing")


class UpstreamConfigError(ValueError):
    """The file cannot be used. The message is one line, and holds no value from the file."""


def load_config(path: str | os.PathLike[str]) -> "Config":
    """Read a UTCP configuration or an `mcpServers` file. Nothing is started or fetched."""
    if not all(map(find_spec, _EXTRA)):
        raise UpstreamConfigError(
            f"{path}: upstreams need the `upstreams` extra: pip install 'fanlight[upstreams]'."
        )
    from .documents import Malformed
    from .reader import read_config

    try:
        return read_config(Path(path).expanduser().absolute())
    except Malformed as error:
        line = "".join(c if c.isprintable() else " " for c in f"{path}: {error}.")
        raise UpstreamConfigError(line) from None
