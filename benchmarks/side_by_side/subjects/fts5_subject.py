"""A docs server as one would first write it: FastMCP over SQLite FTS5, on the folder in `DOCS`."""

import os
import re
import sqlite3
from pathlib import Path

from fastmcp import FastMCP

folder = Path(os.environ["DOCS"])
pages = {f.relative_to(folder).as_posix(): f.read_text("utf-8") for f in folder.rglob("*.md")}
database = sqlite3.connect(":memory:")
database.execute("CREATE VIRTUAL TABLE pages USING fts5(path UNINDEXED, body, tokenize='porter')")
database.executemany("INSERT INTO pages VALUES (?, ?)", pages.items())


def best(query: str, limit: int) -> list[dict[str, str]]:
    match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    rows = database.execute(
        "SELECT path, snippet(pages, 1, '', '', '…', 64) FROM pages WHERE pages MATCH ? "
        "ORDER BY rank LIMIT ?",
        (match, limit),
    )
    return [{"path": path, "excerpt": excerpt} for path, excerpt in rows]


# They are async so that FastMCP spends no thread on them, which is its fastest way.
async def search(query: str) -> dict[str, list[dict[str, str]]]:
    return {"matches": best(query, 10)}


async def ask(question: str) -> dict[str, list[dict[str, str]]]:
    return {"sources": best(question, 5)}


async def read(id: str) -> dict[str, str]:
    return {"text": pages[id][:40_000]}


app = FastMCP("docs", tools=[search, ask, read]).http_app(stateless_http=True, json_response=True)
