"""Find TeX formulas, and tell them from prices, shell variables and escaped brackets."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .syntax import TAG_BODY, Edit, apply_edits, boundaries, covers, touches

_WRAPS = r"\n(?![ \t>]*+(?:\n|```|~~~|[-*+] |#+ ))"
_ENVIRONMENTS = "align|alignat|aligned|eqnarray|equation|flalign|gather|multline|[pbBvV]?matrix"
# No formula holds its own opening mark, so a failed attempt ends where the next one starts.
_FORMULA = re.compile(
    r"\$(?<![\\$]\$)(?:"
    r"`(?P<quoted>[^`\n]++)`\$"
    r"|\$[ \t]*+(?=\n)(?P<block>(?:[^$`\\]|\\.|\$(?!\$))++)\$\$(?=[ \t]*+(?:\(\S+\)[ \t]*+)?$)"
    rf"|\$(?!\$)(?P<dollars>(?:[^$`\\\n]|\\.|\$(?!\$)|{_WRAPS})++)\$\$(?!\$)"
    rf"|(?<![A-Za-z0-9]\$)(?![\s),;:\"'/])(?P<dollar>(?:[^$`\\\n]|\\.|{_WRAPS})++)"
    r"(?<![\s(\"/=])\$(?:(?=th\b|s\b)|(?![A-Za-z0-9_{($])))"
    r"|\\(?<!\\\\)(?P<twice>\\?)(?:"
    rf"\((?P<round>(?:[^`\\\n]|\\(?!\\?[()])\\?|{_WRAPS})++)\\(?P=twice)\)"
    rf"|\[(?P<square>(?:[^`\\\n]|\\\\\[(?=-?\.?\d)|\\(?!\\?[\[\]])\\?|{_WRAPS})++)\\(?P=twice)\])"
    rf"|\\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}"
    r"(?P<environment>(?:(?!\\(?:begin|end)\{(?P=name)\})[^`])++)\\end\{(?P=name)\}",
    re.MULTILINE | re.DOTALL,
)
_TAG = re.compile(rf"<[A-Za-z][\w.-]*+\s{TAG_BODY}>|https?://[^\s<>]++")
_COMMAND = re.compile(r"\\[A-Za-z]")
_SIGN = re.compile(r"(?<!\\)[\^_={]|[\w)] ?[+<>] ?[\w(]")
_WORD = re.compile(r"(?<![\w\\{])[^\W\d_]{3,}+(?![({}])")
_PROSE = re.compile(
    r"\]\(|://|</|[^\W\d_]{2} [^\W\d_]{2}|\d,? [^\W\d_]{2,} |\A[^\W\d]{4,}\Z|[，。、\u4e00-\u9fff]"
)
_QUOTE_MARKS = re.compile(r"[ \t>]*+")
_MARKDOWN_ESCAPE = re.compile(r"\\([\\_*\[\]])")


class Formula(NamedTuple):
    start: int
    end: int
    tex: str
    display: bool


def find_formulas(text: str, opaque: Sequence[int] = ()) -> list[Formula]:
    """Return the TeX formulas in a text, outside the code and addresses that `opaque` bounds."""
    found = list(_candidates(text, opaque))
    # `\(a\)` may be an escaped "(a)", so it counts only beside a formula that is beyond doubt.
    return [formula for formula, _ in found] if any(sure for _, sure in found) else []


def masked(text: str, formulas: Sequence[Formula]) -> str:
    """Return the text with a plain word of the same length in each formula's place."""
    return apply_edits(text, ((f.start, f.end, "x" * (f.end - f.start)) for f in formulas))


def as_literals(text: str) -> str:
    """Escape each formula, so that Markdown's parser gives it back as it was written."""

    def literal(formula: Formula) -> Edit:
        source = text[formula.start : formula.end]
        return formula.start, formula.end, re.sub(r"[\\*_<\[&~]", r"\\\g<0>", source)

    code = boundaries(span.span() for span in re.finditer("`[^`]*`", text))
    return apply_edits(text, map(literal, find_formulas(text, code)))


def _candidates(text: str, opaque: Sequence[int]) -> Iterator[tuple[Formula, bool]]:
    tags: Sequence[int] | None = None
    position = 0
    while match := _FORMULA.search(text, position):
        position = match.start() + 1
        if covers(opaque, match.start()) or (sure := _verdict(match)) is None:
            continue
        if tags is None:
            tags = boundaries(tag.span() for tag in _TAG.finditer(text))
        if covers(tags, match.start()) or covers(opaque, match.end() - 1):
            continue
        if match["dollar"] and touches(opaque, *match.span()):
            continue
        position = match.end()
        is_inline = match.lastgroup in ("quoted", "dollar", "round")
        yield Formula(*match.span(), _tex(match), not is_inline), sure


def _verdict(match: re.Match[str]) -> bool | None:
    """Return True if a match is a formula, False if it may be one, and None if it is text."""
    form = match.lastgroup or ""
    tex = match[form]
    if form in ("quoted", "block", "environment") or _COMMAND.search(tex):
        return True
    if not any(map(str.isalnum, tex)):
        return None
    if _PROSE.search(tex) and not ("=" in tex and _is_alone(match)):
        return None
    if form.startswith("dollar") or (match["twice"] and form == "round"):
        return True
    if _SIGN.search(tex) and (not _WORD.search(tex) or _is_alone(match)):
        return True
    follows_word = match.string[match.start() - 1 : match.start()].isalnum()
    return False if form == "round" and not follows_word else None


def _before(match: re.Match[str]) -> str:
    """Return the text that precedes a match on its line."""
    return match.string[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]


def _is_alone(match: re.Match[str]) -> bool:
    after = match.string[match.end() : match.end() + 40].partition("\n")[0]
    return not (_before(match) + after).strip(" \t>")


def _tex(match: re.Match[str]) -> str:
    tex = match[0] if match["environment"] else match[match.lastgroup or ""]
    if depth := (marks := _QUOTE_MARKS.match(_before(match))) and marks[0].count(">"):
        tex = re.sub(rf"\n(?:[ \t]*+>){{1,{depth}}}", "\n", tex)
    # mdBook's `\\( \\)` is written to pass through Markdown first.
    return (_MARKDOWN_ESCAPE.sub(r"\1", tex) if match["twice"] else tex).strip()
