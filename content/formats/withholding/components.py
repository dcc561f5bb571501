"""Find the conditions of Quarto's divs and spans, and of MDX's expressions."""

import re
from collections.abc import Callable, Iterator

from ..markdown.syntax import attributes, closing_offset
from .expressions import evaluate, rule_of
from .parts import Part

_CONDITIONAL = re.compile(r"(?<![\w-])content-(hidden|visible)(?![\w-])")
_DIV = re.compile(r"^[ \t>]*+(?P<fence>:{3,}+[ \t]*+(?P<attributes>.*))", re.MULTILINE)
_SPAN = re.compile(
    r"\[(?P<words>(?:[^\[\]]|\[[^\[\]]*+\])*+)\](?P<attributes>\{[^{}\n]*+\})"
    r"|^[ \t]*+(?P<fence>`{3,}+|~{3,}+) ?(?P<info>\{[^{}\n]*+\})",
    re.MULTILINE,
)
_HTML_FORMATS = ("html", "html4", "html5", "html:js")
_EXPRESSION = re.compile(
    r"\{(?<![\\{=]\{)(?P<test>[^{}<\n]{1,300}?)(?P<sign>&&|\?)\s*+(?:\(\s*+)?<(?=[A-Za-z>])"
)
_BRACE = re.compile(r"\{|(?P<close>\})")


def quarto_parts(text: str, is_live: Callable[[int], bool]) -> Iterator[Part]:
    """Yield what `.content-hidden` and `.content-visible` keep out of an HTML site."""
    if "content-" not in text or not _CONDITIONAL.search(text):
        return
    opened: list[re.Match[str]] = []
    for div in _DIV.finditer(text):
        if not is_live(div.start("fence")):
            continue
        if div["attributes"]:
            opened.append(div)
        elif opened:
            opening = opened.pop()
            if rule := _rule(opening["attributes"]):
                yield Part(opening.start("fence"), div.end(), rule)
            elif _CONDITIONAL.search(opening["attributes"]):
                yield from (Part(*opening.span("fence")), Part(*div.span("fence")))
    for opening in opened:
        if rule := _rule(opening["attributes"]):
            yield Part(opening.start("fence"), len(text), rule)
    yield from _spans(text, is_live)


def mdx_parts(text: str, is_live: Callable[[int], bool]) -> Iterator[Part]:
    """Yield each expression such as `{isStaff && <Note>...</Note>}`, unless it always holds."""
    position = 0
    while found := _EXPRESSION.search(text, position):
        position = found.end()
        holds = evaluate(found["test"], {"true": True, "false": False}.__getitem__)
        if is_live(found.start()) and not (holds and found["sign"] == "&&"):
            position = closing_offset(text, position, _BRACE) or len(text)
            yield Part(found.start(), position, rule_of(found["test"], holds and None))


def _spans(text: str, is_live: Callable[[int], bool]) -> Iterator[Part]:
    position = 0
    while span := _SPAN.search(text, position):
        position = span.end()
        rule = _rule(span["attributes"] or span["info"])
        if not span["fence"]:
            if rule and is_live(span.start()):
                yield Part(*span.span(), rule)
        # A fence is code itself, so the line break before it tells whether it is in an example.
        elif rule and is_live(span.start() - 1):
            closer = re.compile(rf"^[ \t]*+{span['fence']}+[ \t]*$|\Z", re.MULTILINE)
            position = next(closer.finditer(text, position)).end()
            yield Part(span.start(), position, rule)


def _rule(written: str) -> str:
    """Return why an element with these attributes is withheld, or nothing if it is shown."""
    kind = _CONDITIONAL.search(written)
    if not kind:
        return ""
    tests = {
        name: (value in _HTML_FORMATS) == name.startswith("when") if "format" in name else None
        for name, value in attributes(written.strip("{}: ")).items()
        if name.startswith(("when-", "unless-"))
    }.values()
    applies = False if False in tests else None if None in tests else True
    is_shown = None if applies is None else applies == (kind[1] == "visible")
    return "" if is_shown else rule_of(written, is_shown)
