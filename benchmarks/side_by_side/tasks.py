"""Three tasks on real docs, call by call and as one program: what reaches the client."""

import json
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import httpx

from .processes import fanlight
from .rounds import header, row

Call = Callable[..., Any]


def best_page(call: Call, topic: str) -> object:
    """The best page on a topic, and how many pages link to it"""
    page = call("read", id=call("search", query=topic, limit=1)["matches"][0]["id"])
    return [page["title"], len(call("backlinks", slug=page["id"])["backlinks"])]


def matching_lines(call: Call, topic: str) -> object:
    """Every line that names the topic, in its ten best pages"""
    pages = [call("read", id=m["id"]) for m in call("search", query=topic, limit=10)["matches"]]
    return [line for page in pages for line in page["text"].split("\n") if topic in line]


def hubs(call: Call, topic: str) -> object:
    """The five most linked of the first 90 pages"""
    pages = call("listPages", limit=90)["pages"]
    counts = [[page["id"], len(call("backlinks", slug=page["id"])["backlinks"])] for page in pages]
    return sorted(counts, key=lambda count: -count[1])[:5]


PROGRAMS = {
    best_page: """
        const { matches } = await tools.search({ query: topic, limit: 1 });
        const page = await tools.read({ id: matches[0].id });
        return [page.title, (await tools.backlinks({ slug: page.id })).backlinks.length];""",
    matching_lines: """
        const { matches } = await tools.search({ query: topic, limit: 10 });
        const pages = await Promise.all(matches.map(({ id }) => tools.read({ id })));
        return pages.flatMap((page) => page.text.split("\\n")).filter((l) => l.includes(topic));""",
    hubs: """
        const { pages } = await tools.listPages({ limit: 90 });
        const links = async (slug) => (await tools.backlinks({ slug })).backlinks;
        const count = async ({ id }) => [id, (await links(id)).length];
        return (await Promise.all(pages.map(count))).sort((a, b) => b[1] - a[1]).slice(0, 5);""",
}


def run(options: Namespace) -> None:
    sizes: list[int] = []
    with fanlight(options.docs, "--no-rate-limits") as served, httpx.Client(timeout=60) as http:

        def call(name: str, **arguments: object) -> Any:
            response = http.post(f"{served.url}/api/{name}", json=arguments).raise_for_status()
            sizes.append(len(response.content))
            return response.json()

        header("Task", "Requests", "Bytes", "As a program: requests", "Bytes", "Ratio of bytes")
        for task, program in PROGRAMS.items():
            sizes.clear()
            expected = task(call, options.topic)
            code = f"const topic = {json.dumps(options.topic)};{program}"
            if (result := call("execute", code=code)["result"]) != expected:
                raise SystemExit(f"The two ways disagree: {result} and {expected}")
            *direct, whole = sizes
            cells = (
                len(direct),
                f"{sum(direct):,}",
                1,
                f"{whole:,}",
                f"{whole / sum(direct):.4f}x",
            )
            row([task.__doc__, *cells])
