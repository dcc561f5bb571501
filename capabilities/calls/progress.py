"""How far a call is."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

_LONGEST_MESSAGE = 500


@dataclass(frozen=True, slots=True)
class Progress:
    """Collects the work's reports. Each raises `Stopped` once `stop` has been called."""

    done: float
    total: float | None = None
    message: str | None = None

    @classmethod
    def of(cls, done: float, total: float | None, message: object) -> Self:
        """Make a report, leaving out an odd value rather than failing the call for it."""
        text = str(message or "")[:_LONGEST_MESSAGE].encode(errors="replace").decode()
        return cls(_finite(done) or 0, _finite(total), text or None)

    @property
    def text(self) -> str:
        total = "" if self.total is None else f" of {self.total:,.15g}"
        return f"{self.done:,.15g}{total}" + (f": {self.message}" if self.message else "")


ProgressCallback: TypeAlias = Callable[[Progress], object]


def _finite(number: float | None) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return number if type(number) is int else float(number)
