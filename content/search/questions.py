"""Find the question in a message, among greetings, a story and pasted output."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from ..text.english import is_everyday
from ..text.terms import STEMS, STOP_WORDS, WORDS, is_cjk, prepare

Role: TypeAlias = Literal["question", "story", "error", "pasted", "earlier", "aside"]

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+(?=\S)|(?<=[。！？])")
_COURTESY = re.compile(
    r"""(?ix) ^(?:(?:hi|hiya|hello|hey|howdy|dear|greetings
        |(?:good\ )?(?:morning|afternoon|evening))
        (?:\ (?:all|there|everyone|everybody|folks|guys|team|support|friends))?
        (?:[,!.:]+\s*|\s*$)
      | (?:sorry|apologies)\ (?:if|for|to)\b[^,.!?]{0,60}(?:[,.!]\s*|$)
      | (?:quick|silly|dumb|basic|newbie)\ (?:one|question)[,.:!]\s* )+
    | (?:^|,\ )(?:(?:many\ )?thanks|thank\ you|cheers|(?:kind|best)\ regards)
      (?:\ (?:so\ much|very\ much|a\ lot|in\ advance|again|all))?
      (?:\ for\ (?:\w++\ ?){1,4}|,\ \w+)?[.!,]*$
    | ^any\ (?:help|ideas?|pointers|advice|suggestions|thoughts)\b(?:\ \w+){0,4}[.!?]*$"""
)
_ASKS = re.compile(
    r"""(?ix) [?？؟]\W*$
    | ^(?:(?:so|but|and|now|also),?\ )?(?:how|what|where|why|which|when|can|could|is\ there|does)\b
    | \b(?:I|we)(?:['’]d|\ would)?\ (?:just\ |really\ |only\ )?(?:like|love|want|need)\ to\b
    | \b(?:I['’]m|I\ am|we['’]re|we\ are)\ (?:looking\ for|wondering)\b"""
)
_ABOUT_ONESELF = re.compile(r"(?i)(?:I|im|we|my|our|this is|\w+ here)\b")
_TURN = re.compile(
    r"""(?ix) (?:[,;:]|\ [-–—]|\ and|\ so|\ but)\ (?:(?:and|so|but)\ )?
    (?=(?:how|what|where|why)\ (?:do|does|can|is|are|should|would|to)\b
      |is\ there|(?:can|do)\ (?:I|we|you)\b)"""
)
"""Where a sentence turns from its story to its question."""
_CONTINUES = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|great|right)\W+)?"
    r"(?:and|but|or|also|then|same|(?:what|how) about|what if)\b"
)
_REFERS_BACK = re.compile(
    r"(?i)\b(?:it|its|that|this|they|them|their|those|these|ones?|same|instead|too|(?<!is )there)\b"
)
_FEW_WORDS = 2
_OWN_WORDS = (1.5, 5, 8)
"""The most key words in a follow-up: with no sign of one, with a pronoun, and after "and"."""
_PASTED = re.compile(
    r"""(?x) ^(?:\s{2,}|\t|[$#>%×│╰├@\[{}<*]|\.\.\.|```)
    | ^(?:def|class|import|from|const|let|at)\ \S+[ (:]
    | ^[\w.\[\]"'-]+\ ?=\ ?\S | [;{}]\s*$ | ^\d{4}-\d\d-\d\d | ^Traceback\b"""
)
_ERROR = re.compile(r"\w(?:Error|Exception|Warning)\b|(?i:\b(?:error|warning|fatal|panic)\b\S*:)|×")
_FRAME = re.compile(r"""^\s*(?:File ".*", line \d|at \S.*:\d+|--> \S+:\d|Traceback \(most)""")


class Part(NamedTuple):
    text: str
    role: Role


def read_message(text: str, previous: str = "") -> list[Part]:
    """Split a message into parts, after those of the earlier question. Courtesies are dropped."""
    # Among so few words, "Hello, World!" is no greeting.
    parts = list(_parts(text)) if len(text.split()) > _FEW_WORDS else []
    asked = " ".join(part.text for part in parts if part.role == "question")
    if STOP_WORDS.issuperset(WORDS.analyze(prepare(asked))):
        roles = {part.role for part in parts}
        main = next((role for role in ("error", "story", "pasted") if role in roles), None)
        parts = [Part(words, "question" if role == main else role) for words, role in parts]
    earlier = read_message(previous) if previous.strip() else []
    parts = parts or [Part(text, "question")]
    is_led = bool(earlier) and _follows_up(parts)
    before = [
        Part(p.text, "earlier" if is_led and p.role == "question" else "aside") for p in earlier
    ]
    return before + parts


def subject_after(previous: str, text: str) -> str:
    """Return what the next message may follow up: this one, with what it followed up itself."""
    if not previous or not _follows_up(read_message(text)):
        return text
    return previous if previous.endswith(text) else f"{previous}\n{text}"


def question_in(parts: Iterable[Part]) -> str:
    """Return what a message asks, after what it follows up, without its story or pasted output."""
    return " ".join(part.text for part in parts if part.role in ("earlier", "question"))


def is_error(line: str) -> bool:
    return bool(_ERROR.search(line)) and not _ASKS.search(line)


def _follows_up(parts: list[Part]) -> bool:
    """Return whether a message leans on an earlier one, or else brings a subject of its own."""
    words = WORDS.analyze(prepare(" ".join(part.text for part in parts)))
    stems = STEMS.analyze(" ".join(word for word in words if word not in STOP_WORDS))
    own = sum(0.5 if is_everyday(stem) or is_cjk(stem) else 1 for stem in stems)
    opening = parts[0].text
    if _CONTINUES.match(opening):
        return own <= _OWN_WORDS[2]
    return own <= _OWN_WORDS[bool(_REFERS_BACK.search(opening))]


def _parts(text: str) -> Iterator[Part]:
    lines, is_fenced, prose = text.strip().splitlines(), False, ""
    for line in lines:
        is_fenced ^= line.lstrip().startswith("```")
        if len(lines) > 1 and (is_fenced or is_error(line) or _PASTED.search(line)):
            if not _FRAME.match(line):
                yield from _sentences(prose)
                yield Part(line, "error" if is_error(line) else "pasted")
                prose = ""
        elif line[:1].islower() and len(prose.rpartition("\n")[2]) > 50:
            prose += f"\n{line}"  # A mail program has wrapped the sentence.
        else:
            yield from _sentences(prose)
            prose = line
    yield from _sentences(prose)


def _sentences(prose: str) -> Iterator[Part]:
    for sentence in _SENTENCE_END.split(prose):
        words = _COURTESY.sub("", " ".join(sentence.split()))
        if _ABOUT_ONESELF.match(words) and (turn := _TURN.search(words)):
            yield Part(words[: turn.start()], "story")
            yield Part(words[turn.end() :], "question")
        elif words:
            yield Part(words, "question" if _ASKS.search(words) else "story")
