import argparse
import os
import platform
from pathlib import Path

from . import docs, footprint, programs, relay, tasks, throughput

SUITES = {
    "docs": docs,
    "throughput": throughput,
    "relay": relay,
    "programs": programs,
    "footprint": footprint,
    "tasks": tasks,
}

parser = argparse.ArgumentParser("scripts/bench", description="Run Fanlight beside its peers.")
parser.add_argument("--only", choices=SUITES, action="append", help="run just this part")
parser.add_argument("--rounds", type=int, default=5, help="recorded rounds for each subject")
parser.add_argument("--seconds", type=int, default=2, help="length of a round of load")
parser.add_argument(
    "--docs",
    type=lambda text: Path(text).resolve(),
    default=Path(__file__).parents[2] / "docs",
    help="the folder to search, and for start-up and tasks",
)
parser.add_argument("--topic", default="limit", help="a word that those docs cover")
options = parser.parse_args()

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in options.only or SUITES:
    SUITES[name].run(options)
