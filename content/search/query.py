"""Understand a query. Any text is valid: nothing in it is syntax."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise

from msgspec import Struct

from ..text.english import is_everyday, synonyms
from ..text.languages import ENGLISH, detect, has_stemmer, is_stop_word
from ..text.terms import (
    CJK,
    CJK_RUN,
    CJK_STOP_WORDS,
    STEMS,
    STOP_WORDS,
    WORD,
    WORDS,
    folded,
    is_cjk,
    native,
    prepare,
    stems_of,
    unfolded,
)
from .corrections import corrected, is_known
from .questions import Part, Role, read_message
from .retrievers.base import Clause, Field
from .vocabulary import Vocabulary

_MAX_TERMS, _MAX_PHRASES, _MAX_PAIRS = 48, 8, 16
_WEIGHTS: dict[Role, float] = {
    "question": 1,
    "error": 0.9,
    "earlier": 0.7,
    "story": 0.65,
    "pasted": 0.4,
    "aside": 0.1,
}
_REPEAT, _MOST_WEIGHT = 0.5, 1.5
_EVERYDAY, _EVERYDAY_IN_A_TITLE, _SYNONYM = 0.55, 0.8, 0.6
_TOPIC_POWER = 0.2
_PHRASE_STEMS, _ALL_PHRASE_STEMS = 12, 32
"""A phrase costs by its length, and most of all where its words are common."""
_LONG_STEM = len("de0") + 5
_EXACT = re.compile(
    rf'"[^"]+"|`[^`]+`|[{CJK}]{{3,}}|(?<![^\W_{CJK}])[^\W_]{{1,100}}+(?:[-_./:@=]++[^\W_]++)+'
)


class Term(Struct, eq=False):
    """A word or phrase of a query."""

    word: str
    stems: tuple[str, ...]
    """One stem, or several that must be adjacent."""
    weight: float
    """1 for a plain word of the question, and less for one of its context."""
    rarity: float
    """Inverse document frequency over passages."""
    known: bool
    needle: str
    """How it starts in lower-case text. Finding that is far quicker than stemming the text."""
    natives: tuple[str, ...] = ()
    """Its stems in the other languages of the docs, where some page has them."""
    is_asked: bool = False
    """Whether it is in the question, and not only in its context."""

    @property
    def worth(self) -> float:
        return self.weight * self.rarity

    def places_in(self, texts: Sequence[str]) -> list[int]:
        """Return the numbers of the searchable texts in which it occurs."""
        needle = self.needle
        places = [n for n, text in enumerate(texts) if needle in text]
        return places if len(needle) > 3 else [n for n in places if _opens_word(needle, texts[n])]


class ParsedQuery(Struct, frozen=True):
    text: str
    """With its typos corrected."""
    terms: tuple[Term, ...]
    phrases: tuple[Term, ...]
    """Identifiers and quoted text, whose words count for more when they come together."""
    pairs: tuple[tuple[tuple[str, ...], float], ...]
    """The stems of neighbouring words, with their weight."""
    parts: tuple[Part, ...]
    guesses: Mapping[str, str]
    """The words that were corrected or completed, each with how it was written."""
    language: str | None
    """Of those of the docs, if its words show which."""
    question: str
    """As it was written, without the context around it."""
    asked: list[Term]
    """The terms of the question itself."""
    sought: list[Term]
    """The terms, phrases, synonyms and long forms of short words that some page has."""

    def matched(self, text: str) -> list[Term]:
        """Return the terms and phrases that occur in a searchable text."""
        return [term for term in self.sought if term.needle in text and term.places_in([text])]


def clause(field: Field, term: Term, weight: float = 1) -> Clause:
    """Make a clause that matches a term in any of the docs' languages."""
    return Clause(field, [term.stems, *([stem] for stem in term.natives)], weight * term.weight)


def searchable(text: str) -> str:
    return prepare(text).lower()


def parse_query(text: str, vocabulary: Vocabulary, previous: str = "") -> ParsedQuery:
    text, previous = (unfolded(t.encode(errors="replace").decode()) for t in (text, previous))
    written = read_message(text, previous)
    whole = " ".join(part.text for part in written)
    language = detect(whole, vocabulary.languages) if vocabulary.languages - {ENGLISH} else None
    # The question's words come first, since only so many count.
    parts = sorted(written, key=lambda part: -_WEIGHTS[part.role])
    natives = _natives(" ".join(part.text for part in parts), language, vocabulary)
    parts, guesses = corrected(parts, vocabulary, natives)
    if guesses:
        vocabulary.fetch(WORDS.analyze(prepare(" ".join(guesses))))
    words, exact, pairs = _Weights(), _Weights(), _Weights()
    asked: set[str] = set()
    for part in parts:
        weight = _WEIGHTS[part.role]
        every = [
            word for word in WORDS.analyze(prepare(part.text)) if word.isascii() or not is_cjk(word)
        ]
        words.add([*_key_words(every, part.text, language), *_bigrams(part.text)], weight)
        if part.role == "question":
            asked.update(words)
        if quoted := _EXACT.findall(part.text):
            exact.add([prepare(each.strip('"`')).lower().strip() for each in quoted], weight)
        pairs.add([" ".join(two) for two in pairwise(every) if STOP_WORDS.isdisjoint(two)], weight)
    if not words:
        every = WORDS.analyze(prepare(whole))
        words.add(every, 1)
        exact.add([" ".join(every)], 1)
    terms: dict[tuple[str, ...], Term] = {}
    for word, weight in words.first(_MAX_TERMS):
        term = _term(word, vocabulary, weight, natives.get(word, ()))
        if not term.stems:
            continue
        term.weight *= _topic_weight(term.stems[0], vocabulary) if len(words) > 2 else 1
        term.is_asked = word in asked or not asked
        terms.setdefault(term.stems, term)
    phrases = [_term(found, vocabulary, weight) for found, weight in exact.first(_MAX_PHRASES)]
    phrases, related = [*_affordable(phrases)], [*_related(terms, vocabulary)]
    return ParsedQuery(
        text=" ".join(part.text for part in parts if part.role != "aside"),
        parts=tuple(written),
        terms=tuple(terms.values()),
        phrases=tuple(phrases),
        pairs=tuple((tuple(STEMS.analyze(two)), w) for two, w in pairs.first(_MAX_PAIRS)),
        guesses=guesses,
        language=language,
        question=" ".join(part.text for part in written if part.role == "question"),
        asked=[term for term in terms.values() if term.is_asked],
        sought=[term for term in (*terms.values(), *phrases, *related) if term.known],
    )


class _Weights(dict[str, float]):
    """Sums the weight of each term, so that what several parts of a message say counts for more."""

    def add(self, found: Iterable[str], weight: float) -> None:
        for key in dict.fromkeys(found):
            self[key] = min(_MOST_WEIGHT, self[key] + _REPEAT * weight) if key in self else weight

    def first(self, count: int) -> Iterator[tuple[str, float]]:
        return islice(self.items(), count)


def _topic_weight(stem: str, vocabulary: Vocabulary) -> float:
    """Score how much a word says of the topic. A page repeats its topic, and not other words."""
    repeats = (vocabulary.passages_with_stem(stem) + 0.5) / (vocabulary.pages_with_stem(stem) + 0.5)
    everyday = _EVERYDAY_IN_A_TITLE if vocabulary.titles_with_stem(stem) else _EVERYDAY
    return math.pow(repeats, _TOPIC_POWER) * (everyday if is_everyday(stem) else 1)


def _key_words(words: list[str], text: str, language: str | None) -> list[str]:
    common = STOP_WORDS
    if language and language != ENGLISH:
        common |= {folded(word) for word in WORD.findall(text) if is_stop_word(word, language)}
    return [word for word in words if word not in common]


def _related(terms: Mapping[tuple[str, ...], Term], vocabulary: Vocabulary) -> Iterator[Term]:
    seen = set(terms)
    for term in terms.values():
        for stem, is_spelled_out in synonyms(term.word).items():
            if (stem,) not in seen and vocabulary.passages_with_stem(stem):
                other = _term(stem, vocabulary, term.weight, stems=(stem,))
                seen.add(other.stems)
                # A rare synonym must not outweigh the word that was used.
                if not is_spelled_out:
                    other.weight *= _SYNONYM * min(1, term.rarity / other.rarity)
                yield other


def _affordable(phrases: list[Term]) -> Iterator[Term]:
    room = _ALL_PHRASE_STEMS
    for term in phrases:
        if 1 < len(term.stems) <= room:
            room -= len(term.stems)
            yield term


def _natives(text: str, language: str | None, vocabulary: Vocabulary) -> dict[str, tuple[str, ...]]:
    """Find each word's stems in the query's language, or else in any language of the docs."""
    codes = [language] if language and has_stemmer(language) else sorted(vocabulary.languages)
    codes = list(filter(has_stemmer, codes))
    stems = {
        folded(word): [stem for code in codes for stem in STEMS.analyze(native(word, code))]
        for word in (list(dict.fromkeys(WORD.findall(text)))[:_MAX_TERMS] if codes else ())
    }
    words = list(dict.fromkeys(WORDS.analyze(prepare(text))))[: 2 * _MAX_TERMS]
    vocabulary.fetch([word for word in words if word not in STOP_WORDS], chain(*stems.values()))
    if not stems:
        return {}
    found = {word: tuple(filter(vocabulary.pages_with_stem, own)) for word, own in stems.items()}
    # A stemmer leaves some endings on, as the German one does with "entkalkt".
    unknown = (w for w in stems if not (found[w] or w in STOP_WORDS or is_known(w, vocabulary)))
    if long := [(w, stem) for w in unknown for stem in stems[w] if len(stem) >= _LONG_STEM]:
        completions = vocabulary.complete("text", [stem for _, stem in long], 3)
        for (word, stem), longer in zip(long, completions, strict=True):
            found[word] += tuple(other for other in longer if len(other) <= len(stem) + 2)
    return found


def _term(
    words: str,
    vocabulary: Vocabulary,
    weight: float,
    natives: tuple[str, ...] = (),
    stems: tuple[str, ...] = (),
) -> Term:
    stems = stems or stems_of(words)[:_PHRASE_STEMS]
    count = min(map(vocabulary.passages_with_stem, stems), default=0)
    if natives:
        count = max(count, *map(vocabulary.passages_with_stem, natives))
    rarity = math.log(1 + (max(vocabulary.passage_count - count, 0) + 0.5) / (count + 0.5))
    # The stemmer can change a last letter: "proxy" and "proxies" both give "proxi".
    needle = stems[0] if len(stems) == 1 else words
    if needle not in words or (len(stems) == 1 and needle.endswith("i") and len(needle) > 4):
        needle = needle[:-1]
    if natives:
        starts = (os.path.commonprefix([needle, stem.partition("0")[2]]) for stem in natives)  # noqa: RUF071
        needle = min((start for start in starts if len(start) > 2), key=len, default=needle)
    return Term(words, stems, weight, rarity, count > 0, needle, natives)


def _opens_word(needle: str, text: str) -> bool:
    at = text.find(needle)
    while at > 0 and text[at - 1].isalnum():
        at = text.find(needle, at + 1)
    return at >= 0


def _bigrams(text: str) -> Iterator[str]:
    if text.isascii():
        return
    runs = CJK_RUN.findall(unicodedata.normalize("NFKC", text))
    # A short run is a word, whatever its characters would mean in a sentence.
    parts = (CJK_STOP_WORDS.split(run) if len(run) > 3 else [run] for run in runs)
    for run in [part for some in parts for part in some if part] or runs:
        characters = WORDS.analyze(prepare(run))
        yield from map(" ".join, pairwise(characters)) if len(characters) > 1 else characters
