"""Turn a block that kramdown gives a class, as in `{: .warning}`, into an admonition."""

import re
from collections.abc import Iterator

from .containers import named
from .structure import read_structure
from .syntax import Edit, touches

_BLOCK = re.compile(r"^(?:[ \t]*+\S.*+\n?)++", re.MULTILINE)
_CLASSES = re.compile(r"^( {0,40}+)\{:[ \t]*+(\.[^{}#\n]*+)\}[ \t]*+(?:\n|\Z)", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^( *+)> ?", re.MULTILINE)
_NOT_PARAGRAPH = re.compile(r"^ *+(?:#|[-*+] |\d+\. )", re.MULTILINE)


def note_edits(text: str) -> Iterator[Edit]:
    """Yield an edit for each paragraph or quote with such a class on its first or last line."""
    code = read_structure(text, mdx=False).code_blocks
    for block in _BLOCK.finditer(text):
        line = _CLASSES.search(text, *block.span())
        if not line or (line.start() > block.start() and line.end() < block.end()):
            continue
        # Themes write `.note .warning`, `.notice--warning` or `.prompt-tip`.
        names = [word for word in re.findall("[a-z]+", line[2]) if named(word).role == "admonition"]
        body = text[block.start() : line.start()] + text[line.end() : block.end()]
        if names and body and not (touches(code, *block.span()) or _NOT_PARAGRAPH.search(body)):
            body = _QUOTE_MARK.sub(r"\1", body).rstrip("\n")
            yield *block.span(), f"{line[1]}:::{names[-1]}\n{body}\n{line[1]}:::\n"
