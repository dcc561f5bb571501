"""Measure starts, memory, edits and embedding on generated docs, beside an earlier commit.

    python benchmarks/loading.py COMMIT [--only start large edit embed] [--docs FOLDER ...]

With --docs, the starts are on the Markdown files of those folders, repeated if they are too few.
Each measurement is a process of its own, with an empty cache unless it is a restart. The two
versions take turns, and a figure is the median of its rounds. It takes about five minutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil
from generated_docs import Writer, generate
from search_baseline import Fts5

HERE = Path(__file__).resolve().parent
SOURCE_FOLDERS = ("capabilities", "content", "discovery", "gateway", "protocols")
Figures = dict[str, float]


class Bench:
    def __init__(self, commit: str, scratch: Path, real: Sequence[Path]) -> None:
        self._scratch, self._real = scratch, real
        self._versions = earlier, now = scratch / "earlier", scratch / "now"
        (earlier / "fanlight").mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent)
        subprocess.run(["tar", "x"], input=archive, cwd=earlier / "fanlight", check=True)
        for folder in SOURCE_FOLDERS:
            shutil.copytree(HERE.parent / folder, now / "fanlight" / folder)
        for version in self._versions:
            subprocess.run([sys.executable, "-m", "compileall", "-qq", version], check=False)

    def docs(self, name: str, pages: int) -> Path:
        """The pages for a measurement. Edits need the generated ones, whose paths are known."""
        is_real = bool(self._real) and name == "start"
        if not (folder := self._scratch / f"{'real' if is_real else 'docs'}-{pages}").exists():
            if is_real:
                copy_pages(self._real, folder, pages)
            else:
                generate(folder, pages)
        return folder

    def compare(
        self, name: str, pages: int, rounds: int = 1, *, warm: bool = False
    ) -> list[Figures]:
        """The earlier commit's figures, and today's."""
        runs = [
            [self._run(name, version, pages, warm=warm) for version in self._versions]
            for _ in range(rounds)
        ]
        return [
            {key: median(run[key] for run in own) for key in own[0]}
            for own in zip(*runs, strict=True)
        ]

    def _run(self, name: str, version: Path, pages: int, *, warm: bool) -> Figures:
        cache = version / f"cache-{pages}"
        if not warm:
            shutil.rmtree(cache, ignore_errors=True)
        script = HERE / "loading_subject.py"
        command = [sys.executable, script, name, version, self.docs(name, pages), cache]
        environment = os.environ | {"PYTHONPATH": str(version)}
        together = helpers = 0.0
        with psutil.Popen(command, env=environment, stdout=subprocess.PIPE) as subject:
            while subject.poll() is None:
                with suppress(psutil.Error):
                    others = sum(map(megabytes, subject.children()))
                    together = max(together, megabytes(subject) + others)
                    helpers = max(helpers, others)
                time.sleep(0.25)
            if subject.returncode:
                sys.exit(f"Measuring {name} failed.")
            figures = json.load(subject.stdout)
        return figures | {"together": max(together, figures.get("peak", 0)), "helpers": helpers}


def copy_pages(sources: Sequence[Path], folder: Path, pages: int) -> None:
    """Copy so many Markdown files, without the other files that only one commit may read."""
    files = [
        (source / path, Path(f"{number}-{source.name}", path))
        for number, source in enumerate(sources)
        for path in sorted(file.relative_to(source) for file in source.rglob("*.md*"))
        if path.suffix in (".md", ".mdx") and not any(part[0] == "." for part in path.parts)
    ]
    if not files:
        sys.exit("Those folders hold no Markdown.")
    for number, (file, path) in enumerate(islice(cycle(files), pages)):
        copy = folder / f"copy-{number // len(files)}" / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1024 / 1e3  # As `ru_maxrss` is read.


def row(label: str, pair: list[Figures], key: str, unit: str) -> None:
    scale, digits = {"s": (1, 1), "ms": (1e3, 1), "MB": (1, 0)}[unit]
    earlier, now = (figures[key] * scale for figures in pair)
    cells = "".join(f"{value:>10,.{digits}f} {unit:2}" for value in (earlier, now))
    print(f"{label:46}{cells}" + (f"{now / earlier:8.2f}x" if earlier else ""), flush=True)


def start(bench: Bench) -> None:
    row("First start, 5,000 pages", bench.compare("start", 5000, 3), "seconds", "s")
    row("  restart", bench.compare("start", 5000, warm=True), "seconds", "s")


def large(bench: Bench) -> None:
    first = bench.compare("start", 30_000)
    row("First start, 30,000 pages", first, "seconds", "s")
    row("  peak memory, with any helper processes", first, "together", "MB")
    row("  that of the helpers alone", first, "helpers", "MB")
    again = bench.compare("start", 30_000, warm=True)
    row("  restart", again, "seconds", "s")
    row("  its peak memory", again, "together", "MB")
    row("  median search, with excerpts", again, "search", "ms")
    baseline, writer, times = Fts5(bench.docs("start", 30_000)), Writer(), []
    for _ in range(100):
        query, began = writer.query(), time.perf_counter()
        baseline.search(query)
        times.append(time.perf_counter() - began)
    print(f"  SQLite FTS5 takes {median(times) * 1e3:.1f} ms only to rank", flush=True)


def edit(bench: Bench) -> None:
    few, many = (bench.compare("edit", pages) for pages in (500, 5000))
    row("CPU for one edit among 500 pages", few, "edit", "ms")
    row("CPU for one edit among 5,000 pages", many, "edit", "ms")
    row("  the first after a start", many, "first", "ms")
    row("  a new page", many, "add", "ms")
    row("  a look that finds no change", many, "idle", "ms")
    growth = (b["edit"] / a["edit"] for a, b in zip(few, many, strict=True))
    print(f"{'  an edit among 5,000 over one among 500':46}", *(f"{x:10.2f}x " for x in growth))


def embed(bench: Bench) -> None:
    bench.compare("embed", 1)  # It may have to download the model.
    row("Embedding 300 pages", bench.compare("embed", 300), "seconds", "s")


PARTS: dict[str, Callable[[Bench], None]] = {f.__name__: f for f in (start, large, edit, embed)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("commit", help="the commit to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--docs", nargs="+", type=Path, default=[], metavar="FOLDER")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.commit, Path(scratch), arguments.docs)
        print(f"{'':46}{arguments.commit[:10]:>13}{'now':>13}{'ratio':>9}", flush=True)
        for name in arguments.only:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
