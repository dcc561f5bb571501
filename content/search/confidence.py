"""Judge whether the best match is about the query at all.

The weights come from a logistic regression over the tuning sets in `benchmarks/questions/`, and
are set to give up on about one answerable question in thirty.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from ..text.terms import folded
from .passages import Passage, per_passage, words_of
from .query import ParsedQuery, Term, searchable
from .vocabulary import Vocabulary

Confidence: TypeAlias = Literal["high", "low", "none"]

_FULL_VOCABULARY_CHUNKS = 200
_CONVINCING = 1.0
_FEW_WORDS, _MOST_OF_IT, _BEST_PASSAGES = 3, 0.6, 3
_NEARLY_ALL, _MOST_STRENGTH, _ORDINARY_GAP = 0.8, 2.5, 0.4


class _Signs(NamedTuple):
    explained: float
    """The best passage's score, over the worth of the words that were sought."""
    amount: float
    """The logarithm of that score, in units of one rare word."""
    in_titles: float
    """The share of the question that is in some page's title."""
    has_gap: float
    guessed: float
    similarity: float
    constant: float = 1


_LEXICAL = _Signs(2.7, 1.8, 1.6, -2.2, -1.5, 0, -0.9)
_SEMANTIC = _Signs(2.7, 1.7, 1.4, -2.2, -1.2, 2.4, -1.5)


def judge(
    query: ParsedQuery,
    passages: Sequence[tuple[float, Passage]],
    vocabulary: Vocabulary,
    similarity: float | None,
    missing: Sequence[str],
) -> Confidence:
    """Tell how likely the docs are to hold the answer, going by the best passages' match."""
    # That a word is missing says little when the docs are a few paragraphs long.
    trust = min(1.0, math.log(vocabulary.passage_count + 1, _FULL_VOCABULARY_CHUNKS)) ** 2
    gaps = {
        folded(word): _weight_of_missing(word, query) for word in missing if word in query.question
    }
    if gaps and similarity is None and not any(term.known for term in query.asked):
        return "none"
    known = sum(term.worth for term in query.terms if term.known)
    sought = known + trust * sum(term.worth for term in query.terms if term.word in gaps)
    asked = sum(term.worth * (1 if term.known else trust) for term in query.asked)
    titled = sum(term.worth for term in query.asked if vocabulary.titles_with_stem(term.stems[0]))
    score = passages[0][0] if passages else 0.0
    signs = _Signs(
        explained=min(_MOST_STRENGTH, score / (sought or 1)),
        amount=math.log(max(score / math.log(2 * vocabulary.passage_count + 2), 0.5)),
        in_titles=titled / (asked or 1),
        has_gap=trust * max(gaps.values(), default=0),
        guessed=len(query.guesses) / len(query.terms),
        similarity=similarity or 0,
    )
    weights = _LEXICAL if similarity is None else _SEMANTIC
    evidence = sum(weight * sign for weight, sign in zip(weights, signs, strict=True))
    best = [passage for _, passage in passages[:_BEST_PASSAGES]]
    if evidence < _CONVINCING:
        # A long passage scores low, yet it is no poor match if it holds nearly all that was asked.
        needed = sum(t.worth * (t.known or trust * (t.word in gaps)) for t in query.asked)
        held = _asked_in(query, best[0]) if best else 0
        if held <= _NEARLY_ALL * needed:
            return "none" if evidence < 0 else "low"
    # Each word of a short question counts: "reset a password" is not about any password.
    is_short = 1 < len(query.terms) <= _FEW_WORDS and similarity is None
    is_partial = is_short and not any(_has_most(query, passage) for passage in best)
    # A follow-up's match may rest on the earlier question alone.
    is_led = any(part.role == "earlier" for part in query.parts)
    is_adrift = is_led and all(2 * _asked_in(query, passage) < asked for passage in best)
    return "low" if missing or is_partial or is_adrift else "high"


def _asked_in(query: ParsedQuery, passage: Passage) -> float:
    """Return the worth of the question's own words that a passage holds."""
    return sum(term.worth for term in _matched(query, passage) if term.is_asked)


def _has_most(query: ParsedQuery, passage: Passage) -> bool:
    held = sum(term.worth for term in _matched(query, passage) if term not in query.phrases)
    return held >= _MOST_OF_IT * sum(term.worth for term in query.terms)


def _matched(query: ParsedQuery, passage: Passage) -> list[Term]:
    return query.matched(_text_of(passage))


@per_passage
def _text_of(passage: Passage) -> str:
    page = passage.page
    return searchable(f"{page.title} {words_of(page.document, passage.start, passage.end)}")


def _weight_of_missing(missing: str, query: ParsedQuery) -> float:
    """Weigh a word that the docs lack. An ordinary one counts less, since it may have a synonym."""
    is_ordinary = missing.islower() and query.question[:1].isupper() and len(query.parts) > 1
    return _ORDINARY_GAP if is_ordinary else 1
