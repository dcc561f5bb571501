"""Understand a query. Any text is valid: nothing in it is syntax."""

import math
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .index import SearchIndex
from .terms import CJK, STEMS, STOP_WORDS, WORDS, humps, is_cjk, prepare

_MAX_TERMS, _MAX_PHRASES, _MAX_CORRECTIONS = 48, 8, 4
_EXACT = re.compile(rf'"[^"]+"|`[^`]+`|[{CJK}]{{3,}}|[^\W_]++(?:[-_./:@=]++[^\W_]++)+')
_CJK_RUN = re.compile(f"[{CJK}]+")


@dataclass(frozen=True, slots=True)
class Term:
    stems: tuple[str, ...]
    """One stem, or several that must be adjacent."""
    rarity: float
    """Inverse document frequency over chunks."""
    known: bool


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    text: str
    """With its typos corrected."""
    terms: tuple[Term, ...]
    phrases: tuple[Term, ...]
    """Identifiers and quoted text, whose words count for more when they come together."""
    pairs: tuple[tuple[str, str], ...]
    """Stems that were next to each other."""
    words: tuple[str, ...]
    """Unstemmed."""
    guesses: int
    """How many words were corrected or completed."""

    def matched(self, text: str) -> list[Term]:
        """The terms and phrases that occur in some text."""
        stems = f" {' '.join(STEMS.analyze(f'{prepare(text)} {humps(text)}'))} "
        return [term for term in self.terms + self.phrases if f" {' '.join(term.stems)} " in stems]


def parse_query(text: str, index: SearchIndex) -> ParsedQuery:
    text = text.encode(errors="replace").decode()
    text, guesses = _correct(text, index)
    every = [word for word in WORDS.analyze(prepare(text)) if not is_cjk(word)]
    grams = list(_bigrams(text))
    words = [word for word in every if word not in STOP_WORDS] or ([] if grams else every)
    words = list(dict.fromkeys(words))[:_MAX_TERMS]
    singles = [(stem,) for stem in STEMS.analyze(" ".join(words))]
    exact = [tuple(STEMS.analyze(prepare(found))) for found in _EXACT.findall(text)]
    if len(every) > 1 and words == every and STOP_WORDS.issuperset(every):
        exact.append(tuple(STEMS.analyze(" ".join(every))))
    adjacent = [pair for pair in pairwise(every) if STOP_WORDS.isdisjoint(pair)][:_MAX_PHRASES]

    def terms(groups: list[tuple[str, ...]], limit: int) -> tuple[Term, ...]:
        return tuple(_term(stems, index) for stems in list(dict.fromkeys(groups))[:limit])

    return ParsedQuery(
        text=text,
        terms=terms(singles + grams, _MAX_TERMS),
        phrases=terms([stems[:_MAX_TERMS] for stems in exact if len(stems) > 1], _MAX_PHRASES),
        pairs=tuple((STEMS.analyze(a)[0], STEMS.analyze(b)[0]) for a, b in adjacent),
        words=tuple(words),
        guesses=guesses,
    )


def _term(stems: tuple[str, ...], index: SearchIndex) -> Term:
    count = min(map(index.chunks_with_stem, stems))
    rarity = math.log(1 + (max(index.chunk_count - count, 0) + 0.5) / (count + 0.5))
    return Term(stems, rarity, count > 0)


def _bigrams(text: str) -> Iterator[tuple[str, ...]]:
    for run in _CJK_RUN.findall(text):
        characters = STEMS.analyze(prepare(run))
        yield from pairwise(characters) if len(characters) != 1 else [tuple(characters)]


def _correct(text: str, index: SearchIndex) -> tuple[str, int]:
    """Replace words that no page has with ones that some page has."""
    words = WORDS.analyze(prepare(text))
    unknown = [
        word
        for word in dict.fromkeys(words)
        if word not in STOP_WORDS and not is_cjk(word) and not _is_known(word, index)
    ]
    guesses = 0
    for word in unknown[:_MAX_CORRECTIONS]:
        written = re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text, re.IGNORECASE)
        if written and (guess := _guess(written[0], index, last=word == words[-1])):
            text = text[: written.start()] + guess + text[written.end() :]
            guesses += 1
    return text, guesses


def _is_known(word: str, index: SearchIndex) -> bool:
    return all(map(index.pages_with_stem, STEMS.analyze(word)))


def _guess(written: str, index: SearchIndex, *, last: bool) -> str | None:
    word = written.lower()
    if 4 <= len(word) <= 30 and not word.isdigit():
        count, nearest = max((index.pages_with_word(edit), edit) for edit in _edits(word))
        if count:
            return nearest
    if parts := humps(written):
        return parts
    # The last word may be one that a person is still typing.
    if last and len(word) > 1 and (completions := index.words_starting(word, 1)):
        return completions[0]
    halves = ((word[:n], word[n:]) for n in range(3, min(len(word), 30) - 2))
    return next((" ".join(two) for two in halves if all(map(index.pages_with_word, two))), None)


def _edits(word: str) -> set[str]:
    """Everything one slip away. In a short word, a changed letter usually makes another word."""
    letters = set(string.ascii_lowercase + word)
    edits = set()
    for n in range(len(word) + 1):
        head, tail = word[:n], word[n:]
        edits.add(head + tail[1:2] + tail[:1] + tail[2:])
        if n or len(word) > 5:
            edits.update(head + letter + tail for letter in letters)
            if len(word) > 4:
                edits.add(head + tail[1:])
                edits.update(head + letter + tail[1:] for letter in letters)
    return edits
