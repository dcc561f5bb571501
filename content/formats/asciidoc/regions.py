"""Choose the lines that an include asks for, by their numbers or by their tags."""

import re
from collections.abc import Mapping
from typing import TypeAlias

Numbered: TypeAlias = list[tuple[int, str]]

_TAG = re.compile(r"\b(tag|end)::([^\s\[]{1,200}+)\[\](?!\S)")
_RANGE = re.compile(r"(\d{1,9})(?:(\.\.)(?:-1|(\d{1,9}))?)?")


def select(lines: Numbered, options: Mapping[str, str]) -> Numbered | None:
    """Return None if a selector is not understood, or finds nothing."""
    chosen: Numbered | None = lines
    if "lines" in options:
        chosen = _by_number(lines, _items(options["lines"]))
    elif "tag" in options or "tags" in options:
        chosen = _by_tag(lines, _items(options.get("tag") or options.get("tags", "")))
    if chosen and (indent := options.get("indent", "")[:2]).isdecimal():
        margins = (len(text) - len(text.lstrip()) for _, text in chosen if text.strip())
        margin = min(margins, default=0)
        return [(number, " " * int(indent) + text[margin:]) for number, text in chosen]
    return chosen


def _items(text: str) -> list[str]:
    return re.findall(r"[^\s;,]+", text)


def _by_number(lines: Numbered, items: list[str]) -> Numbered | None:
    spans = []
    for found in map(_RANGE.fullmatch, items):
        if not found:
            return None
        spans.append((int(found[1]), int(found[3] or (len(lines) if found[2] else found[1]))))
    chosen: Numbered = []
    for first, last in sorted(spans):
        chosen += lines[max(first - 1, chosen[-1][0] if chosen else 0) : last]
    return chosen or None


def _by_tag(lines: Numbered, items: list[str]) -> Numbered | None:
    """`**` stands for all lines, `*` for all tagged ones, and `!` leaves out."""
    wanted = {item.removeprefix("!"): not item.startswith("!") for item in items}
    others, untagged = wanted.pop("*", None), wanted.pop("**", None)
    if untagged is None:
        untagged = bool(items) and not (others or any(wanted.values()))
    missing = {name for name, is_wanted in wanted.items() if is_wanted}
    chosen, stack = [], [("", untagged)]
    for number, text in lines:
        if "::" not in text or not (found := _TAG.search(text)):
            chosen += [(number, text)] * stack[-1][1]
        elif found[1] == "tag":
            missing.discard(found[2])
            outer = stack[-1][1]
            usual = outer if others is None else others and (outer or len(stack) == 1)
            stack.append((found[2], wanted.get(found[2], usual)))
        elif found[2] == stack[-1][0]:
            stack.pop()
        elif opened := [n for n in range(len(stack))[-20:] if stack[n][0] == found[2]]:
            del stack[opened[-1]]  # Regions may overlap.
    return None if missing or not items else chosen
