"""What to serve, where to cache it, and the error for a folder that cannot be served."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path


class ContentError(Exception):
    """The folder cannot be served. The message is one line that names the cause."""


def cache_root(chosen: Path | None) -> Path:
    return Path(chosen or user_cache_path("fanlight")).expanduser().absolute()


def _never(route: str) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class ContentOptions:
    root: Path
    name: str
    exclude: tuple[str, ...] = ()
    """Patterns in gitignore syntax."""
    semantic: bool = False
    semantic_model: str | None = None
    """A Hugging Face repository or a local folder."""
    cache_dir: Path | None = None
    watch: bool = True
    one_shot: bool = False
    """Wait for the vectors: a command that answers once has no later moment to use them."""
    max_file_bytes: int = 10 * 1024 * 1024
    max_query_chars: int = 2000
    is_reserved: Callable[[str], bool] = _never
    """Whether one of the gateway's own routes shadows a page's route."""
