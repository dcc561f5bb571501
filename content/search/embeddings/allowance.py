"""The day's cap on the queries that are sent away to be embedded."""

import asyncio
import math

from fanlight.capabilities import Context, inject
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.ports import Limiter
from fanlight.capabilities.definition.rates import Rate, Window

from ...settings import SemanticSettings

_DAY, _CALLER_SHARE = 86_400, 0.1


class Allowance:
    """Counts queries for the whole gateway and for each caller. A local model has no cap."""

    def __init__(self, settings: SemanticSettings = inject(), limiter: Limiter = inject()) -> None:
        self.problem: str | None = None
        self._limiter, self._is_capped = limiter, settings.semantic_url is not None
        count = settings.semantic_queries_per_day
        self._whole, self._each = Rate(count, _DAY), Rate(math.ceil(count * _CALLER_SHARE), _DAY)

    def take(self, context: Context) -> bool:
        """Return whether one more query may be embedded. Call it from a handler's thread."""
        if not (self._is_capped and context.loop):
            return True
        windows = [Window("embedded-queries", self._whole)]
        if context.caller is not OPERATOR:
            windows.append(Window("embedded-queries", self._each, context.caller.id))
        taking = asyncio.run_coroutine_threadsafe(self._limiter.take(windows), context.loop)
        is_allowed, quotas = taking.result(timeout=30)
        is_spent = not (is_allowed or quotas[0].remaining)
        self.problem = "The day's embedded queries are spent. Search is lexical." * is_spent or None
        return is_allowed
