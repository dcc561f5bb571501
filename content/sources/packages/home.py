"""The folder of the cache in which one package's files are kept, and which workers share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec

from fanlight.capabilities.errors import SetupError

from ...problems import NEEDS_EXTRA
from ...progress import Progress
from .package import Unavailable

log = logging.getLogger("fanlight.content")
T = TypeVar("T")


class Home:
    """Downloads take the lock `fetch`. What is served changes only under the lock `files`."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self._progress = path, progress

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            held = self._progress.lock(self.path / f"{name}.lock")
        except OSError as error:
            raise SetupError(f"A package needs a cache_dir to write to: {error}") from None
        with held:
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="draft-", dir=self.path) as folder:
            yield Path(folder)

    def read(self, name: str, kind: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((self.path / name).read_bytes(), type=kind)
        return None

    def write(self, name: str, value: object) -> None:
        draft = self.path / f"{name}.draft"
        draft.write_bytes(msgspec.json.encode(value))
        draft.replace(self.path / name)


@dataclass
class Outcome:
    error: Unavailable | None = None


@contextmanager
def attempt() -> Iterator[Outcome]:
    """Catch any failure, since a stranger's package must stop no other. Paths are only logged."""
    outcome = Outcome()
    try:
        yield outcome
    except Unavailable as error:
        outcome.error = error
    except ImportError:
        outcome.error = Unavailable(f"it {NEEDS_EXTRA}")
    except Exception as error:
        log.debug("A package cannot be read.", exc_info=True)
        cause = getattr(error, "strerror", None) or type(error).__name__
        outcome.error = Unavailable(f"it cannot be read ({cause})")
