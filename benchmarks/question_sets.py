"""Labelled questions, and the docs that they are about."""

import json
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

QUESTIONS = Path(__file__).parent / "questions"
_GROUPS = {"": "tidy", "-chat": "chat", "-real": "real", "-fresh": "fresh"}


class Question(NamedTuple):
    query: str
    relevant: list[str]
    answer: str = ""
    kind: str = "unsorted"
    previous: str | None = None

    @property
    def for_ask(self) -> dict[str, str]:
        return {"question": self.query} | ({"previous": self.previous} if self.previous else {})

    @property
    def for_search(self) -> str:
        return f"{self.previous} {self.query}" if self.previous else self.query

    def is_answered_in(self, text: str) -> bool:
        return " ".join(self.answer.lower().split()) in " ".join(text.lower().split())


class QuestionSet(NamedTuple):
    docs: Path
    project: Path | None
    questions: list[Question]
    columns: tuple[str, ...]
    """Those of a report in which it counts."""


def read_questions(file: Path) -> list[Question]:
    lines = filter(None, file.read_text("utf-8-sig").splitlines())
    return [
        Question(**{k: v for k, v in json.loads(line).items() if k in Question._fields})
        for line in lines
    ]


def own_sets(clones: Path) -> Iterator[QuestionSet]:
    """The sets in `questions/`. A repository that `clones` lacks is cloned into it."""
    for name, about in tomllib.loads((QUESTIONS / "sets.toml").read_text()).items():
        if not (clone := clones / name).exists():
            options = ("--quiet", "--filter=blob:none", "--no-checkout")
            subprocess.run(["git", "clone", *options, about["repository"], clone], check=True)
            subprocess.run(["git", "checkout", "--quiet", about["commit"]], cwd=clone, check=True)
        docs, project = clone / about["folder"], clone if about.get("project") else None
        for ending, group in _GROUPS.items():
            if (file := QUESTIONS / f"{name}{ending}.jsonl").exists():
                part = ["held out" if about.get("held_out") else "tuned on"] * (group == "real")
                yield QuestionSet(docs, project, read_questions(file), (group, *part))
