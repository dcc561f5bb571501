import argparse
import os
import platform
import shutil
from pathlib import Path

from . import docs, docs_server, footprint, programs, relay, tasks, throughput

SUITES = {
    "docs": docs,
    docs_server.NAME: docs_server,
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
parser.add_argument(
    f"--{docs_server.NAME}",
    type=lambda text: Path(shutil.which(text) or text).absolute(),
    default=shutil.which(docs_server.NAME),
    metavar="COMMAND",
    help="that peer's command, if it is not on PATH",
)
options = parser.parse_args()

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in options.only or SUITES:
    SUITES[name].run(options)
