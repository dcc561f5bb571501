"""Bound the checks whose time can grow faster than their input: backtracking, and hashing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NoReturn

import regex

# A budget starts small, and each value that is checked adds to it.
_FIRST_SECONDS = 0.005
_SECONDS_FOR_A_VALUE, _SECONDS_FOR_A_CHARACTER = 10e-6, 0.25e-6
_KEYS_AT_ONCE = 256


class OverBudget(Exception):
    """A check took too long. It is no `ValueError`, after which a union would try again."""


@dataclass(slots=True)
class _Budget:
    seconds: float = _FIRST_SECONDS
    refusal: str = ""
    keys: set[Any] = field(default_factory=set)
    untried: list[Any] = field(default_factory=list)

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        raise OverBudget(self.refusal)


_budget: ContextVar[_Budget] = ContextVar("budget")
_compile = lru_cache(maxsize=4096)(regex.compile)


@contextmanager
def time_limit() -> Iterator[None]:
    """Give a block's checks one budget of time, and raise `OverBudget` if they use it up."""
    budget = _Budget()
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)
    # A validator may have taken the error for a mismatch, which `not` turns into a match.
    if budget.refusal:
        raise OverBudget(budget.refusal)


def search(pattern: str, text: str) -> bool:
    """Return whether a pattern in Python's dialect is found in the text."""
    budget, compiled = _budget.get(), _compile(pattern)
    if budget.refusal:
        raise OverBudget(budget.refusal)
    budget.seconds += _SECONDS_FOR_A_VALUE + len(text) * _SECONDS_FOR_A_CHARACTER
    started = time.thread_time()
    try:
        found = compiled.search(text, concurrent=False, timeout=max(budget.seconds, 0))
    except (TimeoutError, MemoryError):
        reason = f"Some text takes too long to check against the pattern {pattern!r}"
        budget.refuse(f"{reason}. Correct it, or send a shorter one")
    budget.seconds -= time.thread_time() - started
    return found is not None


def try_as_key(value: Any) -> Any:
    """Return a set's item or a dict's key, having timed how long a set takes to add it.

    Python hashes numbers and UUIDs predictably, so a caller can choose thousands that collide.
    """
    budget = _budget.get()
    budget.untried.append(value)
    if len(budget.untried) == _KEYS_AT_ONCE:
        _try_keys(budget)
    return value


def _try_keys(budget: _Budget) -> None:
    keys, budget.untried = budget.untried, []
    with suppress(TypeError):  # Pydantic has its own error for a value that cannot be hashed.
        started = time.thread_time()
        hash(tuple(keys))  # Large keys are slow to hash even when none collide.
        hashed = time.thread_time()
        budget.keys.update(keys)
        earned = len(keys) * _SECONDS_FOR_A_VALUE + 4 * (hashed - started)
        budget.seconds += earned - (time.thread_time() - hashed)
    if budget.seconds < 0:
        budget.refuse("The hashes of a set's items or an object's keys collide. Send fewer at once")
