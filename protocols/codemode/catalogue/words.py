"""The words of a tool, and those of a query with the others that each may stand for."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import TypeAlias

from fanlight.content.text.english import synonyms
from fanlight.content.text.terms import STEMS, STOP_WORDS, prepare

Meanings: TypeAlias = dict[str, float]
"""Stems, each with how surely it is what was meant."""

_MOST_WORDS = 40
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_\ud800-\udfff]")
_STOP_STEMS = frozenset(STEMS.analyze(" ".join(STOP_WORDS))) - {"me"}
_SHORT_FORM, _RELATED, _IN_PHRASE = 1.0, 0.7, 0.5


def stems_of(text: str) -> list[str]:
    return [stem for stem in all_stems(text) if stem not in _STOP_STEMS]


def meanings_of(query: str) -> list[Meanings]:
    """Return what each word of a query may mean, or each phrase such as `get rid of`."""
    stems, found = all_stems(query)[:_MOST_WORDS], {}
    for start, stem in enumerate(stems):
        meanings = dict.fromkeys(_wording().get((stem,), ()), _RELATED)
        if stem not in _STOP_STEMS:
            others = synonyms(stem).items()
            meanings |= {other: _SHORT_FORM if is_short else _RELATED for other, is_short in others}
            meanings[stem] = 1.0
        phrases = {tuple(stems[start:][:size]) for size in (2, 3)} - {(stem,)}
        if meant := [word for phrase in phrases for word in _wording().get(phrase, ())]:
            meanings = {word: weight * _IN_PHRASE for word, weight in meanings.items()}
            meanings |= dict.fromkeys(meant, _RELATED)
        if meanings:
            found[stem] = meanings
    return list(found.values())


def all_stems(text: str) -> list[str]:
    return STEMS.analyze(prepare(spaced(text)))


def spaced(text: str) -> str:
    """Part camelCase and snake_case, and drop what UTF-8 cannot hold."""
    return _HUMP.sub(" ", text)


@cache
def _wording() -> dict[tuple[str, ...], list[str]]:
    found: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in Path(__file__).with_name("wording.txt").read_text("utf-8").splitlines()[1:]:
        phrases, _, words = line.partition(":")
        for phrase in phrases.split(","):
            found[tuple(all_stems(phrase))] += all_stems(words)
    return dict(found)
