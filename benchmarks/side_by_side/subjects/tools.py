"""The tools that every Python subject serves. tools.mjs is the same for the others."""

from typing_extensions import TypedDict


class Page(TypedDict):
    id: str
    title: str
    routePath: str
    text: str


class Matches(TypedDict):
    matches: list[Page]


class Backlinks(TypedDict):
    backlinks: list[Page]


def _page(name: str, words: int) -> Page:
    return Page(id=f"docs://{name}", title=name, routePath=f"/lore/{name}", text="word " * words)


async def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


async def search(query: str) -> Matches:
    """Return about 5 KB of matches."""
    return Matches(matches=[_page(f"{query}{n}", 85) for n in range(10)])


async def read(id: str) -> Page:
    """Return about 5 KB of text."""
    return _page(id.removeprefix("docs://"), 1000)


async def backlinks(slug: str) -> Backlinks:
    """Return about 5 KB of links."""
    return Backlinks(backlinks=[_page(f"{slug}{n}", 15) for n in range(31)])


TOOLS = (add, search, read, backlinks)
