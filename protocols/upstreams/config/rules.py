"""Who may use a tool, a resource or a prompt, by its upstream's options."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, TypeAlias

from fanlight.capabilities.definition.rates import Rate

from .policy import Policy

Matcher: TypeAlias = Callable[[str], bool]
"""Whether a pattern means the thing in question."""


class Rules(NamedTuple):
    """What a policy says of one thing."""

    is_served: bool
    is_public: bool
    scopes: tuple[str, ...]
    needs_approval: bool
    limits: tuple[Rate, ...]

    @classmethod
    def of(cls, policy: Policy, allows: Matcher, publishes: Matcher, closes: Matcher) -> Self:
        """Apply a policy. The matchers judge `allow`, `public`, and the restricting patterns."""
        scopes = {s for pattern in filter(closes, policy.scopes) for s in policy.scopes[pattern]}
        rates = (rate for pattern in filter(closes, policy.limit) for rate in policy.limit[pattern])
        return cls(
            is_served=any(map(allows, policy.allow)) and not any(map(closes, policy.deny)),
            is_public=any(map(publishes, policy.public)) and not scopes,
            scopes=tuple(sorted(scopes)),
            needs_approval=any(map(closes, policy.approval)),
            limits=_strictest(map(Rate.parse, rates)),
        )


def _strictest(rates: Iterable[Rate]) -> tuple[Rate, ...]:
    """Keep the lowest count for each length of time."""
    ordered = sorted(rates, key=lambda rate: (rate.seconds, -rate.count))
    return tuple({rate.seconds: rate for rate in ordered}.values())
