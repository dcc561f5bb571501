"""Read a file that lists dependencies."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from fanlight.capabilities.errors import SetupError

from ...text.decoding import Unreadable, decode
from ..listing import Stamp

T = TypeVar("T")
Registry: TypeAlias = Literal["pypi", "npm"]


class Dependency(NamedTuple):
    registry: Registry
    name: str
    project: Path
    """The folder from which it is imported."""


def read_manifest(file: Path, parser: Callable[[str], T]) -> T | None:
    """Return what a parser makes of a file, or None if there is no such file."""
    try:
        return _parsed(file, Stamp.of(file), parser) if file.is_file() else None
    except (OSError, ValueError, Unreadable) as error:
        raise SetupError(f"Cannot read {file}: {error}") from None


# Manifests are looked at again and again while serving.
@lru_cache(maxsize=1024)
def _parsed(file: Path, stamp: Stamp, parser: Callable[[str], Any]) -> Any:
    return parser(decode(file.read_bytes()))
