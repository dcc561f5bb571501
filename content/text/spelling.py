"""Find the names that are spelled like a wrong one, without comparing it with each."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, pairwise

COMPARED_CHARS = 64


class Spellings:
    """Finds the known names that a mistyped one is close to."""

    def __init__(self, names: Iterable[str]) -> None:
        self._sizes: dict[str, int] = {}
        self._holders: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            pairs = _pairs(name)
            self._sizes[name] = len(pairs)
            for pair in pairs:
                self._holders[pair].append(name)

    def like(self, wrong: str, limit: int) -> list[str]:
        """The names that share most of their pairs of letters with this one, best first."""
        pairs = _pairs(wrong)
        shared = Counter(chain.from_iterable(self._holders.get(pair, ()) for pair in pairs))
        return heapq.nlargest(
            limit,
            self._sizes,
            key=lambda name: shared.get(name, 0) / (len(pairs) + self._sizes[name]),
        )


def _pairs(name: str) -> set[tuple[str, str]]:
    return set(pairwise(f" {name[:COMPARED_CHARS].casefold()} "))
