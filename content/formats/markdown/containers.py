"""Recognise the line that opens an admonition, a tab or a component, in each dialect."""

import re
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from .syntax import SHORTCODE, TAG_BODY, attributes, first_of, skip_space

Role: TypeAlias = Literal[
    "admonition", "details", "tabs", "tab", "cards", "card", "steps", "step",
    "files", "folder", "file", "caption", "html", "plain",
]  # fmt: skip

_KINDS = {
    name: kind
    for kind, names in {
        "note": "note info abstract summary tldr todo question help faq example quote cite "
        "seealso callout admonition alert notice aside",
        "tip": "tip hint success check done",
        "important": "important",
        "warning": "warning warn attention deprecated deprecated-in",
        "caution": "caution danger error failure fail missing bug",
    }.items()
    for name in names.split()
}
_ROLES: dict[Role, str] = {
    "details": "details accordion expandable expand collapse",
    "tabs": "tabs codegroup code-group tabpane tab-set",
    "tab": "tab tabitem tab-item",
    "cards": "cards cardgroup cardgrid columns",
    "card": "card linkcard",
    "steps": "steps",
    "step": "step",
    "files": "tree filetree files",
    "folder": "tree.folder filetree.folder folder",
    "file": "tree.file filetree.file",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_GENERIC = frozenset({"callout", "admonition", "alert", "notice", "aside", "hint"})

_VERSION_NOTES = {
    "version-added": "Added in",
    "version-changed": "Changed in",
    "version-removed": "Removed in",
    "deprecated-removed": "Deprecated in",
}

_INDENTED = re.compile(r"(?P<mark>!!!|\?\?\?\+?|===[!+]{0,2})[ \t]*(?P<rest>[\w\"'].*)")
_COLONS = re.compile(r"(?P<mark>:{3,}|/{3,})[ \t]*\{?(?P<name>[A-Za-z][\w-]*+)\}?(?P<rest>.*)")
_TAG = re.compile(rf"<(?P<name>[A-Za-z][\w.]*+)(?P<body>(?:\s{TAG_BODY})?)(?P<empty>/?)>")
_TRAILING_ATTRIBUTES = re.compile(r"\{[^{}]*\}\s*$")
_ALERT = re.compile(r"\balert-(info|success|warning|danger)\b")
_HTML_WRAPPERS = frozenset({"div", "section", "details", "figure", "center"})


@dataclass(frozen=True, slots=True)
class Container:
    """A block that holds other blocks, such as a note or a tab."""

    role: Role
    kind: str = "note"
    title: str = ""
    href: str = ""
    expanded: bool = False
    tag: str = ""
    """For the role `html`: the opening tag, which is kept."""
    remark: str = ""
    """A few words after the title."""


@dataclass(frozen=True, slots=True)
class Opening:
    container: Container
    end: int
    """Where the opening syntax ends. A tag can span lines."""
    closer: str | None
    """The text that closes it, without spaces; None if indentation does; empty if it is empty."""


def named(name: str, title: str = "", *, expanded: bool = False) -> Container:
    """Return the container that a name such as `warning` or `TabItem` stands for."""
    name = name.lower()
    if name in _KINDS:
        label = "Note" if name in _GENERIC - {"hint"} else name.capitalize()
        return Container("admonition", _KINDS[name], title or label)
    role = _ROLE_OF.get(name, "plain")
    default = "Details" if role == "details" else ""
    return Container(role, title=title or default, expanded=expanded)


def callout(name: str, title: str, fold: str) -> Container:
    """Return an admonition. `fold` is empty, or "+" or "-" if it starts open or shut."""
    kind = _KINDS.get(name.lower(), "note")
    role: Role = "details" if fold else "admonition"
    return Container(role, kind, title or name.capitalize(), expanded=fold == "+")


def opening_at(text: str, start: int, line_end: int, *, mdx: bool) -> Opening | None:
    match text[start]:
        case "!" | "?" | "=":
            return _indented(text[start:line_end], line_end)
        case ":" | "/":
            return _fenced(text[start:line_end], line_end)
        case "<":
            return _component(text, start, line_end, mdx=mdx)
        case "{":
            return _shortcode(text, start)
    return None


def _indented(line: str, end: int) -> Opening | None:
    """Read the opening line of a MkDocs block: `!!! note "Title"`, `??? note` or `=== "Tab"`."""
    match = _INDENTED.match(line)
    if not match:
        return None
    mark, rest = match["mark"], match["rest"].strip()
    words, quote, quoted = rest.partition('"')
    title = quoted.rpartition('"')[0]
    if mark.startswith("="):
        return Opening(Container("tab", title=title), end, None) if quote and not words else None
    name, _, unquoted = words.partition(" ")
    if not quote and not unquoted.startswith("inline"):
        title = unquoted
    fold = {"!!!": "", "???": "-", "???+": "+"}[mark]
    return Opening(callout(name or "note", title, fold), end, None)


def _fenced(line: str, end: int) -> Opening | None:
    """Read the opening line of a fenced block: `:::tip Title`, `:::tip[Title]` or `/// tip`."""
    match = _COLONS.match(line)
    if not match or match["rest"].startswith("."):
        return None  # `::: package.module` is an API directive, and is never closed.
    title = _TRAILING_ATTRIBUTES.sub("", match["rest"]).strip().removeprefix("|").strip()
    if title.startswith("[") and title.endswith("]"):
        title = title[1:-1]
    if label := _VERSION_NOTES.get(match["name"]):
        return Opening(Container("admonition", title=f"{label} {title}"), end, match["mark"])
    container = named(match["name"], title, expanded="{open" in match["rest"])
    if container.role == "plain" and match["mark"].startswith("/"):
        return None
    return Opening(container, end, match["mark"])


def _component(text: str, start: int, line_end: int, *, mdx: bool) -> Opening | None:
    """Read the opening tag of a component such as `<Note>`, or of HTML that holds Markdown."""
    match = _TAG.match(text, start)
    if not match:
        return None
    name, alone = match["name"], skip_space(text, match.end(), line_end) == line_end
    closer = "" if match["empty"] else f"</{name}>"
    if name == "div" and (alert := _ALERT.search(match["body"])):
        # Notebooks write their notes with Bootstrap's classes, and put any title in the text.
        return Opening(Container("admonition", _KINDS[alert[1]]), match.end(), closer)
    if name in _HTML_WRAPPERS:
        if alone and (mdx or "markdown" in match["body"]):
            tag = " ".join(f"<{name}{match['body']}>".split())
            return Opening(Container("html", kind=name, tag=tag), match.end(), closer)
        return None
    if not name[0].isupper() or name.isupper() or name == "Badge":
        return None
    container = _from_attributes(name, match["body"])
    fills_line = alone or (container.title and closer and text.endswith(closer, start, line_end))
    if container.role in ("plain", "caption") and not fills_line:
        return None
    return Opening(container, match.end(), closer)


def _shortcode(text: str, start: int) -> Opening | None:
    """Read the opening of a Hugo shortcode, such as `{{< note >}}` or `{{% tab "Linux" %}}`."""
    match = SHORTCODE.match(text, start)
    if not match or match["closing"] or match["empty"] or match["name"] == "deprecated-in":
        return None
    container = _from_attributes(match["name"], match["arguments"], positional=True)
    if container.role == "plain":
        return None
    closer = "" if container.href else f"{{{{/{match['name']}}}}}"
    return Opening(container, match.end(), closer)


def _from_attributes(name: str, source: str, *, positional: bool = False) -> Container:
    values = attributes(source)
    title = first_of(values, "title", "label", "header", "summary", "caption", "name", "value")
    if name.lower() in _GENERIC:
        kind = first_of(values, "type", "color", "style", "0").lower()
        name = kind if kind in _KINDS else name
    elif positional:
        title = title or values.get("0", "")
    container = named(name, " ".join(title.split()), expanded="defaultOpen" in source)
    if container.role == "plain" and (number := values.get("number")):
        # The text refers to it by that number, as in "Listing 4-2".
        label = ": ".join(filter(None, (f"{name} {number}", title)))
        return Container("caption", title=label, remark=values.get("file-name", ""))
    if container.role == "plain":
        # An API field such as <ParamField path="id" type="string"> is nothing without its name.
        container = replace(container, title=title or first_of(values, "path", "query", "body"))
    return replace(
        container, href=first_of(values, "href", "link"), remark=values.get("comment", "")
    )
