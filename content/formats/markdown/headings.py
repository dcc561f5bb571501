"""Headings and the anchors that links can point at."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .plain import TITLE_CHARS, inline_text, shorten, with_emoji
from .structure import Structure
from .syntax import covers, unescape

_OPENING = re.compile(r"#{1,6}(?:[ \t]+|$)")
# `{#id}`, `{ #id .class }`, `{: #id }`, `{/* #id */}`, `[#id]` and `{.class}`, but not `{id}`.
_ATTRIBUTES = re.compile(
    r"(?:\\?\{(?::|/\*)?[ \t]*(?=[#.][^\s.]|[\w-]+=\")(?P<braces>[^{}]*)\}"
    r"|\[(?P<square>#[\w-]+)\])$"
)
_ID = re.compile(r"""(?:^|\s)(?:#|id=")([^\s"\\*]+)""")
_CLOSING_HASHES = re.compile(r"[ \t]#+$")
_NOT_IN_SLUG = re.compile(r"[^\w\- \u0300-\u036f\u0900-\u0dff\u0e00-\u0e7f]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_HTML_TITLE = re.compile(r"<h1\b[^<>]*+>(.{1,1000}?)</h1>", re.DOTALL)
_OTHER_ANCHOR = re.compile(
    r"""<[a-zA-Z][^<>]{0,500}?\s(?:id|name)=["']([^"'<>]+)["']"""
    r"|\{:? ?#([\w.:-]++)[^{}\n]{0,200}+\}|\^(?<![^ \n]\^)[\w-]+$",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    anchor: str
    start: int
    """Where its first line starts."""
    tail: tuple[int, int]
    """What follows its words on their line: an explicit id, closing hashes, or nothing."""


def slugify(text: str) -> str:
    """Return the anchor that GitHub, Docusaurus and Hugo give a heading."""
    return _NOT_IN_SLUG.sub("", text.lower()).replace(" ", "-")


def skeleton(name: str) -> str:
    """Keep only a name's letters and digits, on which every generator's anchors and slugs agree."""
    if not name.isascii():
        # One at a time: sorting a long run of combining marks takes quadratic time.
        name = "".join(unicodedata.normalize("NFKD", character) for character in name)
    return _NOT_ALPHANUMERIC.sub("", name.casefold())


def read_headings(text: str, structure: Structure) -> tuple[Heading, ...]:
    drafts = [(level, *_split(text, *span, structure.labels)) for level, span in structure.headings]
    taken = {explicit for *_, explicit in drafts}
    given: set[str] = set()
    repeats: Counter[str] = Counter()
    headings = []
    for level, start, words, tail, explicit in drafts:
        if not words:
            continue
        anchor = base = explicit or slugify(words) or "section"
        while anchor in given or (anchor in taken and anchor != explicit):
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        given.add(anchor)
        shown = words if "`" in text[start : tail[0]] else with_emoji(words)
        headings.append(Heading(level, shown, anchor, text.rfind("\n", 0, start) + 1, tail))
    return tuple(headings)


def title_heading(text: str, structure: Structure, headings: Sequence[Heading]) -> tuple[str, int]:
    """Return the words and offset of the first H1, in Markdown or else in HTML."""
    for heading in headings:
        if heading.level == 1:
            return heading.text, heading.start
    match = _HTML_TITLE.search(text)
    if match and not covers(structure.code, match.start()):
        return inline_text(match[1]), match.start()
    return "", 0


def term_anchors(text: str, structure: Structure, headings: Sequence[Heading]) -> list[str]:
    """Return the anchors of defined terms, which Hugo numbers together with the headings."""
    given = Counter(heading.anchor for heading in headings)
    anchors = []
    for start, end in structure.terms:
        anchor = slugify(inline_text(text[start:end]))
        anchors.append(f"{anchor}-{given[anchor]}" if given[anchor] else anchor)
        given[anchor] += 1
    return anchors


def placed_anchors(
    text: str, structure: Structure, headings: Sequence[Heading]
) -> Iterator[tuple[int, str]]:
    """Yield the offset and name of each HTML id, block id and defined term."""
    for match in _OTHER_ANCHOR.finditer(text):
        if not covers(structure.code, match.start()):
            yield match.start(), unescape(match[match.lastindex or 0])
    starts = (start for start, _ in structure.terms)
    yield from zip(starts, term_anchors(text, structure, headings), strict=True)


def other_anchors(text: str, structure: Structure, headings: Sequence[Heading]) -> tuple[str, ...]:
    """Return the anchors that are no heading's: HTML ids, block ids, terms and titles of tabs."""
    found = [anchor for _, anchor in placed_anchors(text, structure, headings)]
    found += [slugify(inline_text(title)) for title in structure.titles]
    return tuple(dict.fromkeys(filter(None, found)))


def _split(
    text: str, start: int, end: int, labels: set[str]
) -> tuple[int, str, tuple[int, int], str]:
    """Take a heading apart into its start, its words, its tail and any explicit id."""
    source = text[start:end].rstrip()
    opening = _OPENING.match(source)
    line = source.partition("\n")[0] if opening else source.rpartition("\n")[0]
    words = _CLOSING_HASHES.sub("", line.rstrip()).rstrip() if opening else line.rstrip()
    explicit = ""
    if words.endswith(("}", "]")) and (found := _ATTRIBUTES.search(words)):
        words = _CLOSING_HASHES.sub("", words[: found.start()].rstrip())
        if identifier := _ID.search(found["braces"] or found["square"]):
            explicit = identifier[1]
    content = inline_text(words[opening.end() :] if opening else words, labels)
    return start, shorten(content, TITLE_CHARS), (start + len(words), start + len(line)), explicit
