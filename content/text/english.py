"""What is known of English apart from any docs: its everyday words, and words for one thing."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from .terms import STEMS, stems_of

_HERE = Path(__file__).parent


def is_everyday(stem: str) -> bool:
    """Return whether chat is full of the word, however rare it is in the docs."""
    return stem in _everyday()


def synonyms(word: str) -> Mapping[str, bool]:
    """Return the stems of a word's synonyms, each with whether the word is its short form."""
    return _synonyms().get("".join(stems_of(word)), {})


@cache
def _everyday() -> frozenset[str]:
    return frozenset(STEMS.analyze((_HERE / "everyday.txt").read_text()))


@cache
def _synonyms() -> dict[str, dict[str, bool]]:
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for line in (_HERE / "synonyms.txt").read_text().splitlines()[1:]:
        words, short = map(STEMS.analyze, line.partition(":")[::2])
        for stem in words:
            found[stem] |= dict.fromkeys([*words, *short[:1]], False)
        for stem in short:
            found[stem] |= dict.fromkeys([*words, *short[:1]], False) | {words[0]: True}
    for stem, others in found.items():
        others.pop(stem, None)
    return found
