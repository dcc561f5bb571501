"""Make a model's Markdown safe to show: no HTML, no picture, and nothing that it was not given."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pyromark

from ..formats.markdown.portable import PORTABLE_OPTIONS
from ..formats.markdown.structure import character_offsets
from ..formats.markdown.syntax import Edit, Span, apply_edits, boundaries, covers
from .evidence import URL, address_in

_PARSERS = pyromark.Markdown(), pyromark.Markdown(options=PORTABLE_OPTIONS)
"""Plain CommonMark, and the site's. Text is code, and left alone, only if both say so."""
_MOST_PASSES = 12
_CITATION = re.compile(r"(?P<space> ?)\[\^?(?P<numbers>\d{1,9}(?:(?:[,;] ?|[-–])\d{1,9}){0,20})\]")
_INDENT = re.compile(r"[ \t]{2,}|\t")
_FENCE = re.compile(r"`{3,}|~{3,}")
_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Checked(NamedTuple):
    """A model's text, with its citations numbered from 1 in the order of their first use."""

    text: str
    cited: list[int]
    """The number that each of those passages had for the model."""
    has_invented: bool
    """Whether it cited a passage that does not exist."""


def check(text: str, passages: int, addresses: Collection[str]) -> Checked:
    """Check a text whose writer was given this many passages, which held these addresses."""
    text, has_invented = _CONTROL.sub("", text).strip(), False
    # A removal can join two harmless halves, so it goes on until nothing changes.
    for _ in range(_MOST_PASSES):
        (markup, plain), (more, portable) = (_read(p, text, addresses) for p in _PARSERS)
        cuts = sorted({*plain, *portable})
        code = boundaries(
            s for s in pairwise(cuts) if covers(plain, s[0]) and covers(portable, s[0])
        )
        markup = markup or more
        edits = markup or list(_in_prose(text, code, addresses))
        for found in () if markup else _citations(text, code):
            real = [number for number in _numbers(found) if 0 < number <= passages]
            has_invented |= real != _numbers(found)
            edits += [(*found.span(), new) for new in [_written(found, real)] if new != found[0]]
        if not edits:
            return Checked(*_renumbered(text, code), has_invented)
        text = apply_edits(text, edits).strip()
    return Checked("", [], has_invented)


def closed(text: str) -> str:
    """Close a code block that a text leaves open, which would swallow whatever follows."""
    code = _read(_PARSERS[0], f"{text}\n\n.", ())[1]
    fence = _FENCE.search(text, code[-2]) if covers(code, len(text) + 2) else None
    return f"{text}\n{fence[0]}" if fence else text


def _read(
    parser: pyromark.Markdown, text: str, addresses: Collection[str]
) -> tuple[list[Edit], tuple[int, ...]]:
    """Return the edits that undo pictures and unknown links, and the boundaries of code."""
    to_character, code = character_offsets(text), []

    def span(where: Any) -> Span:
        return to_character(where["start"]), to_character(where["end"])

    edits = [(*span(each["span"]), "") for each in parser.reference_definitions(text).values()]
    if edits:
        return edits, ()  # Without them, the rest reads otherwise.
    events: Any = parser.events_with_range(text)
    for event, where in events:
        match event:
            case {"Start": {"CodeBlock": "Indented"}}:
                # Renderers differ on what is indented code, so it becomes prose.
                start, end = span(where)
                start = text.rfind("\n", 0, start) + 1
                edits.append((start, end, _INDENT.sub(" ", text[start:end])))
            case {"Code": _} | {"Start": {"CodeBlock": _}}:
                code.append(span(where))
            case {"Start": {"Image": _}}:
                start, _ = span(where)
                edits.append((start, start + 1, ""))
            case {"Start": {"Link": link}} if link["link_type"] == "Autolink":
                edits.append((*span(where), link["dest_url"]))
            case {"Start": {"Link": link}} if link["dest_url"] not in addresses:
                edits.append((*span(where), _label(text[slice(*span(where))])))
    return edits, boundaries(code)


def _label(link: str) -> str:
    """Return what stands for a link that is removed: its words, which may be a citation."""
    if citation := _CITATION.match(link):
        return citation[0]
    return link[1 : link.rfind("](") if "](" in link else -1]


def _in_prose(text: str, code: tuple[int, ...], addresses: Collection[str]) -> Iterator[Edit]:
    edits = [
        *((*found.span(), "&lt;") for found in _TAG.finditer(text)),
        *(
            (found.start(), found.start() + len(url), "")
            for found in URL.finditer(text)
            if (url := address_in(found)) not in addresses
        ),
    ]
    return (edit for edit in edits if not covers(code, edit[0]))


def _citations(text: str, code: tuple[int, ...]) -> Iterator[re.Match[str]]:
    found = _CITATION.finditer(text)
    return (each for each in found if not (covers(code, each.end() - 1) or _is_index(each)))


def _is_index(found: re.Match[str]) -> bool:
    """Tell `items[0]`, `sys.argv[1]` and `rows[2] is` from the citation in "press it[1]."."""
    text, start = found.string, found.start()
    if found["space"] or not (text[start - 1 : start].isalnum() and text[start - 1].isascii()):
        return False
    word = text[max(start - 100, 0) : start].split()[-1]
    goes_on = re.match(r" [a-z=]|\.\w", text[found.end() : found.end() + 2])
    return "://" not in word and bool(found["numbers"] == "0" or goes_on or {".", "_"} & {*word})


def _numbers(citation: re.Match[str]) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", citation["numbers"])]


def _written(citation: re.Match[str], numbers: list[int]) -> str:
    return citation["space"] * bool(numbers) + "".join(f"[{number}]" for number in numbers)


def _renumbered(text: str, code: tuple[int, ...]) -> tuple[str, list[int]]:
    places: dict[int, int] = {}
    edits = [
        (*found.span(), _written(found, [places.setdefault(n, len(places) + 1) for n in numbers]))
        for found in _citations(text, code)
        for numbers in [_numbers(found)]
    ]
    return apply_edits(text, edits), list(places)
