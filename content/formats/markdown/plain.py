"""Markdown as the words that a reader sees."""

import html
import re
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any

import pyromark

from .formulas import as_literals
from .syntax import SHORTCODE, TAG_BODY, WIKILINK, attributes, first_of, wikilink_label

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
TITLE_CHARS = 500
"""A title or heading is repeated in each passage below it and in every result, so it is cut."""

_HTML_ELEMENTS = (
    "a|b|i|u|p|s|br|hr|em|strong|span|div|img|sup|sub|kbd|code|pre|var|small|mark|ul|ol|li|dl|dt|dd|"
    "h[1-6]|table|thead|tbody|tr|td|th|details|summary|section|figure|figcaption|center|"
    "blockquote|picture|source|video|iframe|svg|path|use"
)
_LINK_TARGET = r"\((?:[^()\n]|\([^()\n]*+\))*+\)"
# Each alternative opens with a literal character, which lets the engine skip plain prose.
_MARKUP = re.compile(
    r"`(?P<code>[^`\n]++)`"
    rf"|\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\]){{0,500}}+)\](?:{_LINK_TARGET}|\[[^\[\]\n]*+\])"
    r"|\[\[(?:[^\[\]|\n]*+\|)?(?P<wiki>[^\[\]\n]++)\]\]|!(?=\[)"
    rf"|</?(?P<tag>(?:{_HTML_ELEMENTS})\b|[A-Z][a-z]\w*+)(?P<body>(?:\s{TAG_BODY})?)/?>"
    r"|\{\{[<%](?P<shortcode>[^{}]*)\}\}"
    r"|\{:? ?#[^{}\n]*\}"
    r"|\*\*(?=\S)(?P<strong>[^*\n]++)\*\*"
    r"|\*(?<![\w*]\*)(?=\w)(?P<stress>[^*\n]++)\*|_(?<!\w_)(?=\w)(?P<slant>[^_\n]++)_\b"
)
_LINE_MARKUP = re.compile(
    r"\n[ \t]*+(?:\[[^\]^\n]++\]:[ \t].*|#{1,6}(?= )|:{3,} ?[\w-]*|(?:!!!|\?\?\?\+?) \w+|===+"
    r"|(?:> ?)++(?:\[![\w-]+\][+-]?)?|:(?= )|[ :|]*+---[-:| ]*+(?![^\n]))"
)
_FENCE_LINE = re.compile(
    r"\n[ \t>]*+(?:```|~~~|\{\{[<%] ?/?(?:code|highlight))"
    r'(?:[^"\[\n]*+["\[](?P<title>[^"\]\n]*[A-Za-z][^"\]\n]*+))?.*'
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_EXPONENT = re.compile(r"(?<=\d)<sup>(?=[-+−]?\d)")
_NEEDS_PARSING = re.compile(r"[*_`\[<&\\~{]")
_BADGE = re.compile(r"<Badge\b[^<>]*(?<!/)>[^<>]*</Badge>")
_SILENT_TAG = re.compile(rf"</?(?:{_HTML_ELEMENTS})\b|<[A-Z][a-z]\w*(?:\s|/>)|</|<!--")
_EMPHASIS = re.compile(r"(?<![^\s(])(\*\*?)[\w`][^*]*+\1(?!\w)")
_STYLING_TAG = re.compile(rf"</(?:{_HTML_ELEMENTS})>|<Badge ")
_NONCHARACTERS = 0xFDD0
_INLINE = pyromark.Options.ENABLE_STRIKETHROUGH
EMOJI_CODE = re.compile(r":(?<![A-Za-z0-9/]:)(?:[a-z][a-z0-9_]{0,50}+|[+-]1|100):(?![A-Za-z0-9`])")


def visible_text(markdown: str) -> str:
    """Drop addresses, tags and block marks. Quick and forgiving: for ranking, and never shown."""
    text = _MARKUP.sub(_visible, _LINE_MARKUP.sub("\n", "\n" + markdown)[1:])
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def code_text(block: str) -> str:
    """Return a code block's title and code, without its fences."""
    return _FENCE_LINE.sub(r"\n\g<title>", "\n" + block)


def links_to(labels: Container[str]) -> Callable[[Any], tuple[str, str] | None]:
    """Make the parser's callback for the links that are defined elsewhere in a page."""
    return lambda link: ("", "") if link["reference"].casefold() in labels else None


def inline_text(markdown: str, labels: Container[str] = ()) -> str:
    """Return the exact text of one heading or paragraph, on one line."""
    if not _NEEDS_PARSING.search(markdown):
        return " ".join(markdown.split())
    source = " ".join(_BADGE.sub("", SHORTCODE.sub("", markdown)).split())
    source = _EXPONENT.sub("^", source)
    if "$" in source or "\\" in source:
        source = as_literals(source)
    parts, in_image = [], False
    # As a heading's content, "1. Install" is not taken for a list.
    events: Any = pyromark.events(
        f"# {source} #", options=_INLINE, broken_link_callback=links_to(labels)
    )
    for event in events:
        match event:
            case {"Start": {"Image": _}} | {"End": "Image"}:
                in_image = "Start" in event
            case {"Text": text} if not in_image:
                parts.append(WIKILINK.sub(lambda link: wikilink_label(link[0]), text))
            case {"Code": text}:
                parts.append(text)
            case {"InlineHtml": tag} if not _SILENT_TAG.match(tag):
                parts.append(tag)  # A placeholder or a type, as in `List<T>`.
    return " ".join("".join(parts).split())


def title_text(title: str) -> str:
    """Return the words of a title from front matter or settings, where most signs are literal.

    Code, links, paired tags and emphasis give up their marks. `__init__` and `<div>` keep theirs.
    """
    if not _NEEDS_PARSING.search(title):
        return title
    literal = "_~\\" + "<" * (not _STYLING_TAG.search(title))
    literal += "*" * (not _EMPHASIS.search(title))
    stand_ins = "".join(chr(_NONCHARACTERS + n) for n in range(len(literal)))
    words = inline_text(title.translate(str.maketrans(literal, stand_ins)))
    return words.translate(str.maketrans(stand_ins, literal)) or title


def one_line(text: str, limit: int = 200) -> str:
    """Fold white space, and cut at a word so that the result is at most `limit` characters."""
    return shorten(" ".join(_CONTROL.sub("", text).split()), limit)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text.rfind(" ", limit // 2, limit)
    return text[: cut if cut > 0 else limit - 1].rstrip(" ,.;:") + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _visible(match: re.Match[str]) -> str:
    if match.lastgroup in ("code", "wiki"):
        return match[match.lastgroup]
    if match["tag"]:
        if match["tag"].islower():
            return "" if match["tag"] in ("a", "b", "i", "em", "strong", "span", "code") else " "
        values = attributes(match["body"])
        return f" {first_of(values, 'title', 'label', 'text', 'name', 'path', 'caption')} "
    if match["shortcode"]:
        return " ".join(re.findall(r'"([^"/]*)"', match["shortcode"]))
    if inner := match["label"] or match["strong"] or match["stress"] or match["slant"]:
        return _MARKUP.sub(_visible, inner)
    return ""


@lru_cache(1024)
def emoji_of(code: str) -> str:
    """Return the emoji for a code such as `:smile:`. An unknown code stays as it is."""
    # Imported late, since its table takes 50 ms to load.
    import emoji

    return emoji.emojize(code, language="alias")


def with_emoji(text: str) -> str:
    return EMOJI_CODE.sub(lambda code: emoji_of(code[0]), text) if ":" in text else text
