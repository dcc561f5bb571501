"""Requests a second for `search`, `ask` and `read` over MCP, each unlike the one before it."""

import os
import random
import re
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from question_sets import QUESTIONS, read_questions

from .processes import Server, fanlight, peer
from .rounds import alternate, header, row, verdict
from .throughput import load, tool_call

_QUESTION_FILES = ("uv", "vitepress", "uv-real", "httpx-real", "prettier-real")


def keywords(pages: list[Path], count: int = 5000) -> list[str]:
    """Distinct runs of two to four words from the pages."""
    text = " ".join(page.read_text("utf-8") for page in pages)
    words, chance = re.findall(r"(?<= )[a-z]{4,}(?= )", text), random.Random(1)
    starts = (chance.randrange(len(words) - 4) for _ in range(count))
    return list(dict.fromkeys(" ".join(words[n : n + chance.randint(2, 4)]) for n in starts))


def _round(
    target: Server, tool: str, inputs: list[object], answer: str, seconds: int
) -> dict[str, float]:
    request = tool_call(tool, None)._replace(answer=answer)
    return load(target, request, seconds, [tool_call(tool, given).body for given in inputs])


def run(options: Namespace) -> None:
    pages = sorted(options.docs.rglob("*.md"))
    sets = (read_questions(QUESTIONS / f"{name}.jsonl") for name in _QUESTION_FILES)
    questions = [question.for_search for questions in sets for question in questions]
    # A round ends before the list does, so its start must stand for all of it.
    random.Random(1).shuffle(questions)
    by_keywords = [{"query": query} for query in keywords(pages)]
    by_question = [{"query": question} for question in questions]
    asked = [{"question": question} for question in questions]
    paths = [{"id": page.relative_to(options.docs).as_posix()} for page in pages]
    with (
        fanlight(options.docs, "--no-rate-limits") as ours,
        peer("fts5_subject", env=os.environ | {"DOCS": str(options.docs)}) as theirs,
    ):
        title = f"On {len(pages)} pages"
        header(title, "Fanlight, req/s", "FastMCP and FTS5", "Ratio", "Target", "p99, ms")
        for work, tool, inputs, answer, target in (
            ("search, keywords", "search", by_keywords, '"matches": ?%[{', ">= 2.5"),
            ("search, questions", "search", by_question, '"matches": ?%[', ">= 2.5"),
            ("ask", "ask", asked, '"sources": ?%[', ""),
            ("read", "read", paths, '"structuredContent":.*"text"', ""),
        ):
            loads = {
                side: partial(_round, subject, tool, inputs, answer, options.seconds)
                for side, subject in (("ours", ours), ("theirs", theirs))
            }
            sides = alternate(loads, options.rounds).values()
            rates = [median(r["requests"] / r["seconds"] for r in side) for side in sides]
            tails = " against ".join(f"{median(r['p99_ms'] for r in side):.1f}" for side in sides)
            ratio = rates[0] / rates[1]
            cells = (f"{rate:,.0f}" for rate in rates)
            row([work, *cells, f"{ratio:.2f}x", verdict(ratio, target), tails])
