"""Decide whether a value is a credential, and whether a result could hold it by chance."""

import re
from functools import lru_cache

SCHEME = re.compile(r"^(bearer|basic|token)\s+", re.IGNORECASE)

_SURE_WORDS = re.compile(
    r"\w*(token|secret|password|passwd|apikey)|pass(phrase|code)?|pwd?|pat|pin|psk|mnemonic"
)
_LIKELY_WORDS = re.compile(
    r"\w*keys?|secrets|auth|authorization|credentials?|cookies?|sig|signature|phrase|salt|jwt"
)
_LABELS = re.compile(
    r".*\b(bearer|auth|authorization|credentials?|cookies?|jwt"
    r"|\w+ keys?|(access|private|secret)key)"
)
# `TOKEN_URL` and `KEY_FILE` say where a secret is, and `PROJECT_ID` belongs in results.
_PLAIN_WORDS = re.compile(
    r"url|uri|file|path|dir|type|mode|header|name|id|host|region|model|version|agent|accept"
    r"|method|scheme|provider|prefix|limit|ttl|expiry|timeout|length|scopes?|domain|endpoint"
    r"|bucket|dataset|table|schema|project|branch|commit|sha"
)
# These things are named in words, so under them only a random value is taken for a key.
_NAMED_THINGS = re.compile(
    r"user(name)?|db|database|repo(sitory)?|index|collection|queue|topic|channel|namespace"
    r"|cluster|tenant|org(anization)?|workspace|team|group|service|app|env(ironment)?|profile"
    r"|image|tag|label|title|description|folder|role|account|owner|stack|site|server|instance"
    r"|company|class|strategy|policy|format|template|theme"
)
# These keys name a column or a project, unless their values say otherwise.
_PLAIN_KEYS = re.compile(
    r"(sort|partition|primary|foreign|range|cache|project|space|issue"
    r"|idempotency|object|public|routing|row) keys?$"
)
_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+][\w+/=.~-]{11,}")
_JOINT = re.compile(r"[_/.-]|((?<=[A-Za-z]{4})20[0-3]\d+)")
_WORD = re.compile(r"[A-Z]?[a-z]{2,13}|^[A-Z]{2,10}$")
_SPOKEN = re.compile(r"[^aeiouy]{0,3}(?:[aeiouy]{1,3}[^aeiouy]{1,4})*[aeiouy]{0,3}")
_TAG = re.compile(r"[a-z\d]{1,4}|[A-Z\d]{1,4}|\d{1,2}[a-z]+|[A-Z]*20\d\d[A-Z]\d")
_KEY_MARK = re.compile(r"^(sk|pk|rk|tok|pat|gh.|xox.)[_-]|secret|token|key|pass", re.IGNORECASE)
_PHRASE = re.compile(r"(?:[A-Za-z][a-z]{2,}+\d{0,2}[ _-]?){3,}+\d{0,4}[!?#*]?")
_PHRASE_LETTERS = 20
_TITLE_OR_DATED = re.compile(r" [A-Z]|20[0-3]\d$")
_WITH_SYMBOLS = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?=.*[!#$%^&*])[\w!#$%^&*@.-]{10,}")


def is_secret(name: str, value: str) -> bool:
    """Return whether a setting is a credential: by its name, or as too long a value to guess."""
    words = _words_of(name)
    is_folder = words == ["pwd"] and value.startswith("/")  # The shell's $PWD.
    if words[-2:] in (["secret", "id"], ["session", "id"]):  # Some such ids are credentials.
        return looks_random(value) or _is_passphrase(value)
    if is_folder or (_PLAIN_WORDS.fullmatch(words[-1]) and not SCHEME.match(value)):
        return False
    if _SURE_WORDS.fullmatch(words[-1]) or looks_random(SCHEME.sub("", value)):
        return True
    if _PLAIN_KEYS.search(" ".join(words)):
        return False
    sounds_secret = any(_SURE_WORDS.fullmatch(w) or _LIKELY_WORDS.fullmatch(w) for w in words)
    # `KEY=name` and `MAX_TOKENS=4096` are too short to be what they sound like.
    if sounds_secret or SCHEME.match(value):
        return len(value) >= 8
    return _is_passphrase(value) and not names_thing(name)


@lru_cache(1024)
def names_secret(name: str) -> bool:
    """Return whether a field or a label says that its value is a credential, whatever that is."""
    words = _words_of(name)
    spaced = " ".join(words)
    is_label = _LABELS.fullmatch(spaced) and not _PLAIN_KEYS.search(spaced)
    return bool(is_label or _SURE_WORDS.fullmatch(words[-1]))


def names_thing(name: str) -> bool:
    """Return whether a setting holds the name of something, such as a user or a database."""
    last = _words_of(name)[-1]
    return last == "name" or bool(_NAMED_THINGS.fullmatch(last))


def is_common(value: str) -> bool:
    """Return whether a value is one word or a short number, which any result might hold."""
    is_word = _WORD.fullmatch(value) and _SPOKEN.fullmatch(value.lower())
    return bool(is_word or re.fullmatch(r"\d{1,8}|[A-Za-z\d]{1,5}", value))


def looks_random(value: str) -> bool:
    """Return whether letters and digits may be a key, and do not read as `acme-reports-2024`."""
    if not _MIXED.fullmatch(value):
        return False
    pieces = [piece for piece in _JOINT.split(value) if piece]
    odd = [piece for piece in pieces if not _is_word_or_number(piece)]
    is_name = len(pieces) > 1 and len(odd) < 3 and all(map(_TAG.fullmatch, odd))
    return not is_name or bool(_KEY_MARK.search(value))


def _is_passphrase(value: str) -> bool:
    """Return whether a value reads as a strong password that a person chose."""
    if _PHRASE.fullmatch(value) and not _TITLE_OR_DATED.search(value):
        return sum(map(str.isalpha, value)) >= _PHRASE_LETTERS
    return bool(_WITH_SYMBOLS.fullmatch(value))


def _words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) or [""]


def _is_word_or_number(piece: str) -> bool:
    stem = re.sub(r"(?<=\D{3})\d{1,2}$|^\d{1,8}$", "", piece)
    words = _WORD.findall(stem)
    return "".join(words) == stem and all(_SPOKEN.fullmatch(word.lower()) for word in words)
