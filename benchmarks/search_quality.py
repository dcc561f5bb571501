"""Measure search and `ask` on labelled questions, beside SQLite FTS5.

    python benchmarks/search_quality.py --clones FOLDER [options]
    python benchmarks/search_quality.py DOCS QUESTIONS [DOCS QUESTIONS ...] [options]

The first form runs the sets in `questions/`, and clones their docs into FOLDER. With --model, each
question is also sent to that model, at about 10,000 tokens a time. Its key, and any other setting,
comes from the usual FANLIGHT_ variables.

QUESTIONS has one JSON object on each line: `query`; `relevant`, the source paths that answer it
(none if the docs do not cover it); `answer`, a phrase of the right answer; optionally `kind`, and
`previous` for a follow-up. That goes to `ask` as `previous`, and to `search` before the query.
"""

import argparse
import asyncio
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from question_sets import Question, QuestionSet, own_sets, read_questions
from search_baseline import Fts5

from fanlight.capabilities import capability, inject
from fanlight.content.docs import Docs
from fanlight.content.index.building import build_index
from fanlight.gateway import Gateway, Settings

Scores = dict[str, list[float]]

SIZES = (3700, 8000, 32_000)


def ndcg(ranked: list[str], relevant: list[str]) -> float:
    """At 10, on pages, with every relevant page worth the same."""
    gain = sum(1 / math.log2(n + 2) for n, path in enumerate(ranked[:10]) if path in relevant)
    return gain / sum(1 / math.log2(n + 2) for n in range(min(len(relevant), 10)))


@capability(timeout=24 * 3600)
def embedded(*, library: Docs = inject()) -> None:
    """Wait until semantic search is ready."""
    if library.semantic:
        library.semantic.wait()


async def measure(asked: QuestionSet, options: dict[str, Any]) -> Scores:
    scores: Scores = defaultdict(list)
    baseline = Fts5(asked.docs)
    settings = Settings(project=asked.project, no_watch=True, no_rate_limits=True, **options)
    if settings.index:
        build_index(settings.model_copy(update={"docs": asked.docs}), settings.index)
    docs = None if settings.index else asked.docs
    async with Gateway(content=docs, capabilities=[embedded], settings=settings) as gateway:
        await gateway.call("embedded", {})
        for question in asked.questions:
            kind, quoting = "answerable" if question.relevant else "uncovered", {"write": False}
            reply = await gateway.call("ask", question.for_ask | quoting)
            scores[f"ask declines, {kind}"].append(not reply["found"])
            scores[f"ask is weak or declines, {kind}"].append(reply["weak"])
            if gateway.settings.model:
                await measure_model(gateway, question, scores)
            if not question.relevant:
                continue
            query, relevant = question.for_search, question.relevant
            matches = (await gateway.call("search", {"query": query}))["matches"]
            score = ndcg([match["sourcePath"] for match in matches], relevant)
            scores["nDCG@10"].append(score)
            scores[f"nDCG@10, {question.kind}"].append(score)
            scores["nDCG@10 of FTS5"].append(ndcg(baseline.search(query), relevant))
            for size in SIZES if question.answer else ():
                reply = await gateway.call("ask", question.for_ask | quoting | {"maxChars": size})
                scores[f"ask quotes the answer in {size:6,}"].append(is_quoted(question, reply))
            if question.answer:
                shown = (question.is_answered_in(match["excerpt"]) for match in matches[:3])
                scores["an excerpt of the top 3 holds it"].append(any(shown))
    return scores


async def measure_model(gateway: Gateway, question: Question, scores: Scores) -> None:
    reply = await gateway.call("ask", question.for_ask)
    kind = "answerable" if question.relevant else "uncovered"
    scores["model's reply is used"].append(reply["written"])
    scores[f"model declines, {kind}"].append(reply["written"] and not reply["found"])
    if question.relevant and question.answer:
        is_right = reply["written"] and question.is_answered_in(reply["answer"])
        scores["model writes the answer's phrase"].append(is_right)
        scores["model cites the answer"].append(reply["written"] and is_quoted(question, reply))


def is_quoted(question: Question, reply: dict[str, Any]) -> bool:
    return any(question.is_answered_in(source["quote"]) for source in reply["sources"])


def report(columns: dict[str, Scores]) -> None:
    print(f"{'':40}", *(f"{title:>14}" for title in columns))
    for name in sorted(set().union(*columns.values())):
        cells = (
            f"{fmean(s[name]):.3f} ({len(s[name]):3})" if s[name] else "" for s in columns.values()
        )
        print(f"{name:40}", *(f"{cell:>14}" for cell in cells))


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pairs", nargs="*", type=Path, metavar="DOCS QUESTIONS")
    parser.add_argument("--clones", type=Path, metavar="FOLDER")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--index", metavar="LOCATION", help="Index each set there, and serve that.")
    parser.add_argument("--model", metavar="NAME")
    parser.add_argument("--model-url", metavar="URL")
    arguments = parser.parse_args()
    given = {name: getattr(arguments, name) for name in ("semantic", "index", "model", "model_url")}
    options = {name: value for name, value in given.items() if value}
    if len(arguments.pairs) % 2 or not (arguments.pairs or arguments.clones):
        parser.error("give --clones, or each folder with its file of questions")
    sets = [
        QuestionSet(folder, None, read_questions(file), (file.stem, "all"))
        for folder, file in zip(arguments.pairs[::2], arguments.pairs[1::2], strict=True)
    ]
    columns: dict[str, Scores] = defaultdict(lambda: defaultdict(list))
    for asked in [*sets, *(own_sets(arguments.clones) if arguments.clones else ())]:
        for name, values in (await measure(asked, options)).items():
            for column in asked.columns:
                columns[column][name] += values
    report(columns)


if __name__ == "__main__":
    asyncio.run(main())
