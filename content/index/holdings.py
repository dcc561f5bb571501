"""What an index on disk holds, and when to stop amending it."""

from collections.abc import Set
from dataclasses import dataclass

_LEAST_ALLOWANCE, _ALLOWED_SHARE = 20, 0.1


@dataclass(frozen=True, slots=True)
class Holdings:
    keys: frozenset[int] = frozenset()
    ghosts: int = 0
    """Pages that were removed. BM25 counts their words until the index is written afresh."""

    def after(self, keys: Set[int]) -> "Holdings":
        return Holdings(frozenset(keys), self.ghosts + len(self.keys - keys))

    def is_worth_amending(self, keys: Set[int]) -> bool:
        allowed = max(_LEAST_ALLOWANCE, _ALLOWED_SHARE * len(keys))
        return self.ghosts + len(self.keys - keys) <= allowed
