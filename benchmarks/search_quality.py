"""Measure search and `ask` on labelled questions, beside SQLite FTS5.

    python benchmarks/search_quality.py DOCS QUESTIONS [DOCS QUESTIONS ...] [--semantic]

QUESTIONS has one JSON object on each line: `query`; `relevant`, the source paths that answer it
(none for an off-topic question); `answer`, a phrase of the right answer; optionally `kind`.
"""

import argparse
import asyncio
import json
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from search_baseline import Fts5

from fanlight.capabilities import capability, inject
from fanlight.content.library.service import Library
from fanlight.gateway import Gateway, Settings

Scores = dict[str, list[float]]


def ndcg(ranked: list[str], relevant: list[str]) -> float:
    """At 10, on pages, with every relevant page worth the same."""
    gain = sum(1 / math.log2(n + 2) for n, path in enumerate(ranked[:10]) if path in relevant)
    return gain / sum(1 / math.log2(n + 2) for n in range(min(len(relevant), 10)))


def holds(text: str, phrase: str) -> bool:
    return " ".join(phrase.lower().split()) in " ".join(text.lower().split())


@capability(timeout=24 * 3600)
def embedded(*, library: Library = inject()) -> None:
    """Wait until semantic search is ready."""
    if library.semantic:
        library.semantic.wait()


async def measure(folder: Path, questions: list[dict], semantic: bool) -> Scores:
    scores: Scores = defaultdict(list)
    baseline = Fts5(folder)
    settings = Settings(semantic=semantic, no_watch=True, no_rate_limits=True)
    async with Gateway(content=folder, capabilities=[embedded], settings=settings) as gateway:
        await gateway.call("embedded", {})
        for question in questions:
            query, relevant = question["query"], question["relevant"]
            asked = await gateway.call("ask", {"question": query})
            if not relevant:
                scores["ask declines, off-topic"].append(not asked["found"])
                continue
            matches = (await gateway.call("search", {"query": query}))["matches"]
            score = ndcg([match["sourcePath"] for match in matches], relevant)
            scores["nDCG@10"].append(score)
            scores[f"nDCG@10, {question.get('kind', 'unsorted')}"].append(score)
            scores["nDCG@10 of FTS5"].append(ndcg(baseline.search(query), relevant))
            scores["ask declines, answerable"].append(not asked["found"])
            if answer := question.get("answer"):
                quoted = any(holds(source["quote"], answer) for source in asked["sources"])
                scores["ask quotes the answer"].append(quoted)
                shown = any(holds(match["excerpt"], answer) for match in matches[:3])
                scores["an excerpt of the top 3 holds it"].append(shown)
    return scores


def report(columns: dict[str, Scores]) -> None:
    overall: Scores = defaultdict(list)
    for scores in columns.values():
        for name, values in scores.items():
            overall[name] += values
    columns = {**columns, "all": overall}
    print(f"{'':34}", *(f"{title:>10}" for title in columns), f"{'questions':>10}")
    for name in sorted(overall):
        cells = (f"{fmean(s[name]):10.3f}" if s.get(name) else " " * 10 for s in columns.values())
        print(f"{name:34}", *cells, f"{len(overall[name]):10}")


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pairs", nargs="+", type=Path, metavar="DOCS QUESTIONS")
    parser.add_argument("--semantic", action="store_true")
    arguments = parser.parse_args()
    if len(arguments.pairs) % 2:
        parser.error("each folder needs a file of questions")
    columns = {}
    for folder, file in zip(arguments.pairs[::2], arguments.pairs[1::2], strict=True):
        questions = [json.loads(line) for line in file.read_text("utf-8").splitlines() if line]
        columns[file.stem] = await measure(folder, questions, arguments.semantic)
    report(columns)


if __name__ == "__main__":
    asyncio.run(main())
