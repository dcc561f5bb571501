"""The vocabulary of rate limits."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from .standard_failures import RateLimited

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_RATE = re.compile(r"(\d+)\s*(?:/|per)\s*(\d*)\s*(second|minute|hour|day)s?")


@dataclass(frozen=True, slots=True)
class Rate:
    """A limit of `count` hits in any `seconds`."""

    count: int
    seconds: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _RATE.fullmatch(text.strip().lower())
        if not match or not int(match[1]) or not int(match[2] or 1):
            raise ValueError(f"{text!r} is not a rate. Write it as '5/minute' or '20/10 seconds'.")
        return cls(int(match[1]), int(match[2] or 1) * _SECONDS[match[3]])


class Limits(NamedTuple):
    """A capability's own limits."""

    each: tuple[Rate, ...] = ()
    """For each caller. All of them hold."""
    total: Rate | None = None
    """For all callers together."""


class Window(NamedTuple):
    """One moving window: a policy's rate, for one caller or (with none) for all together."""

    policy: str
    rate: Rate
    caller: str | None = None


class Quota(NamedTuple):
    """What is left of a window. `reset` is the seconds until it has more room."""

    window: Window
    remaining: int
    reset: int


class Verdict(NamedTuple):
    """A limiter's decision, with what is left in each window."""

    allowed: bool
    quotas: list[Quota]


def refusal(verdict: Verdict, cost: int = 1) -> RateLimited:
    """Explain a refusal by the full window that takes longest to free up."""
    full = [quota for quota in verdict.quotas if quota.remaining < cost]
    window, _, reset = max(full, key=lambda quota: quota.reset)
    wait = max(reset, 1)
    scope = "for each caller" if window.caller else "for all callers together"
    return RateLimited(
        f"The {window.policy!r} limit is {window.rate.count} in {window.rate.seconds} s {scope}. "
        f"Try again in {wait} s.",
        retry_after=wait,
    )
