"""Keep one odd file from stopping the others."""

from types import TracebackType
from typing import Self

from .progress import Stopped

_MESSAGE_CHARS = 200


class Attempt:
    """A block of work on files that may be odd. If it fails, `error` says how."""

    error: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> bool:
        # A panic in a library that is written in Rust is no `Exception`.
        if kind is None or issubclass(kind, KeyboardInterrupt | SystemExit | Stopped):
            return False
        self.error = " ".join(f"{kind.__name__}: {error}"[:_MESSAGE_CHARS].split()).rstrip(":")
        return True
