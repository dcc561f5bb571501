"""A docstring as Markdown, with the sections of Google's and NumPy's styles as lists."""

import logging
import re
from collections.abc import Callable
from typing import Any

import griffe
from griffe import DocstringSectionKind as Kind

from ..markdown.containers import callout
from ..markdown.writing import blocks, bullets, code, container, fenced

# griffe logs each parameter that a docstring names wrongly.
logging.getLogger("griffe").addHandler(logging.NullHandler())

_RST = re.compile(r":\w++:`|`_\b|``\w|::$|^[ \t]*+(?:\.\. \S|:\w[^:\n]*+:\s|>>> )", re.MULTILINE)
_MARKDOWN = re.compile(r"^[ \t]*+(?:```|!!! |\?\?\? )|`\][(\[]|\]\((?:http|#|\.)", re.MULTILINE)


def is_rst(docstring: str) -> bool:
    """Return whether a docstring has the marks of reStructuredText, and none of Markdown's."""
    return bool(_RST.search(docstring)) and not _MARKDOWN.search(docstring)


def docstring_text(
    text: str, owner: griffe.Object, convert: Callable[[str], str], *, reads_fields: bool
) -> str:
    """Return a docstring as Markdown. `convert` reads its prose, and perhaps its fields too."""
    docstring = griffe.Docstring(text, parent=owner)
    styles = [griffe.Parser.google, griffe.Parser.numpy] + [griffe.Parser.sphinx] * (
        not reads_fields
    )
    # In Markdown, a lone `Note:` or `Example:` is a section too.
    default = None if reads_fields else griffe.Parser.google
    style, _ = griffe.infer_docstring_style(docstring, style_order=styles, default=default)
    if style is None:
        return convert(text)
    sections = griffe.parse(docstring, style, warnings=False)
    return blocks(_section(section, convert) for section in sections)


def _section(section: griffe.DocstringSection, convert: Callable[[str], str]) -> str:
    value: Any = section.value
    title = section.title or section.kind.value.capitalize()
    match section.kind:
        case Kind.text:
            return convert(value)
        case Kind.admonition:
            return container(callout(value.kind, "", "").kind, title, convert(value.contents))
        case Kind.deprecated:
            return container(
                "warning", f"Deprecated in {value.version}", convert(value.description)
            )
        case Kind.examples:
            parts = (convert(p) if kind is Kind.text else fenced(p, "pycon") for kind, p in value)
            return blocks([f"**{title}**", *parts])
    return blocks([f"**{title}**", bullets(_entry(entry, convert) for entry in value)])


def _entry(entry: Any, convert: Callable[[str], str]) -> str:
    name, annotation = code(getattr(entry, "name", "")), code(str(entry.annotation or ""))
    label = f"{name} ({annotation})" if name and annotation else name or annotation
    return ": ".join(filter(None, (label, convert(entry.description))))
