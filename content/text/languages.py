"""Tell the language of a text, and stem its words."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

ENGLISH = "en"
_WITH_STOP_WORDS = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "sv": "swedish",
    "ru": "russian",
}
_STEMMERS = {
    **_WITH_STOP_WORDS,
    "ar": "arabic",
    "el": "greek",
    "nb": "norwegian",
    "ro": "romanian",
    "tr": "turkish",
}
_CODES = {
    *_STEMMERS,
    *"bg bn ca cs en et fa he hi hr id ja ko lt lv ms pl sk sl sr sw ta th uk ur vi zh".split(),  # noqa: SIM905
}
_TAG = re.compile(r"([a-z]{2})(?:[-_](?:[a-z]{2}|han[st]|419))?")
# A language comes before the one whose script it extends.
_SCRIPTS = [
    (code, re.compile(f"[{script}]"), re.compile(f"[{own or script}]"))
    for code, script, own in (
        ("ja", "\u3040-\u30ff\u3400-\u9fff", "\u3040-\u30ff"),
        ("ko", "\uac00-\ud7af", ""),
        ("zh", "\u3400-\u9fff", ""),
        ("uk", "\u0400-\u04ff", "іїєґ"),
        ("ru", "\u0400-\u04ff", ""),
        ("el", "\u0370-\u03ff", ""),
        ("fa", "\u0600-\u06ff", "پچژگی"),
        ("ar", "\u0600-\u06ff", ""),
        ("he", "\u0590-\u05ff", ""),
        ("hi", "\u0900-\u097f", ""),
        ("th", "\u0e00-\u0e7f", ""),
    )
]
_ANY_SCRIPT = re.compile("|".join(script.pattern for _, script, _ in _SCRIPTS))
_ENGLISH_WORDS = frozenset(
    """a an and are as at be but by can do does for from has have how i if in is it my not of on or
    that the this to use was what when which will with you your""".split()  # noqa: SIM905
)
_SCRIPT_SHARE, _STOP_SHARE = 0.15, 0.12


@cache
def analyzer(*, fold: bool = False, stop: Iterable[str] = (), stem: str = "") -> TextAnalyzer:
    """Make an analyzer that gives words in lower case.

    `fold` drops accents and very long words. `stop` names the languages whose stop words are
    dropped, and `stem` the one whose stemmer is used.
    """
    filters = [Filter.lowercase()]
    if fold:
        filters = [Filter.remove_long(100), *filters, Filter.ascii_fold()]
    filters += map(Filter.stopword, stop)
    if stem:
        filters.append(Filter.stemmer(stem))
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in filters:
        builder = builder.filter(step)
    return builder.build()


def tag_of(name: str) -> str | None:
    """Return a language's name in one form, such as `pt-br` for `pt_BR`, or None if it is none."""
    match = _TAG.fullmatch(name.lower())
    return match[0].replace("_", "-") if match and match[1] in _CODES else None


def base_of(tag: str) -> str:
    return tag.partition("-")[0]


def detect(text: str, among: Collection[str] | None = None) -> str | None:
    """Guess a text's language by its script or commonest words. With `among`, one is enough."""
    if not text.isascii() and _ANY_SCRIPT.search(text):
        letters = sum(map(str.isalpha, text))
        for code, script, own in _SCRIPTS:
            is_possible = among is None or code in among
            if (
                is_possible
                and own.search(text)
                and len(script.findall(text)) > _SCRIPT_SHARE * letters
            ):
                return code
    words = analyzer().analyze(text)
    english = sum(map(_ENGLISH_WORDS.__contains__, words))
    if english > 2 * _STOP_SHARE * len(words):
        return ENGLISH
    # Few words are any language's stop words, and only those need trying in each.
    ordinary = _ENGLISH_WORDS.union(analyzer(stop=tuple(_WITH_STOP_WORDS.values())).analyze(text))
    others = [word for word in words if word not in ordinary]
    counts = {ENGLISH: english}
    codes = _WITH_STOP_WORDS.keys() & (_WITH_STOP_WORDS.keys() if among is None else among)
    for code in codes if len(others) > english else ():
        kept = analyzer(stop=(_WITH_STOP_WORDS[code],)).analyze(" ".join(others))
        counts[code] = len(others) - len(kept)
    best = max(sorted(counts), key=lambda code: (counts[code], code == ENGLISH))
    least = max(3, _STOP_SHARE * len(words)) if among is None else 1
    return best if counts[best] >= least else None


def has_stemmer(code: str) -> bool:
    return code in _STEMMERS


def stems(text: str, code: str) -> list[str]:
    return analyzer(stem=_STEMMERS[code]).analyze(text)


def is_stop_word(word: str, code: str) -> bool:
    return code in _WITH_STOP_WORDS and not analyzer(stop=(_WITH_STOP_WORDS[code],)).analyze(word)
