"""Guess what a word that no page has was meant to be."""

import math
import re
import string
from collections.abc import Mapping
from itertools import chain

from ..text.english import is_everyday, synonyms
from ..text.terms import STOP_WORDS, WORD, camel_parts, folded, stems_of
from .questions import Part
from .vocabulary import Vocabulary

_MOST_TRIES, _PROSE_WORDS = 4, 10
_KEYS = {
    key: (row, column + row / 2)
    for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for column, key in enumerate(keys)
}
_SOUND_ALIKE = ("aeiou", "iy", "csz", "ckq", "gj", "bp", "dt", "fvw")


def corrected(
    parts: list[Part], vocabulary: Vocabulary, natives: Mapping[str, object]
) -> tuple[list[Part], dict[str, str]]:
    """Correct the query's typos to words that some page has, and return how each was written."""
    guesses: dict[str, str] = {}
    tries, is_prose = 0, sum(len(part.text.split()) for part in parts) > _PROSE_WORDS

    def correct(found: re.Match[str]) -> str:
        nonlocal tries
        written, word = found[0], folded(found[0])
        if tries == _MOST_TRIES or word != written.lower() or word in STOP_WORDS:
            return written
        if is_known(word, vocabulary) or natives.get(word) or _is_english(word):
            return written
        is_name = bool(found.start()) and not written.islower() and not found.string.isupper()
        if is_name and is_prose and written.istitle():
            return written
        tries += 1
        is_last = len(parts) == 1 and found.end() == len(found.string)
        if meant := _guess(written, vocabulary, last=is_last, is_name=is_name):
            guesses[folded(meant)] = written
        return meant or written

    fixed = [Part(WORD.sub(correct, p.text), p.role) if p.role != "pasted" else p for p in parts]
    return fixed, guesses


def _is_english(word: str) -> bool:
    return is_everyday("".join(stems_of(word))) or bool(synonyms(word))


def is_known(word: str, vocabulary: Vocabulary) -> bool:
    return all(map(vocabulary.pages_with_stem, stems_of(word)))


def _guess(written: str, vocabulary: Vocabulary, *, last: bool, is_name: bool) -> str | None:
    word = written.lower()
    # One letter away from a short name is another word: "QUIC" is not "quick".
    may_be_typo = (7 if is_name else 4) <= len(word) <= 30 and not word.isdigit()
    heads = [word[:n] for n in range(3, len(word))] if may_be_typo else []
    *known_heads, completions = vocabulary.complete("words", [*heads, word], 1)
    # If no word starts as this one does, the typo lies within that start.
    reach = 2 + sum(map(bool, [*known_heads, completions]))
    edits = _edits(word, reach) if may_be_typo else set()
    halves = [(word[:n], word[n:]) for n in range(3, min(len(word), 30) - 2) if not is_name]
    vocabulary.fetch_words([*edits, *chain(*halves)])
    count, nearest = max(((vocabulary.pages_with_word(e), e) for e in edits), default=(0, ""))
    if count:
        return nearest
    if parts := camel_parts(written):
        return parts
    # The last word may be one that a person is still typing.
    if last and not is_name and len(word) > 1 and completions:
        return completions[0]
    return next(
        (" ".join(two) for two in halves if all(map(vocabulary.pages_with_word, two))), None
    )


def _edits(word: str, reach: int) -> set[str]:
    """Return all that is one typo away, within the first `reach` letters or just after them."""
    letters = set(string.ascii_lowercase + word)
    edits = set()
    for n in range(min(reach, len(word)) + 1):
        head, tail = word[:n], word[n:]
        edits.add(head + tail[1:2] + tail[:1] + tail[2:])
        if n or len(word) > 5:
            edits.update(head + letter + tail for letter in letters)
            if len(word) > 4:  # In a shorter word, a changed letter usually makes another word.
                edits.add(head + tail[1:])
                edits.update(
                    head + letter + tail[1:] for letter in _likely_letters(tail[:1], letters)
                )
    return edits


def _likely_letters(typed: str, letters: set[str]) -> set[str]:
    """Return the letters that a typed one may stand for: its neighbours, and those like it."""
    if typed not in _KEYS:
        return letters
    near = {key for key, place in _KEYS.items() if math.dist(place, _KEYS[typed]) < 1.2}
    return near.union(*(group for group in _SOUND_ALIKE if typed in group), letters - _KEYS.keys())
