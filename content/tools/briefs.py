"""`search`, `read`, `grep` and `ask` in few tokens: short descriptions, and replies in Markdown."""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from ..formats.markdown.plain import counted, shorten
from ..search.answers import label_of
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
        return f"No page matches. {result.get('notice', 'Try other words.')}"
    lines = ["These are weak matches: the docs may not cover this."] * result["weak"]
    lines += [result["notice"]] if "notice" in result else []
    for number, match in enumerate(result["matches"], 1):
        label = label_of(match["title"], match["section"]["heading"])
        excerpt = match["excerpt"]
        excerpt = shorten(excerpt, _SHORT_EXCERPT) if number > _FULL_EXCERPTS else excerpt
        lines.append(f"{number}. {shorten(label, _LABEL_CHARS)} ({_url(match)})\n{excerpt}")
    if (more := result["total"] - len(result["matches"])) > 0:
        lines.append(f"Left out: {counted(more, 'page')} that ranked lower.")
    return "\n\n".join(lines)


def _page(page: shapes.PageText) -> str:
    lines = [f"{page['title']} ({page.get('publishedUrl', page['url'])})", page["text"].strip()]
    if cursor := page["nextCursor"]:
        anchors = [entry["anchor"] for entry in page["outline"] if entry["level"] <= 3]
        lines.append(f"For more, call again with cursor {cursor}.")
        if 1 < len(anchors) <= _MOST_ANCHORS:
            lines[-1] += f" Or choose a section: {', '.join(anchors)}."
    return "\n\n".join(lines)


def _lines(result: shapes.LineMatches) -> str:
    parts = []
    for url, matches in groupby(result["matches"], _url):
        lines: dict[int, str] = {}
        for match in matches:
            before, after = match["before"], match["after"]
            near = enumerate([*before, match["text"], *after], match["line"] - len(before))
            lines = {n: f"{n}- {text}" for n, text in near} | lines
            lines[match["line"]] = f"{match['line']}: {match['text']}"
        parts.append("\n".join([url, *map(lines.__getitem__, sorted(lines))]))
    if cursor := result["nextCursor"]:
        parts.append(f"For more, call again with cursor {cursor}")
    return "\n\n".join(parts) or "No line matches."


def _url(match: shapes.Match | shapes.LineMatch) -> str:
    anchor = match["section"]["anchor"]
    return match["url"] + f"#{anchor}" * bool(anchor)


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
            "id": "A URL, route or link, with any #anchor; or a name such as flask.abort.",
            "from": "The page in which id was a relative link.",
            "section": "An anchor or a heading.",
            "cursor": "From the end of the previous reply, to go on.",
        },
        _page,
        lambda arguments: {"maxChars": _READ_CHARS} | arguments,
    ),
    names.GREP: Brief(
        "Find the lines of the documentation that match a regular expression.",
        {
            "pattern": "In RE2's syntax, within one line.",
            "prefix": _PREFIX,
            "ignoreCase": "Match either case.",
            "context": "Lines to give around each match.",
            "limit": "The most lines to match.",
            "cursor": "From the end of the previous reply, to go on.",
        },
        _lines,
    ),
    names.ASK: Brief(
        "Answer a question from the documentation, with citations, or say that it is not covered. "
        "Try this first.",
        {
            "question": "One question in plain words, with any pasted error.",
            "previous": "The earlier question, if this one follows it up.",
            "maxChars": "The longest answer. More finds more.",
            "write": "False gives quotes, even where a model writes the answers.",
            "prefix": _PREFIX,
            "language": _LANGUAGE,
        },
        lambda answer: answer["answer"],
    ),
}
