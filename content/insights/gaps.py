"""Group the questions that the docs did not answer by their topic."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fanlight.capabilities.errors import SetupError

from ..formats.markdown.plain import counted, one_line
from ..text.terms import STEMS, prepare
from .question_log import Entry, read_log

_SHOWN_QUESTIONS = 3


@dataclass(frozen=True, slots=True)
class Gap:
    topic: str
    count: int
    missing: list[str]
    nearest: str | None
    questions: list[str]
    """The commonest first."""


@dataclass(frozen=True, slots=True)
class Report:
    asked: int
    unanswered: int
    damaged: int
    gaps: list[Gap]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        parts = [
            f"The docs did not answer {self.unanswered:,} of {counted(self.asked, 'question')}."
        ]
        if self.damaged:
            parts[0] += f" Left out: {counted(self.damaged, 'damaged line')}."
        for gap in self.gaps:
            lines = [f"{gap.topic}: {counted(gap.count, 'question')}"]
            lines += [f"No page mentions: {', '.join(gap.missing)}"] * bool(gap.missing)
            lines.append(f"Nearest page: {gap.nearest or 'none'}")
            lines += [f"- {question}" for question in gap.questions[:_SHOWN_QUESTIONS]]
            parts.append("\n  ".join(_printable(line) for line in lines))
        return "\n\n".join(parts)


def find_gaps(path: Path) -> Report:
    try:
        entries = read_log(path)
    except OSError as error:
        raise SetupError(f"Cannot read the question log {path}: {error.strerror}.") from error
    whole = [entry for entry in entries if entry]
    gaps = gaps_in(whole)
    return Report(len(whole), sum(gap.count for gap in gaps), len(entries) - len(whole), gaps)


def gaps_in(entries: Iterable[Entry]) -> list[Gap]:
    """Return the topics of the unanswered questions, the commonest first."""
    unanswered = [entry for entry in entries if entry.outcome != "answered"]
    topics = [{_stem(word): word for word in entry.topic} or {"": "other"} for entry in unanswered]
    counts = Counter(stem for topic in topics for stem in topic)
    groups: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
    for entry, topic in zip(unanswered, topics, strict=True):
        stem = max(topic, key=lambda stem: (counts[stem], stem))
        groups[stem].append((topic[stem], entry))
    return sorted(map(_gap, groups.values()), key=lambda gap: (-gap.count, gap.topic.lower()))


def _gap(group: list[tuple[str, Entry]]) -> Gap:
    entries = [entry for _, entry in group]
    missing = _commonest(word for entry in entries for word in entry.missing)
    return Gap(
        topic=_commonest(word for word, _ in group)[0],
        count=len(group),
        missing=list({word.lower(): word for word in missing}.values())[:5],
        nearest=next(iter(_commonest(entry.nearest for entry in entries if entry.nearest)), None),
        questions=_commonest(entry.question for entry in entries),
    )


def _commonest(items: Iterable[str]) -> list[str]:
    return [item for item, _ in Counter(items).most_common()]


def _stem(word: str) -> str:
    return " ".join(STEMS.analyze(prepare(word.lower())))


def _printable(line: str) -> str:
    """Return a caller's text as one line that is safe to print in a terminal."""
    return "".join(filter(str.isprintable, one_line(line, 400)))
