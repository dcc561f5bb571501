"""A field list as Markdown, with `:param x:` and its like gathered as Sphinx gathers them."""

from collections import defaultdict
from collections.abc import Sequence

from ..markdown.writing import blocks, bullets, code, escape

_GROUPS = {
    name: title
    for title, names in {
        "Parameters": "param parameter arg argument key keyword kwarg",
        "Attributes": "var ivar cvar",
        "Raises": "raises raise except exception",
        "Returns": "returns return rtype",
        "Yields": "yields yield",
    }.items()
    for name in names.split()
}
_TYPES = ("type", "vartype", "kwtype")


def fields_text(fields: Sequence[tuple[str, str, str]]) -> str:
    """Write a field list as Markdown. Each field is a name, a body, and that body as plain text."""
    split = [(*_parts(name), body, plain) for name, body, plain in fields]
    types = {
        subject: _type(body, plain) for kind, _, subject, body, plain in split if kind in _TYPES
    }
    groups: dict[str, list[str]] = defaultdict(list)
    for (name, _, _), (kind, declared, subject, body, plain) in zip(fields, split, strict=True):
        if kind == "rtype":
            groups["Returns"].append(f"Type: {_type(body, plain)}")
        elif kind in _GROUPS:
            annotation = code(declared) or types.get(subject)
            label = code(subject) + (f" ({annotation})" if annotation else "")
            groups[_GROUPS[kind]].append(": ".join(filter(None, (label, body))))
        elif kind != "meta" and not (kind in _TYPES and subject):
            groups[""].append(f"**{escape(name)}:** {body}")
    return blocks(
        blocks([title and f"**{title}**", bullets(items)]) for title, items in groups.items()
    )


def _parts(name: str) -> tuple[str, str, str]:
    """Split a field's name, such as `param int count`, into its kind, type and subject."""
    kind, *words = name.split() or [""]
    return kind, " ".join(words[:-1]), words[-1] if words else ""


def _type(body: str, plain: str) -> str:
    return body if "`" in body else code(plain)
