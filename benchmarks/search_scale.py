"""Measure start-up, memory and search on generated docs of growing size, beside SQLite FTS5.

    python benchmarks/search_scale.py [--pages 3000 30000] [--queries 100]

Each start is a process of its own. Searches are whole calls, with excerpts; FTS5 only ranks.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from search_baseline import Fts5

from fanlight.gateway import Gateway, Settings

COMMON = "the of to and a in is for that with it as on you can be this by or an are if".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Writer:
    """Prose whose words follow Zipf's law, about 5.4 kB a page."""

    def __init__(self) -> None:
        self._random = rng = random.Random(1)
        made = ("".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(80_000))
        self._words = COMMON + list(dict.fromkeys(made))
        self._weights = list(itertools.accumulate(1 / (n + 2) for n in range(len(self._words))))

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))

    def page(self, pages: int) -> str:
        parts = [f"---\ndescription: {self.words(10)}\n---\n# {self.words(3).title()}"]
        for _ in range(6):
            link = f"[{self.words(2)}](../{path_of(self._random.randrange(pages))})"
            parts += [
                f"## {self.words(3).capitalize()}",
                f"{self.words(35).capitalize()}. {self.words(30).capitalize()} {link}.",
                f"{self.words(30).capitalize()} `{self.words(1)}` {self.words(18)}.",
                f"```sh\n{self.words(8)}\n```",
            ]
        return "\n\n".join(parts) + "\n"

    def query(self) -> str:
        """Keywords or a question, in the proportions in which the pages use their words."""
        return self.words(self._random.choice((2, 3, 4, 8, 10)))


def path_of(number: int) -> str:
    return f"part-{number // 100}/page-{number}.md"


def generate(folder: Path, pages: int) -> int:
    writer, size = Writer(), 0
    for number in range(pages):
        file = folder / path_of(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        size += file.write_text(writer.page(pages))
    return size


def run_fanlight(folder: Path, cache: Path, queries: list[str]) -> tuple[float, float, float]:
    """Seconds to start, the median seconds of a search, and peak megabytes."""

    async def run() -> tuple[float, float]:
        settings = Settings(cache_dir=cache, no_watch=True, no_rate_limits=True)
        began, times = time.perf_counter(), []
        async with Gateway("docs", content=folder, settings=settings) as gateway:
            start = time.perf_counter() - began
            for query in queries:
                began = time.perf_counter()
                await gateway.call("search", {"query": query})
                times.append(time.perf_counter() - began)
        return start, median(times)

    start, search = asyncio.run(run())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return start, search, peak / (1e6 if sys.platform == "darwin" else 1e3)


def run_baseline(folder: Path, queries: list[str]) -> float:
    baseline, times = Fts5(folder), []
    for query in queries:
        began = time.perf_counter()
        baseline.search(query)
        times.append(time.perf_counter() - began)
    return median(times)


def alone(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--pages", type=int, nargs="+", default=[3000, 30_000])
    parser.add_argument("--queries", type=int, default=100)
    arguments = parser.parse_args()
    writer = Writer()
    queries = [writer.query() for _ in range(arguments.queries)]
    for pages in arguments.pages:
        with tempfile.TemporaryDirectory() as scratch:
            folder, cache = Path(scratch, "docs"), Path(scratch, "cache")
            size = generate(folder, pages)
            first, _, peak = alone(run_fanlight, folder, cache, queries)
            again, search, peak_again = alone(run_fanlight, folder, cache, queries)
            baseline = alone(run_baseline, folder, queries)
        print(f"{pages:,} pages, {size / 1e6:.0f} MB")
        print(f"  first start    {first:7.1f} s   peak {peak:,.0f} MB")
        print(f"  restart        {again:7.1f} s   peak {peak_again:,.0f} MB   {again / first:.2f}x")
        print(f"  median search  {search * 1e3:7.2f} ms  FTS5 {baseline * 1e3:.1f} ms", end="")
        print(f"   {baseline / search:.1f}x as fast", flush=True)


if __name__ == "__main__":
    main()
