"""A JSDoc comment as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from textwrap import dedent

from ..markdown.writing import blocks, bullets, code, container, fenced, link

_HIDDEN = re.compile(r"(?:^|\*)[ \t]*+@(?:internal|private|hidden|ignore)\b", re.MULTILINE)
_MARGIN = re.compile(r"^[ \t]*+\*(?: |$)?", re.MULTILINE)
_TAG = re.compile(r" {0,3}@([A-Za-z]++)(?![/(\w-]):?[ \t]*")
_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")
_TYPE = re.compile(r"\{(?!@)((?:[^{}]|\{[^{}]*+\})*+)\}\s*")
_NAME = re.compile(r"(?:\[([^\]=]*+)(?:=([^\]]*+))?\]|(\S++))\s*(?:- )?")
_INLINE = re.compile(
    r"(?P<code>``[^`]*+``|`[^`]*+`)"
    r"|\{@link(?:code|plain)?\s++(?P<target>[^\s|{}]++)[\s|]*+(?P<label>[^{}]*+)\}"
    r"|<(?=[A-Za-z/!?])(?!https?:)|%(?=%)|\{(?=[{%])"
)
_HEADING = re.compile(r" {0,3}#{1,6} ++(.*)")
_CAPTION = re.compile(r"<caption>([^<]*+)</caption>")
_LISTS = {
    **dict.fromkeys(("param", "arg", "argument"), "Parameters"),
    **dict.fromkeys(("template", "typeParam"), "Type parameters"),
    **dict.fromkeys(("property", "prop"), "Properties"),
}
_PROSE = ("", "description", "desc", "remarks", "summary", "module", "packageDocumentation")
_SILENT = ("public", "privateRemarks", "inheritDoc", "inheritdoc", "override", "type", "category")
_LABELS = {"return": "Returns", "defaultValue": "Default", "exception": "Throws"}


def is_hidden(comment: str) -> bool:
    """Return whether a comment keeps its declaration out of the docs."""
    return _HIDDEN.search(comment) is not None


def jsdoc_text(comment: str) -> str:
    prose: list[str] = []
    lists: dict[str, list[str]] = defaultdict(list)
    rest: list[str] = []
    for tag, text in _tags(comment):
        if tag in _PROSE:
            prose.append(_markdown(text))
        elif tag == "deprecated":
            prose.append(container("warning", "Deprecated", _markdown(text)))
        elif tag in _LISTS:
            lists[_LISTS[tag]].append(_entry(text))
        elif tag == "example":
            rest.append(_example(text))
        elif tag not in _SILENT:
            rest.append(_fact(_LABELS.get(tag, tag[0].upper() + tag[1:]), text))
    listed = (f"**{title}**\n\n{bullets(entries)}" for title, entries in lists.items())
    return blocks([*prose, *listed, *rest])


def _tags(comment: str) -> Iterator[tuple[str, str]]:
    """Yield each tag with its text. What precedes the first has an empty tag."""
    inside = _MARGIN.sub("", comment.removeprefix("/**").removesuffix("*/").lstrip(" \t"))
    tag, lines = "", [""]
    for line, is_code in _lines(inside):
        if not is_code and (found := _TAG.match(line)):
            yield tag, _joined(lines)
            tag, lines = found[1], [line[found.end() :]]
        else:
            lines.append(line)
    yield tag, _joined(lines)


def _joined(lines: list[str]) -> str:
    rest = dedent("\n".join(lines[1:]))
    return f"{lines[0]}\n{rest}".strip("\n").rstrip()


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is fenced. A fence that is left open is closed."""
    fence = ""
    for line in text.split("\n"):
        found = _FENCE.match(line.removeprefix("@example"))
        yield line, bool(fence or (found and not line.startswith("@")))
        if found and found[1].startswith(fence):
            fence = "" if fence else found[1]
    if fence:
        yield fence, True


def _markdown(text: str) -> str:
    """Complete the links, and keep the text from changing the rest of its page."""
    lines = []
    for line, is_code in _lines(text):
        if not is_code:
            line = _INLINE.sub(_inline, line)
            line = f"**{found[1].strip()}**" if (found := _HEADING.match(line)) else line
        lines.append(line)
    return "\n".join(lines)


def _inline(found: re.Match[str]) -> str:
    if not (target := found["target"]):
        return found["code"] or f"\\{found[0]}"
    label = found["label"].strip()
    return link(label or target, target) if "://" in target else label or code(target)


def _typed(text: str) -> tuple[str, str]:
    found = _TYPE.match(text)
    return (code(found[1]), text[found.end() :]) if found else ("", text)


def _entry(text: str) -> str:
    kind, text = _typed(text)
    if not (found := _NAME.match(text)):
        return kind
    notes = ", ".join(filter(None, (kind, found[2] and f"default {code(found[2])}")))
    label = code(found[1] or found[3] or "") + (f" ({notes})" if notes else "")
    return ": ".join(filter(None, (label, _markdown(text[found.end() :]))))


def _fact(label: str, text: str) -> str:
    if label == "Default" and not re.search(r"[`\n]|\{@", text):
        return f"**Default**: {code(text)}"
    kind, text = _typed(text)
    said = " ".join(filter(None, (kind, _markdown(text))))
    return f"**{label}**" + (said and ("\n\n" if _FENCE.match(said) else ": ") + said)


def _example(text: str) -> str:
    title = "**Example**"
    if caption := _CAPTION.match(text):
        title, text = f"{title}: {_markdown(caption[1])}", text[caption.end() :]
    has_fence = any(is_code for _, is_code in _lines(text))
    return blocks([title, _markdown(text) if has_fence else fenced(text, "ts")])
