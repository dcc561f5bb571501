"""Requests a second for `search`, `ask` and `read` over MCP, each unlike the one before it."""

import os
import random
import re
from argparse import Namespace
from functools import partial
from pathlib import Path

from question_sets import QUESTIONS, read_questions

from .processes import Server, fanlight, peer
from .rounds import header
from .throughput import COLUMNS, compare, load, tool_call

_QUESTION_FILES = ("uv", "vitepress", "uv-real", "httpx-real", "prettier-real")


def keywords(pages: list[Path], count: int = 5000) -> list[str]:
    """Distinct runs of two to four words from the pages."""
    text = " ".join(page.read_text("utf-8") for page in pages)
    words, chance = re.findall(r"(?<= )[a-z]{4,}(?= )", text), random.Random(1)
    starts = (chance.randrange(len(words) - 4) for _ in range(count))
    return list(dict.fromkeys(" ".join(words[n : n + chance.randint(2, 4)]) for n in starts))


def questions() -> list[str]:
    sets = (read_questions(QUESTIONS / f"{name}.jsonl") for name in _QUESTION_FILES)
    texts = [question.for_search for each in sets for question in each]
    # A round ends before the list does, so its start must stand for all of it.
    random.Random(1).shuffle(texts)
    return texts


def _round(
    target: Server, tool: str, inputs: list[object], answer: str, seconds: int
) -> dict[str, float]:
    request = tool_call(tool, None)._replace(answer=answer)
    return load(target, request, seconds, [tool_call(tool, given).body for given in inputs])


def run(options: Namespace) -> None:
    pages = sorted(options.docs.rglob("*.md"))
    by_keywords = [{"query": query} for query in keywords(pages)]
    by_question = [{"query": question} for question in questions()]
    asked = [{"question": question} for question in questions()]
    paths = [{"id": page.relative_to(options.docs).as_posix()} for page in pages]
    with (
        fanlight(options.docs, "--no-rate-limits") as ours,
        peer("fts5_subject", env=os.environ | {"DOCS": str(options.docs)}) as theirs,
    ):
        header(f"On {len(pages)} pages", *COLUMNS[1:])
        for work, tool, inputs, answer, target in (
            ("search, keywords", "search", by_keywords, '"matches": ?%[{', ">= 3"),
            ("search, questions", "search", by_question, '"matches": ?%[', ">= 3"),
            ("ask", "ask", asked, '"sources": ?%[', ">= 2"),
            ("read", "read", paths, '"structuredContent":.*"text"', ""),
        ):
            loads = [
                partial(_round, side, tool, inputs, answer, options.seconds)
                for side in (ours, theirs)
            ]
            compare(work, "FastMCP and FTS5", loads, target, options.rounds)
