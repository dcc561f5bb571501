"""Write Markdown."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from .formulas import find_formulas

# Only what would be read as markup, since agents read this text too.
_SPECIAL = re.compile(
    r"[*`]|\\(?=[^\w\s]|_|\Z|\n)|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|~(?=~)"
    r"|\[(?=[\[^])|\](?=[(\[:])|%(?=%)|\{(?=[{#%])"
)
_OPENS_BLOCK = re.compile(
    r"^([ \t]*+(?:\d{1,9}+(?=[.)](?:\s|$)))?)"
    r"((?<=\d)[.)]|(?<!\d)(?:#(?=#*+(?:\s|$))|[>|]|[-+:](?=\s|$)|[-=:](?=[-=:])|!(?=!!)))",
    re.MULTILINE,
)
_URL_PUNCTUATION = ":/?#@!$&'*+,;=%~"
_ONLY_MARKS = re.compile(r"(?:\0\d+;)*+")
_LINE_BREAK = re.compile(r"\n(?=[^\n])")


def escape(text: str) -> str:
    """Escape text, so that Markdown shows it as it is within a line."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def paragraph(inline: str) -> str:
    """Keep the lines of a paragraph from opening other blocks."""
    return _OPENS_BLOCK.sub(r"\1\\\2", inline.strip())


def code(text: str) -> str:
    text = " ".join(text.split())
    ticks, pad = "`" * (_longest_run(text) + 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def formula(tex: str) -> str:
    """Write TeX as an inline formula, in GitHub's longer form if it could pass for a price."""
    plain = f"${' '.join(tex.split())}$"
    return (
        plain
        if [f.end - f.start for f in find_formulas(plain)] == [len(plain)]
        else f"${code(tex)}$"
    )


def fenced(text: str, language: str = "", title: str = "", emphasis: str = "") -> str:
    """Write a fenced code block. `emphasis` names the lines to highlight, as in `1,3-4`."""
    fence = "`" * max(3, _longest_run(text) + 1)
    info = re.sub(r"[\s`].*", "", language.strip(), flags=re.DOTALL)
    if title := " ".join(re.sub(r'["`]', "", title).split()):
        info = f'{info or "text"} title="{title}"'
    if numbers := " ".join(re.findall(r"\d+(?:-\d+)?", emphasis)):
        info = f'{info or "text"} hl_lines="{numbers}"'
    lines = text.strip("\n")
    return f"{fence}{info}\n{lines}\n{fence}"


def link(label: str, url: str) -> str:
    return f"[{label}]({quote(url, safe=_URL_PUNCTUATION)})"


def heading(level: int, words: str, anchor: str = "") -> str:
    return f"{'#' * min(level, 6)} {' '.join(words.split())}" + (
        f" {{#{anchor}}}" if anchor else ""
    )


def blocks(parts: Iterable[str]) -> str:
    """Join blocks. One that holds nothing but marks adds no lines."""
    joined: list[str] = []
    gap = ""
    for part in parts:
        if _ONLY_MARKS.fullmatch(part):
            joined.append(part)
        else:
            joined += gap, part
            gap = "\n\n"
    return "".join(joined)


def indented(text: str, margin: str) -> str:
    """Put a margin before each line but the first."""
    if ">" in margin:
        return text.replace("\n", "\n" + margin)
    return _LINE_BREAK.sub("\n" + margin, text) if margin else text


def item(marker: str, text: str) -> str:
    # A container opens only on a line of its own.
    gap = "\n" if text.startswith(":::") else " "
    return indented(marker + gap + text, " " * (len(marker) + 1)).rstrip()


def bullets(items: Iterable[str]) -> str:
    return listed([item("-", text) for text in items])


def listed(items: Sequence[str]) -> str:
    return ("\n\n" if any("\n\n" in text for text in items) else "\n").join(items)


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def container(name: str, title: str, body: str) -> str:
    """Write an admonition, a tab or a card as a `:::` block."""
    opening = " ".join([f":::{name}", *title.split()])
    return f"{opening}\n{body}\n:::" if body else f"{opening}\n:::"


def table(rows: Sequence[Sequence[str]], *, has_header: bool = True) -> str:
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    header, *body = rows if has_header else [[], *rows]
    lines = [[*header, *[""] * (width - len(header))], ["---"] * width, *body]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def absent(name: str) -> str:
    return f"*Not in these docs:* {code(name)}"


def _cell(markdown: str) -> str:
    """Fit Markdown on the one line of a table's cell, with `<br>` between its blocks."""
    parts, fence = [""], ""
    for line in map(str.strip, markdown.split("\n")):
        if (mark := re.match(r"`{3,}(?=[^`]*$)", line)) and mark[0].startswith(fence):
            fence = "" if fence else mark[0]
            parts.append("")
        elif fence:
            parts.append(code(line))
        elif not line or line.startswith((":::", "- ")):
            parts.append(re.sub(r"^:::\w*", "", line))
        else:
            parts[-1] += " " + line
    return "<br>".join(filter(None, map(str.strip, parts))).replace("|", "\\|")


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
