"""`search`, `read` and `ask` in few tokens: short descriptions, and replies in Markdown."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..formats.markdown.plain import counted, shorten
from . import names, shapes

_READ_CHARS = 12_000
_FULL_EXCERPTS, _SHORT_EXCERPT, _LABEL_CHARS, _MOST_ANCHORS = 3, 140, 80, 60
_PREFIX = "Keep to the pages under this route, such as /guides or a version's folder."
_LANGUAGE = "The translation to prefer, such as de."


class Brief(NamedTuple):
    description: str
    arguments: Mapping[str, str]
    """A description of each."""
    reply: Callable[[Any], str]
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = lambda arguments: arguments


def _matches(result: shapes.SearchResult) -> str:
    if not result["matches"]:
        return "No page matches. Try other words."
    lines = ["These are weak matches: the docs may not cover this."] * result["weak"]
    for number, match in enumerate(result["matches"], 1):
        heading, anchor = match["section"]["heading"], match["section"]["anchor"]
        label = " › ".join(dict.fromkeys((match["title"], heading)))
        excerpt = match["excerpt"]
        excerpt = shorten(excerpt, _SHORT_EXCERPT) if number > _FULL_EXCERPTS else excerpt
        url = match["url"] + f"#{anchor}" * bool(anchor)
        lines.append(f"{number}. {shorten(label, _LABEL_CHARS)} ({url})\n{excerpt}")
    if (more := result["total"] - len(result["matches"])) > 0:
        lines.append(f"Left out: {counted(more, 'page')} that ranked lower.")
    return "\n\n".join(lines)


def _for_reading(arguments: dict[str, Any]) -> dict[str, Any]:
    """Complete the arguments of `read`, taking the section from the end of a URL."""
    page, _, anchor = str(arguments.get("id")).partition("#")
    if anchor and "/" in page and not arguments.get("section"):
        arguments = arguments | {"section": unquote(anchor)}
    return {"maxChars": _READ_CHARS} | arguments


def _page(page: shapes.PageText) -> str:
    lines = [f"{page['title']} ({page.get('publishedUrl', page['url'])})", page["text"].strip()]
    if cursor := page["nextCursor"]:
        anchors = [entry["anchor"] for entry in page["outline"] if entry["level"] <= 3]
        lines.append(f"For more, call again with cursor {cursor}.")
        if 1 < len(anchors) <= _MOST_ANCHORS:
            lines[-1] += f" Or choose a section: {', '.join(anchors)}."
    return "\n\n".join(lines)


BRIEFS = {
    names.SEARCH: Brief(
        "Search the documentation. Gives the best pages, each with its URL and the passage that "
        f"matched. Pass a URL to {names.READ} for the whole section.",
        {
            "query": "Keywords, a question, an error message or an identifier.",
            "limit": "The most pages to give.",
            "prefix": _PREFIX,
            "language": _LANGUAGE,
        },
        _matches,
    ),
    names.READ: Brief(
        "Read a documentation page, or one section of it, as Markdown.",
        {
            "id": "The page's URL or route. With #anchor, only that section.",
            "section": "An anchor or a heading.",
            "cursor": "From the end of the previous reply, to go on.",
        },
        _page,
        _for_reading,
    ),
    names.ASK: Brief(
        "Answer a question with cited quotes from the documentation, or say that it is not "
        "covered. Try this first.",
        {
            "question": "One question in plain words, with any pasted error.",
            "previous": "The earlier question, if this one follows it up.",
            "prefix": _PREFIX,
            "language": _LANGUAGE,
        },
        lambda answer: answer["answer"],
    ),
}
