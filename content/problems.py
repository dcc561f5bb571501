"""What is wrong in the docs, and where."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Self

from fanlight.capabilities import Busy

from .progress import Stopped

NEEDS_PROJECT = "needs --project"
NEEDS_EXTRA = "needs the `formats` extra. In Fanlight's folder, run: pip install '.[formats]'"
_MESSAGE_CHARS = 200


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in a file. It never stops the rest from being served."""

    file: str
    line: int | None
    message: str
    target: str | None = None
    """Of a broken link or include, or the object that an API reference names."""

    def __post_init__(self) -> None:
        # JSON can spell half a surrogate pair, which could be neither stored nor printed.
        object.__setattr__(self, "message", self.message.encode(errors="replace").decode())

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    @property
    def needs_project(self) -> bool:
        return self.message.endswith(NEEDS_PROJECT)

    def under(self, mount: str) -> Self:
        return replace(self, file=mount + self.file) if mount else self


class Attempt:
    """Catches any failure in a block, so that one odd file stops no other. `error` names it."""

    error: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> bool:
        # A panic in a library that is written in Rust is no `Exception`.
        if kind is None or issubclass(kind, KeyboardInterrupt | SystemExit | Stopped | Busy):
            return False
        self.error = " ".join(f"{kind.__name__}: {error}"[:_MESSAGE_CHARS].split()).rstrip(":")
        return True


def grouped(problems: Iterable[Problem]) -> dict[str, list[Problem]]:
    """Group problems by their message, with the commonest first."""
    groups: dict[str, list[Problem]] = defaultdict(list)
    for problem in problems:
        groups[problem.message].append(problem)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def places(problems: list[Problem]) -> Iterator[str]:
    """Name each file that has these problems once, with its first line and how many more it has."""
    first = {problem.file: problem for problem in reversed(problems)}
    for file, count in Counter(problem.file for problem in problems).items():
        notes = [first[file].target, f"+{count - 1}" if count > 1 else None]
        yield first[file].place + (f" ({' '.join(filter(None, notes))})" if any(notes) else "")


def project_advice(faults: Iterable[Problem], omissions: Iterable[Problem]) -> str | None:
    counts = {
        noun: sum(problem.needs_project for problem in problems)
        for noun, problems in (("include", faults), ("API reference", omissions))
    }
    parts = [f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n]
    if not parts:
        return None
    verb = "needs" if sum(counts.values()) == 1 else "need"
    return (
        f"{' and '.join(parts)} {verb} files outside the docs folder. "
        "Name the folder that holds the whole project with --project DIR."
    )
