"""Check that time and memory grow no faster than the job, from its usual size to ten times that.

    python benchmarks/growth.py [WORD ...]

WORD chooses the cases whose names hold it. Each measurement is a process of its own, with a cap on
memory, and gives CPU time and the memory that the job adds at its peak. Needs Linux.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
from generated_docs import Writer, generate, path_of
from pydantic import create_model

from fanlight.capabilities import capability
from fanlight.content.check import check_docs
from fanlight.content.formats.markdown import headings, links, plain, portable
from fanlight.content.formats.markdown.front_matter import split_front_matter
from fanlight.content.formats.markdown.structure import read_structure
from fanlight.content.settings import DocsSettings
from fanlight.content.sources.packages.npm_package import NpmPackage
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.codemode.fences import unfenced
from fanlight.protocols.codemode.worker.js_source import as_body

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.pdf import pdf

MEMORY_CAP, SECONDS_CAP = 2 << 30, 120
# Ten times the input costs quadratic work a hundred times as much, so noise has some room.
TOLERANCE = 2
# Below these, a figure is mostly noise.
LEAST_SECONDS, LEAST_BYTES = 0.005, 4 << 20

Job = Callable[[], Awaitable[int]]
"""Does the work, and gives the size of its input or output."""
Case = Callable[[int], AbstractAsyncContextManager[Job]]


class Cost(NamedTuple):
    size: int
    seconds: float
    memory: int


@asynccontextmanager
async def client_of(**options) -> AsyncIterator[httpx.AsyncClient]:
    with tempfile.TemporaryDirectory() as cache:
        settings = Settings(cache_dir=cache, no_watch=True, no_rate_limits=True, no_code_mode=True)
        async with (
            Gateway("docs", settings=settings, **options) as gateway,
            httpx.AsyncClient(
                transport=httpx.ASGITransport(gateway), base_url="http://localhost"
            ) as client,
        ):
            yield client


async def size_of(client: httpx.AsyncClient, path: str) -> int:
    return len((await client.get(path)).raise_for_status().content)


def numbered_capability(number: int):
    order = create_model(f"Order{number}", id=(int, ...), items=(list[str], ...))

    async def handler(order: order, note: str = "") -> order:
        """Place an order."""
        return order

    return capability(handler, name=f"order{number}")


@asynccontextmanager
async def openapi(count: int) -> AsyncIterator[Job]:
    async with client_of(capabilities=map(numbered_capability, range(count))) as client:
        yield partial(size_of, client, "/openapi.json")


@asynccontextmanager
async def full_text(pages: int) -> AsyncIterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), pages)
        async with client_of(content=folder) as client:
            yield partial(size_of, client, "/llms-full.txt")


@asynccontextmanager
async def mentions(pages: int) -> AsyncIterator[Job]:
    """Every page names the one that is asked about."""
    with tempfile.TemporaryDirectory() as folder:
        size = generate(Path(folder), pages)
        for number in range(pages):
            with Path(folder, path_of(number)).open("a") as file:
                file.write("\nCommit the lock file too.\n")
        Path(folder, "lock.md").write_text("# Lock file\n")
        async with client_of(content=folder) as client:

            async def job() -> int:
                await size_of(client, "/api/mentions?slug=lock")
                return size

            yield job


@asynccontextmanager
async def parser(parse: Callable, make: Callable[[int], list[str]], n: int) -> AsyncIterator[Job]:
    texts = make(n)

    async def job() -> int:
        parse(*texts)
        return sum(map(len, texts))

    yield job


def parse_markdown(source: str) -> None:
    """All that is done to a page, to index it and to show it."""
    text = source[split_front_matter(source)[1] :]
    structure = read_structure(text, mdx=False)
    headings.other_anchors(text, structure, headings.read_headings(text, structure))
    links.read_links(text, structure)
    plain.visible_text(text)
    portable.make_portable(text, [], mdx=False)


def parse_includes(page: str, included: str) -> None:
    check_files({"a.md": page, "b.md": included})


def parse_page(name: str, page: str, module: str = "") -> None:
    check_files({name: page, "m.py": module})


def parse_liquid(page: str) -> None:
    check_files({"a.md": f"---\n---\n{page}", "_config.yml": "a: b"})


def check_files(files: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        check_docs(DocsSettings(docs=folder))


def parse_file(name: str, content: str | bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        check_docs(DocsSettings(docs=file))


def each_alone(makers: dict[str, Callable]) -> dict[str, Callable]:
    return {name: lambda n, make=make: [make(n)] for name, make in makers.items()}


def api(operations: int, types: int, kind: str | None) -> str:
    """With no `kind`, each field of a type refers to another type."""

    def schema(number: int) -> dict:
        return {"$ref": f"#/definitions/T{number % types}"}

    def fields(number: int) -> dict:
        return {f"f{i}": {"type": kind} if kind else schema(number * 7 + i) for i in range(10)}

    paths = {
        f"/things/{i}": {
            "get": {"tags": [f"t{i % 9}"], "responses": {"200": {"schema": schema(i)}}}
        }
        for i in range(operations)
    }
    definitions = {f"T{i}": {"properties": fields(i)} for i in range(types)}
    return json.dumps({"swagger": "2.0", "paths": paths, "definitions": definitions})


def pdf_page(number: int) -> list[tuple]:
    lines = [(700 - 12 * i, 10, "The kiln fires pots, and then it cools.") for i in range(40)]
    return [(750, 16, f"Part {number}"), *lines, (30, 8, number)]


def parse_declarations(text: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index.d.ts").write_text(text)
        NpmPackage(Path(folder), "a").api({}, MEMORY_CAP)


def parse_program(source: str) -> None:
    as_body(unfenced(source)[0])


def prose(pages: int) -> str:
    writer = Writer()
    return "".join(writer.page(pages) for _ in range(pages))


def program(steps: int) -> str:
    step = "const r{0} = await tools.search({{ query: `a ${{{0} / 2}}` }}); // /a/\n"
    return "".join(map(step.format, range(steps))) + "r0"


MARKDOWN = {
    "ordinary": lambda n: [prose(n // 500)],
    "<code> before one href": lambda n: ["<code>" * 2 * n + "href=</code>"],
    "unclosed tags": lambda n: ["<a }{" * 2 * n],
    "nested props": lambda n: ["<A b={{{ " * n + "\n<A b={[{c: {}}]}" * n],
    "components on one line": lambda n: ["<Card/>" * n],
    "indented container": lambda n: [" " * n + "<Note>\n" + "x\n" * n],
    "indented callout": lambda n: [" " * n + "> [!note]\n" + ">\n" * n],
    "nested lists": lambda n: ["- " * n + "a\n" * n],
    "nested images": lambda n: ["![" * n + "](g)" * n],
    "one far definition": lambda n: ["[a] " * n + "\n\n[a]:" + " " * n + "b"],
    "chained shortcodes": lambda n: ["{{%ref=a%}}#" * n],
    "dotted TOML key": lambda n: ["+++\n" + "a." * 4 * n + "a = 1\n+++\n"],
    "YAML aliases": lambda n: [f"---\na: &a {'x ' * n}\ntags: [{'*a,' * n}]\n---\n"],
}
INCLUDES = {
    "ordinary": lambda n: ['Text.\n\n--8<-- "b.md"\n\n' * (n // 50), "## A\n\nSome text.\n" * 40],
    "one line, many times": lambda n: ['--8<-- "b.md:2:2"\n' * (n // 50), "A line.\n" * 4 * n],
    "unclosed regions": lambda n: ["<<< b.md#a\n" * (n // 50), "#region a\n" * 2 * n],
    "indentation": lambda n: [" " * n + '--8<-- "b.md"', "x\n" * n],
    "all on one line": lambda n: ["{{#include b.md}}" * n, "x"],
}
FORMATS = {
    "rst sections": lambda n: ["a.rst", "Title\n=====\n\nSee :ref:`a` and ``b``.\n\n" * (n // 10)],
    "rst directives": lambda n: ["a.rst", ".. note:: Hot.\n\n- item\n\n" * (n // 20)],
    "rst unclosed marks": lambda n: ["a.rst", "*a `b |c\n" * (n // 5)],
    "rst labels": lambda n: ["a.rst", "".join(f".. _a{i}:\n" for i in range(n // 5))],
    "rst nesting": lambda n: ["a.rst", "".join(" " * i + "- a\n\n" for i in range(0, n // 50, 2))],
    "MyST directives": lambda n: ["a.md", "```{note}\n{ref}`a`\n```\n\n(a)=\n\n" * (n // 10)],
    "MyST unclosed roles": lambda n: ["a.md", "{a}`" * n + "\n\n" + ":::{note}\n" * n],
    "template tags": lambda n: ["a.md", "{% hint %}\n{% a <Code code={`\n" * (n // 5)],
    "API members": lambda n: [
        "a.md",
        "::: m.C",
        "class C:\n" + "".join(f" def f{i}(a): '[C][m.C]'\n" for i in range(n // 20)),
    ],
    "API new syntax": lambda n: [
        "a.md",
        "::: m",
        "".join(f'def f{i}[T](a): f"{{a["b"]}}"\n' for i in range(n // 20)),
    ],
    "notebook cells": lambda n: [
        "a.ipynb",
        json.dumps(
            {"cells": [{"cell_type": "markdown", "source": "# A\n" + "x" * 199}] * (n // 10)}
        ),
    ],
    "HTML sections": lambda n: ["a.html", "<h2 id=a>A</h2><p id=b>*</p><pre>c</pre>" * (n // 10)],
    "HTML spans": lambda n: ["a.html", "<table>" + "<tr><td rowspan=0>a" * (n // 10)],
    "HTML tabs": lambda n: ["a.html", "<b role=tab>a</b><p role=tabpanel>b</p>" * (n // 10)],
    "HTML code lines": lambda n: ["a.html", "<pre>" + "<div><i class=ln>1</i>a</div>" * (n // 2)],
    "HTML nesting": lambda n: ["a.html", "<div class=admonition><dl class=py><dd>a" * (n // 50)],
}
LIQUID = {
    "ordinary": lambda n: ["{% if site.a %}\n{{ site.a | upcase }}\n{% endif %}\n" * (n // 5)],
    "unclosed tags": lambda n: ["{{ '{% a \"" * n + "{% raw %}" * n],
    "notes": lambda n: ["{: .note}\nHot.\n\n" * (n // 5)],
}
ASCIIDOC = {
    "sections": lambda n: "[#a]\n== A\n\nSee <<a>>, *b* and `c`.\n\n* d\n** e\n\n" * (n // 10),
    "unclosed marks": lambda n: "*a _b `c +d #e ^f [[g <<h ((i xref:j[ pass:[ {k \n" * (n // 5),
    "one long line": lambda n: "a_b ++ link:link: http://[ ``a :: " * n + "\n\n" + "[" * n,
    "unclosed blocks": lambda n: "".join(f"ifndef::a[]\n[comment]\n\n.{i}\n" for i in range(n)),
    "nesting": lambda n: "".join("=" * (4 + i % 20) + "\na\n" for i in range(n // 5)),
    "lists": lambda n: "a:: b\n+\nc\n\n" * (n // 5) + "\n" * n + "* a\n+\n" * (n // 5),
    "table": lambda n: "[cols=3]\n|===\n" + ".2+|a 2*|b a|* c\n" * (n // 5),
    "attributes": lambda n: ":a: b \\\n" * n + "\n" + "{a:{counter:c}" * n,
}
OPENAPI = {
    "operations": lambda n: api(n // 50, 20, "object"),
    "every type leads to every other": lambda n: api(n // 250, n // 50, None),
    "hidden operations": lambda n: api(n // 10, 1, "object").replace('"tags"', '"x-hidden":1,"a"'),
}
PDF = {
    "pages": lambda n: pdf(*map(pdf_page, range(n // 250))),
    "bookmarks on one page": lambda n: pdf(
        [(700 - i / n, 10 + i % 7, f"Part {i}a", "text", 50 + i % 2) for i in range(n // 50)],
        bookmarks=[(f"Part {i}a", 0) for i in range(n // 50)],
    ),
}
DECLARATIONS = {
    "functions": lambda n: [
        "".join(f"/** @param a A. */ export function f{i}(a: 1): 2;\n" for i in range(n // 5))
    ],
    "members": lambda n: ["class A {" + "/** A. */ a(): 1; private b;\n" * (n // 5) + "}"],
    "chained bases": lambda n: [
        "export {A0};"
        + "".join(f"interface A{i} extends A{i + 1} {{ a{i}: 1 }}\n" for i in range(n // 5))
    ],
    "unclosed marks": lambda n: ["/** " + "{@link a `` {{ [\n@param {a [b\n" * n + "*/ let a;"],
    "unclosed brackets": lambda n: ["type A = " + "B<{ a: import(" * (n // 5)],
}
PROGRAMS = {
    "ordinary": lambda n: [program(n // 50)],
    "nested brackets": lambda n: ["(" * n + ")" * n],
    "nested templates": lambda n: ["`${" * n + "}`" * n],
    "unclosed regex": lambda n: ["=/[" * n],
    "unclosed strings": lambda n: ["'" + "\\'" * n],
    "unclosed comments": lambda n: ["/* " * n],
    "exports": lambda n: ["export let a;\n" * n],
    "one name, many functions": lambda n: ["function f() {}\n" * n],
    "one long statement": lambda n: ["a\n" + ".b\n" * n],
}


def cases() -> dict[str, tuple[Case, int]]:
    """Each case, and its usual size."""
    found = {
        "/openapi.json": (openapi, 50),
        "/llms-full.txt": (full_text, 300),
        "mentions": (mentions, 300),
    }
    for kind, parse, inputs in (
        ("Markdown", parse_markdown, MARKDOWN),
        ("includes", parse_includes, INCLUDES),
        ("formats", parse_page, FORMATS),
        ("Liquid", parse_liquid, LIQUID),
        ("AsciiDoc", partial(parse_file, "a.adoc"), each_alone(ASCIIDOC)),
        ("OpenAPI", partial(parse_file, "a.json"), each_alone(OPENAPI)),
        ("PDF", partial(parse_file, "a.pdf"), each_alone(PDF)),
        ("TypeScript", parse_declarations, DECLARATIONS),
        ("JavaScript", parse_program, PROGRAMS),
    ):
        for name, make in inputs.items():
            found[f"{kind}: {name}"] = (partial(parser, parse, make), 5000)
    return found


def resident(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name: str, factor: int) -> Cost:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    case, usual = cases()[name]

    async def cost_at(size: int) -> Cost:
        async with case(size) as job:
            gc.freeze()  # Or a collection that walks every import falls on one job by chance.
            Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
            held, began = resident("VmRSS"), time.process_time()
            size = await job()
            return Cost(size, time.process_time() - began, resident("VmHWM") - held)

    asyncio.run(cost_at(usual // 10))  # Lazy imports are not the job's cost.
    return asyncio.run(cost_at(usual * factor))


def measure_alone(name: str, factor: int) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure, name, factor).result()


def check(name: str) -> bool:
    try:
        usual, large = measure_alone(name, 1), measure_alone(name, 10)
    except Exception as error:
        print(f"{name:38} FAILED: {error!r}", flush=True)
        return False
    size = large.size / usual.size
    cpu = max(large.seconds, LEAST_SECONDS) / max(usual.seconds, LEAST_SECONDS)
    memory = max(large.memory, LEAST_BYTES) / max(usual.memory, LEAST_BYTES)
    holds = max(cpu, memory) <= TOLERANCE * size
    print(
        f"{name:38}{large.size / 1e3:9,.0f}{large.seconds:8.3f}{large.memory / 1e6:6.0f}"
        f"{size:7.1f}{cpu / size:10.2f}{memory / size:13.2f}{'' if holds else '  TOO FAST'}",
        flush=True,
    )
    return holds


def main() -> None:
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    options.add_argument("words", nargs="*", metavar="WORD")
    words = options.parse_args().words or [""]
    if not (names := [name for name in cases() if any(word in name for word in words)]):
        options.error("no case has such a name")
    print(f"{'':38}{'At ten times the size':>23}   Growth from the usual size")
    print(f"{'':38}{'kB':>9}{'CPU s':>8}{'MB':>6}{'size':>7}{'CPU/size':>10}{'memory/size':>13}")
    outcomes = list(map(check, names))
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
