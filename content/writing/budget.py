"""The day's cap on a model's tokens, for the whole gateway and for each caller."""

import math
from dataclasses import dataclass

from fanlight.capabilities.calls.callers import OPERATOR, Caller
from fanlight.capabilities.calls.ports import Limiter
from fanlight.capabilities.definition.rates import Rate, Window

_DAY = 86_400
_MOST_UNITS = 10_000
"""A window keeps an entry for each unit, so a unit is many tokens."""
_CALLER_SHARE, _LEAST_CALLER_TOKENS = 0.1, 30_000


class OverBudget(Exception):
    """A request does not fit in what is left of the last 24 hours' tokens."""

    def __init__(self, message: str, *, is_shared: bool = True) -> None:
        super().__init__(message)
        self.is_shared = is_shared
        """Whether it is so for every caller."""


@dataclass(frozen=True)
class Reservation:
    """Tokens that are set aside for one request."""

    windows: list[Window]
    units: int


class Budget:
    """Sets aside the most that a request can cost before it is sent, so that none can overdraw."""

    def __init__(self, limiter: Limiter, tokens_per_day: int) -> None:
        self._limiter, self._unit = limiter, math.ceil(tokens_per_day / _MOST_UNITS)
        least = min(_LEAST_CALLER_TOKENS, tokens_per_day / 2)
        self.caller_tokens = math.ceil(max(_CALLER_SHARE * tokens_per_day, least))
        self._whole = Window("model-tokens", Rate(tokens_per_day // self._unit, _DAY))
        self._each = Rate(self.caller_tokens // self._unit, _DAY)

    async def reserve(self, caller: Caller, tokens: int) -> Reservation:
        own = [] if caller is OPERATOR else [Window("model-tokens", self._each, caller.id)]
        reservation = Reservation([self._whole, *own], math.ceil(tokens / self._unit))
        if any(reservation.units > window.rate.count for window in reservation.windows):
            raise OverBudget("One question needs more of the day's tokens than a caller may have.")
        verdict = await self._limiter.take(reservation.windows, reservation.units)
        if not verdict.allowed:
            is_shared = verdict.quotas[0].remaining < reservation.units
            raise OverBudget("The gateway's tokens for the day are spent.", is_shared=is_shared)
        return reservation

    async def settle(self, reservation: Reservation, tokens: int) -> None:
        """Charge what a request really cost."""
        more = math.ceil(tokens / self._unit) - reservation.units
        if more < 0:
            await self._limiter.give_back(reservation.windows, -more)
        for window in reservation.windows if more > 0 else ():
            verdict = await self._limiter.take([window], min(more, window.rate.count))
            if not verdict.allowed and (rest := verdict.quotas[0].remaining):
                await self._limiter.take([window], rest)
