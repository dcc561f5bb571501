"""Look for markup that a reader is shown as text, outside code. Fails if there is any.

    python benchmarks/raw_syntax.py DOCS [DOCS ...]

It looks at each page as the site shows it, at its mentions, at the excerpts of each of its
passages, and at the answer to its title, both on the site and as Markdown.
"""

import argparse
import asyncio
import re
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from functools import cache
from html import unescape
from pathlib import Path

import httpx
import pyromark
from selectolax.lexbor import LexborHTMLParser

from fanlight.content.docs import Docs
from fanlight.content.formats.markdown.structure import OPTIONS
from fanlight.content.pages.page import Page
from fanlight.content.search.excerpts import excerpt
from fanlight.content.search.passages import Passage, passage_spans
from fanlight.content.store.cached import report_on
from fanlight.gateway import Gateway, Settings

SYNTAX = re.compile(
    r"(?P<tag></?[A-Za-z][\w.-]*+(?:\s*+/?>|\s++[\w:@-]++=)|<[A-Z]\w*+\s*+$|<!--)"
    r"|(?P<directive>:::|\{\{[<%]|[>%]\}\}|\{%|(?:!!!|\?\?\?\+?) \w|=== \"|\[![A-Z]++\]|-8<-)"
    r"|(?P<variable>\{\{ *+[\w$.]++ *+\}\})"
    r"|(?P<attributes>\{:? ?[#.][A-Za-z][^{}\n]*+\})"
    r"|(?P<table>\| *+:?--++:? *+\||--:?\|:?--|^ *+\||\|$)"
    r"|(?P<link>\]\(|\]\[[^\]\d]|\[\^\w++\])"
    r"|(?P<emphasis>\*\*\w[^*\n]*+\*\*)"
    r"|(?P<code>`[\w<$-][^`\n…]*+`|```|~~~)",
    re.MULTILINE,
)
# On one line, a table's row has no start or end to be known by.
ON_ONE_LINE = re.compile(rf"{SYNTAX.pattern}|(?P<pipe>\|)")
CODE = "pre, code, kbd, math, .formula"
COMPONENT = re.compile(r"<(?=/?[A-Z][a-z])")
CITED_HEADING = re.compile(r" › (.*)(?= \(/)")
ESCAPED = re.compile(r"(?:\\([^\w\s])|(&#?\w++;))(/?\w++)")
CONTEXT = 8

Finding = tuple[str, str, re.Match[str]]
"""The kind of place, its page or question, and what was found there."""


def in_html(html: str, headings: Collection[str]) -> Iterator[re.Match[str]]:
    """Yield what is outside code. A link to one of `headings` shows its code as plain text."""
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(f"{CODE}, script, .mentions li > span")):
        node.replace_with("…")
    for node in reversed(tree.css("title, a:not(.prose a), .result-title, .result-section")):
        if node.text().strip() in headings:
            node.replace_with("…")
    return SYNTAX.finditer(tree.root.text())


def headings_with_code(html: str) -> Iterator[str]:
    tree = LexborHTMLParser(html)
    for badge in tree.css(".badge"):
        badge.decompose()
    return (h.text().strip() for h in tree.css(".prose :is(h1, h2, h3, h4, h5, h6):has(code)"))


def in_answer(answer: str, headings: Collection[str]) -> Iterator[re.Match[str]]:
    """Read Markdown as a client that knows no dialect would. HTML is part of it; components not."""
    answer = CITED_HEADING.sub(lambda cited: "" if cited[1] in headings else cited[0], answer)
    return in_html(COMPONENT.sub("&lt;", pyromark.html(answer, options=OPTIONS)), ())


def in_plain_text(text: str, page: str) -> Iterator[re.Match[str]]:
    """Yield what the page does not show too. Plain text cannot say which of its parts is code."""
    for found in ON_ONE_LINE.finditer(text):
        before, own, after = map(squeezed, (text[: found.start()], found[0], text[found.end() :]))
        sides = (before[-CONTEXT:] + own, own + after[:CONTEXT])
        if not any(side in page for side in sides if side != own or not (before or after)):
            yield found


def unescaped(matches: Iterable[re.Match[str]], *pages: Page) -> Iterator[re.Match[str]]:
    """Leave out what an author has escaped, and so means to show, as in `&lt;date>`."""
    escapes = (found for page in pages for found in ESCAPED.findall(page.text))
    meant = tuple(sign + unescape(entity) + word for sign, entity, word in escapes)
    return (found for found in matches if not found[0].startswith(meant))


def squeezed(text: str) -> str:
    return "".join(text.replace("·", "").split()).strip("…")


async def findings(gateway: Gateway, client: httpx.AsyncClient) -> AsyncIterator[Finding]:
    async def html_at(path: str, **query: str) -> str:
        response = await client.get(path, params=query, headers={"accept": "text/html"})
        return response.raise_for_status().text

    await html_at("/")
    docs = gateway.runtime.services[Docs]
    snapshot = docs.snapshot
    for fault in report_on(snapshot).faults:
        if "cannot be parsed" in fault.message:  # A page that is skipped would pass for clean.
            raise SystemExit(str(fault))
    pages = {page.route_path: await html_at(page.html_path) for page in snapshot.all_pages}
    headings = {heading for html in pages.values() for heading in headings_with_code(html)}

    @cache
    def shown(route: str) -> str:
        return squeezed(LexborHTMLParser(pages[route]).css_first("article").text())

    def excerpts(page: Page) -> Iterator[str]:
        """Yield those of each passage for its first words and for its last."""
        for start, end in passage_spans(page.document):
            words = re.findall(r"\w{4,}", page.text[start:end])
            for query in (words[:3], words[-3:]):
                parsed = docs.search(snapshot, " ".join(query), 1).query
                yield excerpt(parsed, Passage(page, start, end))

    for page in snapshot.all_pages:
        route = page.route_path
        for found in unescaped(in_html(pages[route], headings), page):
            yield "page", route, found
        for other, text in snapshot.mentions.of(page):
            for found in in_plain_text(text, shown(other.route_path)):
                yield "mention", route, found
        for text in set(excerpts(page)):
            for found in in_plain_text(text, shown(route)):
                yield "excerpt", route, found
    for title in sorted({page.title for page in snapshot.pages}):
        answer = await gateway.call("ask", {"question": title})
        cited = [snapshot.find(source["id"]) for source in answer["sources"]]
        quotes = await html_at("/-/search", q=title, ask="1", only="dialog")
        for found in unescaped(in_html(quotes, headings), *cited):
            yield "quote", title, found
        for found in unescaped(in_answer(answer["answer"], headings), *cited):
            yield "answer", title, found


async def check(folder: Path) -> int:
    places = set()
    with tempfile.TemporaryDirectory() as kept:
        settings = Settings(cache_dir=kept, no_watch=True, no_rate_limits=True, no_code_mode=True)
        gateway = Gateway(content=folder, settings=settings)
        transport = httpx.ASGITransport(gateway)
        async with (
            gateway,
            httpx.AsyncClient(transport=transport, base_url="http://localhost") as c,
        ):
            async for kind, name, found in findings(gateway, c):
                places.add((kind, name))
                around = found.string[max(0, found.start() - 40) : found.end() + 40]
                print(f"{kind} of {name}: {found.lastgroup} in {' '.join(around.split())!r}")
    print(f"{folder}: {dict(Counter(sorted(kind for kind, _ in places))) or 'none'}")
    return len(places)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="DOCS")
    counts = [asyncio.run(check(folder)) for folder in parser.parse_args().folders]
    sys.exit(any(counts))


if __name__ == "__main__":
    main()
