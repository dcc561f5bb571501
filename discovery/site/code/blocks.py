"""A block of code as HTML. Copy takes all but its prompts, its output and its removed lines."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from .highlighting import LONGEST, Token, tokens_of
from .marks import Line, marked_lines
from .sessions import console_of, read_session

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def code_block(code: str, info: str | None, *, coloured: bool = True) -> str:
    """Write a code block as HTML, from a portable `info`. Without `coloured`, no lexer runs."""
    language, *listed = (info or "").split(";")
    lines = marked_lines(_LINE.findall(code), language, listed)
    tokens = _tokens([line.text for line in lines], language.lower(), coloured)
    body = "".join(map(_marked, lines, _html_lines(tokens)))
    label = f' data-language="{escape(language[:24])}"' if language else ""
    return f'<div class="code"{label}><pre tabindex="0"><code>{body}</code></pre></div>\n'


def _marked(line: Line, html: str) -> str:
    if line.note:
        before, end, after = html.rpartition("\n")
        html = f'{before}<span class="annotation">{line.note}</span>{end}{after}'
    return f'<span class="line {line.mark}">{html}</span>' if line.mark else html


def _tokens(lines: Sequence[str], language: str, coloured: bool) -> Iterator[Token]:
    code = "".join(lines)
    console = console_of(lines, language) if len(code) <= LONGEST else None
    if console is None:
        yield from tokens_of(code, language if coloured else "")
        return
    # The last line needs its end to be a whole command.
    parts = read_session([line.removesuffix("\n") + "\n" for line in lines], console)
    for kind, group in groupby((part for part in parts if part.text), lambda part: part.kind):
        text = "".join(part.text for part in group)
        if kind == "command":
            yield from tokens_of(text, console.language if coloured else "")
        else:
            yield Token(f"t-{kind}", text)


def _html_lines(tokens: Iterator[Token]) -> Iterator[str]:
    line = ""
    for name, text in tokens:
        for piece in _LINE.findall(escape(text, quote=False)):
            line += f'<span class="{name}">{piece}</span>' if name else piece
            if piece.endswith("\n"):
                yield line
                line = ""
    yield line
