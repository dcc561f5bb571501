"""One measurement for loading.py, of whichever Fanlight is on PYTHONPATH. It prints JSON.

It uses only what every commit has: the public interface, and the docs' service by its name.
"""

import asyncio
import json
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from statistics import median

from generated_docs import Writer, path_of

from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Settings

EDITS, QUERIES = 24, 100


def docs_class() -> type:
    """Find the docs' service, whose module differs in the commits that are compared."""
    # The oldest come first: an editable install would supply a module that a commit lacks.
    for module in ("library.service", "library", "docs"):
        with suppress(ModuleNotFoundError):
            found = import_module(f"fanlight.content.{module}")
            return getattr(found, "Docs", None) or found.Library
    raise LookupError("This commit has no service for the docs.")


def gateway_of(folder: Path, cache: Path, **more: object) -> tuple[Gateway, list]:
    """With a list to which a call of `expose` adds the docs' service."""
    exposed = []

    @capability
    def expose(*, library: docs_class() = inject()) -> None:
        """Hand the benchmark the service."""
        exposed.append(library)

    off = {"no_watch": True, "no_rate_limits": True, "no_code_mode": True}
    settings = Settings(cache_dir=cache, **off, **more)
    return Gateway("docs", content=folder, capabilities=[expose], settings=settings), exposed


async def start(folder: Path, cache: Path) -> dict[str, float]:
    writer, times = Writer(), []
    queries = [writer.query() for _ in range(QUERIES)]
    del writer
    gateway, _ = gateway_of(folder, cache)
    began = time.perf_counter()
    async with gateway:
        seconds = time.perf_counter() - began
        for query in queries:
            began = time.perf_counter()
            await gateway.call("search", {"query": query})
            times.append(time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": seconds, "peak": megabytes, "search": median(times)}


async def edit(folder: Path, cache: Path) -> dict[str, float]:
    """The CPU of the look at the folder that finds an edit and serves it, and of other looks."""
    gateway, exposed = gateway_of(folder, cache)
    async with gateway:
        await gateway.call("expose")
        look, edits, added = exposed[0].refresh, [], folder / "added.md"
        idle = median(cpu_of(look) for _ in range(5))
        for number in range(EDITS):
            word = f"edition{time.time_ns()}"
            with (folder / path_of(number)).open("a") as file:
                file.write(f"\n{word}\n")
            edits.append(cpu_of(look))
            best = (await gateway.call("search", {"query": word}))["matches"][0]
            assert best["sourcePath"] == path_of(number)
        added.write_text("# Added\n")
        adding = cpu_of(look)
        added.unlink()
    return {"edit": median(edits), "first": edits[0], "add": adding, "idle": idle}


async def embed(folder: Path, cache: Path) -> dict[str, float]:
    """From the start, so with loading the docs and the model."""
    gateway, exposed = gateway_of(folder, cache, semantic=True)
    began = time.perf_counter()
    async with gateway:
        await gateway.call("expose")
        library = exposed[0]
        await asyncio.to_thread(library.semantic.wait)
        assert library.semantic.of(library.snapshot), "The model cannot be used."
        return {"seconds": time.perf_counter() - began}


def cpu_of(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


if __name__ == "__main__":
    name, source, *paths = sys.argv[1:]
    assert Path(sys.modules[Gateway.__module__].__file__).is_relative_to(source)
    measure = {"start": start, "edit": edit, "embed": embed}[name]
    print(json.dumps(asyncio.run(measure(*map(Path, paths)))))
