"""Put text from pages and callers into generated documents, so that it stays text."""

import re

from fanlight.content.formats.markdown.plain import one_line
from fanlight.content.text.terms import STOP_WORDS

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#+-]")
_CODE_OR_MARKDOWN = re.compile(rf"(?P<code>(?<!`)`[^`|]+`(?!`))|{_MARKDOWN.pattern}")

_QUERY_WORD = re.compile(r"\w{3,}|[^\W\x00-\x7f]+")
_MOST_MARKED_WORDS = 48


def split_at_words(text: str, query: str) -> list[str]:
    """Split a text so that every second piece is one of the query's words."""
    found = _QUERY_WORD.findall(query)[:_MOST_MARKED_WORDS]
    words = sorted((word for word in found if word.lower() not in STOP_WORDS), key=len)[::-1]
    return re.split(f"({'|'.join(words)})", text, flags=re.IGNORECASE) if words else [text]


def caption(text: str, limit: int = 200) -> str:
    """Return a line for people, without the backticks that a docstring has for agents."""
    return one_line(text.replace("`", ""), limit)


def markdown_text(text: str, limit: int = 200) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text, limit))


def markdown_prose(text: str, limit: int = 200) -> str:
    """Escape text for one line of Markdown, but let its code spans stay code."""
    return _CODE_OR_MARKDOWN.sub(lambda m: m["code"] or f"\\{m[0]}", one_line(text, limit))


def markdown_link(title: str, url: str, notes: str = "") -> str:
    """Write one item of an `llms.txt` list."""
    target = url.replace("(", "%28").replace(")", "%29")
    item = f"- [{markdown_text(title, 100)}]({target})"
    return f"{item}: {markdown_prose(notes, 140)}" if notes.strip() else item


def first_paragraph(text: str) -> str:
    return text.strip().partition("\n\n")[0]
