"""Sum up the questions and the votes of some days, for the docs' authors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from pydantic import BaseModel

from .gaps import Gap, gaps_in
from .question_log import Entry
from .votes import Vote

_MOST_GROUPS, _MOST_IN_A_GROUP = 100, 20


class Day(BaseModel):
    date: date
    asked: int
    unanswered: int


class Questions(BaseModel):
    asked: int
    unanswered: int
    days: list[Day]
    gaps: list[Gap]


class Comment(BaseModel):
    date: date
    helpful: bool
    text: str


class Subject(BaseModel):
    """An answer if it has a question, or else a page, or else the docs as a whole."""

    page: str | None
    question: str | None
    helpful: int
    unhelpful: int
    comments: list[Comment]


class Feedback(BaseModel):
    helpful: int
    unhelpful: int
    pages: list[Subject]
    answers: list[Subject]


class Row(BaseModel):
    """One question, or one vote."""

    date: date
    kind: str
    outcome: str
    page: str | None
    question: str | None
    topic: str | None = None
    comment: str | None = None


class Insights(BaseModel):
    """`questions` and `feedback` are null where the gateway does not keep them."""

    questions: Questions | None
    feedback: Feedback | None
    rows: list[Row] | None


def sum_questions(entries: Sequence[Entry], first: date, days: int) -> Questions:
    asked = Counter(entry.time.date() for entry in entries)
    unanswered = Counter(entry.time.date() for entry in entries if entry.outcome != "answered")
    dates = (first + timedelta(days=n) for n in range(days))
    return Questions(
        asked=asked.total(),
        unanswered=unanswered.total(),
        days=[Day(date=day, asked=asked[day], unanswered=unanswered[day]) for day in dates],
        gaps=[
            replace(gap, questions=gap.questions[:_MOST_IN_A_GROUP])
            for gap in gaps_in(entries)[:_MOST_GROUPS]
        ],
    )


def sum_votes(votes: Sequence[Vote]) -> Feedback:
    pages: dict[str | None, list[Vote]] = defaultdict(list)
    answers: dict[str, list[Vote]] = defaultdict(list)
    for vote in reversed(votes):
        (answers[vote.question.casefold()] if vote.question else pages[vote.page]).append(vote)
    helpful = sum(vote.helpful for vote in votes)
    return Feedback(
        helpful=helpful,
        unhelpful=len(votes) - helpful,
        pages=_worst_first(pages.values()),
        answers=_worst_first(answers.values()),
    )


def rows_of(entries: Iterable[Entry], votes: Iterable[Vote]) -> list[Row]:
    asked = (
        Row(
            date=entry.time.date(),
            kind=entry.capability,
            outcome=entry.outcome,
            page=entry.nearest,
            question=entry.question,
            topic=" ".join(entry.topic),
        )
        for entry in entries
    )
    voted = (
        Row(
            date=vote.date,
            kind="feedback",
            outcome="helpful" if vote.helpful else "unhelpful",
            page=vote.page,
            question=vote.question,
            comment=vote.comment,
        )
        for vote in votes
    )
    return sorted([*asked, *voted], key=lambda row: row.date)


def _worst_first(groups: Iterable[list[Vote]]) -> list[Subject]:
    """Return those that were voted down or commented on."""
    subjects = (each for each in map(_subject, groups) if each.unhelpful or each.comments)
    return sorted(subjects, key=lambda each: (-each.unhelpful, each.helpful))[:_MOST_GROUPS]


def _subject(votes: list[Vote]) -> Subject:
    helpful = sum(vote.helpful for vote in votes)
    comments = [Comment(date=v.date, helpful=v.helpful, text=v.comment) for v in votes if v.comment]
    return Subject(
        page=votes[0].page,
        question=votes[0].question,
        helpful=helpful,
        unhelpful=len(votes) - helpful,
        comments=comments[:_MOST_IN_A_GROUP],
    )
