"""Take the comments and the withheld text out of Markdown, in every dialect."""

import re
from collections.abc import Iterator
from functools import partial

from ..markdown.structure import read_structure
from ..markdown.syntax import Edit, covers, is_mdx, spans_of
from ..marks import MARK, Locate, Place
from ..reading import Malformed, Reading
from .components import mdx_parts, quarto_parts
from .liquid import engine_of, note_parts, template_parts
from .parts import Part, removals

_MAX_PASSES = 10
_HINT = re.compile(
    r"<!--|%%|\{[%#]|/\*|comment|//(?<=[\s;{]//)|\]:[ \t]*+[#<]|\[//\]|hidden"
    r"|display:|content-visible|&&\s*+[(<]|\?\s*+[(<]"
)
_UNCLOSED = re.compile(r"(?s)<!(?!.*-->)|%%(?!.*%%)")


def published(marked: str, reading: Reading, header: str | None = "") -> str:
    """Return marked Markdown without what is withheld.

    `header` is the page's front matter, or None if its template tags have been run already.
    """
    # A fence that is left open within a comment makes the comments after it look like code.
    for _ in range(_MAX_PASSES):
        before = marked
        if _HINT.search(marked):
            marked = reading.marks.rewrite(marked, partial(_edits, reading=reading, header=header))
        if marked is before or _fences(marked) == _fences(before):
            return marked
    raise Malformed(f"more than {_MAX_PASSES} of its comments leave a code block open")


def published_text(text: str, reading: Reading, header: str = "") -> str:
    """Return unmarked Markdown without what is withheld."""
    return MARK.sub("", published(reading.at(Place(reading.path, 1)) + text, reading, header))


def _fences(text: str) -> int:
    return text.count("```") + text.count("~~~")


def _edits(text: str, locate: Locate, reading: Reading, header: str | None) -> Iterator[Edit]:
    mdx = is_mdx(reading.path)
    structure = read_structure(text, mdx=mdx)
    has_tags = "{%" in text or "{#" in text
    engine = engine_of(reading, header) if has_tags and header is not None else None

    def is_prose(offset: int) -> bool:
        return not covers(structure.code, offset)

    def is_template(offset: int) -> bool:
        # Code that is included is not run through the engine, and the page's own code is.
        if engine and engine.runs_in_code and locate(offset).file == reading.path:
            return True
        return is_prose(offset) or covers(structure.comments, offset)

    parts = [Part(*span) for span in spans_of(structure.comments)]
    if parts and parts[-1].end == len(text) and _UNCLOSED.match(text, parts[-1].start):
        reading.omit(locate(parts[-1].start), "a comment is never closed, and hides all after it")
    if header is None:
        parts += note_parts(text, is_prose)
    else:
        parts += template_parts(text, engine, is_template, reading)
    if not reading.drafts:
        parts += quarto_parts(text, is_prose)
        if mdx or reading.generator == "docusaurus":
            parts += mdx_parts(text, is_prose)
    for part in sorted(parts):
        if part.rule:
            reading.withhold(locate(part.start), part.rule)
    return removals(text, parts)
