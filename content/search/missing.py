"""Name the key words of a question that no page holds."""

import re
from collections.abc import Iterator

from ..text.english import is_everyday, synonyms
from ..text.terms import STEMS, WORD, camel_parts, folded
from .query import ParsedQuery
from .questions import is_error
from .vocabulary import Vocabulary

_MOST_WORDS, _FEW_TERMS = 5, 2
_PLAUSIBLE = re.compile(r"\D.{1,39}")
_PERSONAL = re.compile(
    r"(?i:\b(?:my|our|I['’]?m|I am|this is|called|named)\s+)(?:[\w'’-]+,?\s+)?[\w'’-]+"
    r"(?:(?:,| at| from| in| of)?\s+[A-Z][\w'’-]*){0,6}"
)
"""What the asker calls their own: "my colleague Ana at Initech"."""


def missing_words(query: ParsedQuery, vocabulary: Vocabulary) -> list[str]:
    """Return the question's words that no page has, leaving out the asker's own story."""
    if not query.guesses and all(term.known for term in query.terms):
        return []
    story = " ".join(part.text for part in query.parts if part.role == "story")
    asked = [*_unknown(query.question, query, vocabulary)]
    if is_error(query.question):
        # Past its name, an error tells of the asker's own files and values.
        asked = [word for word in asked if is_error(word)]
    if found := [word for word in asked if word in story or _is_impersonal(word, query.question)]:
        return _distinct(found)
    if sum(not is_everyday(term.stems[0]) for term in query.asked) >= _FEW_TERMS:
        return []
    names = (word for word in _unknown(story, query, vocabulary) if not word.islower())
    return _distinct([name for name in names if _is_impersonal(name, story)])


def _is_impersonal(word: str, text: str) -> bool:
    return word in _PERSONAL.sub(" ", text)


def _unknown(text: str, query: ParsedQuery, vocabulary: Vocabulary) -> Iterator[str]:
    unknown = {term.word for term in query.terms if not term.known}
    divided = {
        word for meant, word in query.guesses.items() if camel_parts(word) and folded(word) == meant
    }
    # Where all of a message's words are everyday ones, those are its key words.
    is_plain = all(is_everyday(term.stems[0]) for term in query.terms)
    for written in dict.fromkeys(WORD.findall(text)):
        word = folded(written)
        if (word in unknown or written in divided) and _PLAUSIBLE.fullmatch(word):
            is_common = is_everyday("".join(STEMS.analyze(word))) and not is_plain
            if not is_common and not any(map(vocabulary.pages_with_stem, synonyms(word))):
                yield written


def _distinct(words: list[str]) -> list[str]:
    return list({word.lower(): word for word in words}.values())[:_MOST_WORDS]
