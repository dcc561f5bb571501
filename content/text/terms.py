"""Text to terms, the same way for pages and for queries."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from .languages import analyzer, has_stemmer, stems

CJK = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
"""Scripts in which a space does not end each word. They are indexed by the character."""

STOP_WORDS = frozenset(
    """a about after again also am an and another any anything are aren as at be because been before
    being both but by can cannot could d did didn do does doesn doing don for from had has have
    having he her here him his how i if in instead into is isn it its itself just let ll m may me
    might more most much must my myself need no nor not of on onto or other our ours please re
    really s shall she should so some something stuff such t tell than that the their them then
    there these they thing things this those through to too us ve very via want was way we were what
    when where whether which while who whom whose why will with won would you your""".split()  # noqa: SIM905
)

CJK_STOP_WORDS = re.compile(
    "如何|怎[么麼]?[样樣]|怎[么麼]|[为為]?什[么麼]|哪[里裡些个個]|是否|多[少久]|[请請][问問]|可以|[应應][该該]|[这這][个個]|"
    "我[们們]?|[的吗嗎呢了是在]|方法|教えて|[\u3041-\u309f]"
)
"""The words that make a Chinese question, and hiragana, which carries Japanese grammar."""

WORD = re.compile(rf"[^\W_{CJK}]+")
CJK_RUN = re.compile(f"[{CJK}][{CJK}]*")  # `re` skips ahead to a set, but not to a repeat.
_SYMBOLIC = re.compile(r"\+(?<=\b[A-Za-z]\+)\+(?![a-z+])|#(?<=\b[A-Za-z]#)(?![\w#])")
_CAMEL_WORD = re.compile(r"\b[A-Za-z][a-z0-9]*+[A-Z]\w*")
_ANY_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9][A-Z])|[A-Z][a-z]{2})")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_MOST_GROWTH = 200
_KEPT_WORDS = 1024
"""Each step of a search looks at the same few words again."""


WORDS = analyzer(fold=True)
STEMS = analyzer(fold=True, stem="english")


def prepare(text: str) -> str:
    """Do what the analysers cannot: fold widths and accents, split CJK, spell out C++ and C#."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = CJK_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
    if "+" not in text and "#" not in text:
        return text
    return _SYMBOLIC.sub(lambda symbol: "sharp " if symbol[0] == "#" else "plusplus ", text)


def unfolded(text: str) -> str:
    """Return a caller's text, cut if normalising would multiply it: a ligature has up to 18."""
    folded, limit = unicodedata.normalize("NFKC", text), len(text) + _MOST_GROWTH
    return text if len(folded) <= limit else folded[:limit]


def camel_parts(text: str) -> str:
    """Return the parts of each camelCase word, so that "dead links" finds `ignoreDeadLinks`."""
    if not _ANY_HUMP.search(text):
        return ""
    capitalised = " ".join(filterfalse(str.islower, text.split()))
    parts = (_HUMP.sub(" ", word) for word in _CAMEL_WORD.findall(capitalised))
    return " ".join(words for words in parts if " " in words)


def indexed(text: str) -> str:
    return f"{prepare(text)}\n{camel_parts(text)}"


def native(text: str, language: str) -> str:
    """Stem each word in a language other than English, marked so that it matches no other."""
    if not has_stemmer(language):
        return ""
    return prepare(" ".join(f"{language}0{stem}" for stem in stems(text, language)))


def is_cjk(word: str) -> bool:
    return CJK_RUN.match(word) is not None


@lru_cache(_KEPT_WORDS)
def stems_of(word: str) -> tuple[str, ...]:
    return tuple(STEMS.analyze(word))


@lru_cache(_KEPT_WORDS)
def folded(word: str) -> str:
    """Return a word as the index has it before stemming: in lower case, with no accents."""
    return "".join(WORDS.analyze(prepare(word)))
