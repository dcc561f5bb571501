"""Make a model's Markdown safe to show: no HTML, no picture, and nothing that it was not given."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import pyromark

from ..formats.markdown.syntax import Edit, Span, apply_edits, boundaries, covers
from .evidence import URL, address_in

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_MOST_PASSES = 12
_CITATION = re.compile(r"(?P<space> ?)\[\^?(?P<numbers>\d{1,9}(?:(?:[,;] ?|[-–])\d{1,9}){0,20})\]")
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
        markup, code = _read(text, addresses)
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
    code = _read(f"{text}\n\n.", ())[1]
    fence = _FENCE.search(text, code[-2]) if covers(code, len(text) + 2) else None
    return f"{text}\n{fence[0]}" if fence else text


def _read(text: str, addresses: Collection[str]) -> tuple[list[Edit], tuple[int, ...]]:
    """Return the edits that undo pictures and unknown links, and the boundaries of code."""
    encoded, code = text.encode(), []

    def span(where: Any) -> Span:
        return len(encoded[: where["start"]].decode()), len(encoded[: where["end"]].decode())

    edits = [(*span(each["span"]), "") for each in _PARSER.reference_definitions(text).values()]
    if edits:
        return edits, ()  # Without them, the rest reads otherwise.
    events: Any = _PARSER.events_with_range(text)
    for event, where in events:
        match event:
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
    return (found for found in _CITATION.finditer(text) if not covers(code, found.end() - 1))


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
