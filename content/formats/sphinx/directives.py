"""Each directive as Markdown, whichever syntax it was written in."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from textwrap import dedent

from ..markdown.writing import (
    absent,
    blocks,
    container,
    escape,
    fenced,
    link,
    quoted,
)
from ..marks import Target
from ..withholding.cells import removed_by_tags
from ..withholding.markdown import published
from . import autodoc, inclusion, objects, tables
from .conditions import CONDITIONAL, is_shown
from .context import Directive
from .roles import address_of
from .toctrees import toctree

_ADMONITIONS = "note tip hint important warning attention caution danger error todo"
_VERSIONS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_CODE = {
    **dict.fromkeys(("code", "code-block", "sourcecode", "code-cell", "parsed-literal"), ""),
    **dict.fromkeys(("testcode", "jupyter-execute", "ipython", "plot"), "python"),
    "doctest": "pycon",
    "testoutput": "text",
    "productionlist": "text",
    "mermaid": "mermaid",
    "graphviz": "dot",
}
_HIDES_CODE = {"hide", "hide-code", "suppress"}
# These only arrange or style their content.
_TRANSPARENT = """container compound hlist rst-class cssclass table centered div
    grid grid-item margin card-carousel line-block acks"""
# These show nothing that a page lacks without them.
_UNSEEN = """contents index meta sectnum tabularcolumns title header footer target-notes
    default-domain sectionauthor moduleauthor codeauthor testsetup testcleanup
    tableofcontents comment spelling spelling:word-list"""
_MAX_TITLE_WORDS = 8
_HOLDS_CODE = re.compile(r"example|code|run|exec|console|prompt|output|shell|term|graph|uml|test")


def directive_text(directive: Directive) -> str:
    if directive.name in CONDITIONAL and not is_shown(directive):
        return ""
    extensions = directive.context.page.extensions
    if not is_known(directive.name) and (like := extensions.synonyms.get(directive.name)):
        directive = replace(directive, name=like)
    is_own = directive.name in extensions.types
    write = objects.of_own_type if is_own else _writer(directive.name) or _unknown
    text = write(directive)
    if label := directive.options.get("name") or directive.options.get("label"):
        return blocks([label_anchor(label, directive.context.reading.marks.add), text])
    return text


def is_known(name: str) -> bool:
    return _writer(name) is not None


def label_anchor(label: str, mark: Callable[[Target], str]) -> str:
    """Return an HTML anchor for a label that no heading follows."""
    anchor = re.sub(r"[^\w.]+", "-", label.lower()).strip("-")
    return f'{mark(Target("label", label.lower(), anchor))}<a id="{anchor}"></a>'


def normal_name(name: str) -> str:
    return name.lower().removeprefix("py:").removeprefix("std:")


def _writer(name: str) -> Callable[[Directive], str] | None:
    is_foreign = name.partition(":")[0] in objects.DOMAINS and ":" in name
    return _WRITERS.get(name) or (objects.described if is_foreign else None)


def _prose(directive: Directive) -> str:
    """Convert the content of a directive, which may start on its first line."""
    if not directive.argument:
        return directive.content()
    gap = "\n" * max(1, directive.body_line - directive.argument.count("\n"))
    return directive.context.convert(directive.argument + gap + directive.body)


def _admonition(directive: Directive) -> str:
    title = "See also" if directive.name == "seealso" else ""
    return container(directive.name, title, _prose(directive))


def _titled(name: str, directive: Directive) -> str:
    kinds = [kind for kind in directive.names("class") if kind in _ADMONITIONS.split()]
    title = directive.title()
    if directive.options.get("link-type", "url") == "url" and (
        url := directive.options.get("link")
    ):
        title = link(title or escape(url), url)
    return container(kinds[0] if kinds and name == "note" else name, title, directive.content())


def _version(directive: Directive) -> str:
    version, *rest = directive.argument.split(None, 1) or [""]
    gap = "\n" * max(1, directive.body_line - directive.argument.count("\n"))
    text = directive.context.convert(("".join(rest) + gap + directive.body).strip("\n"))
    label = f"{_VERSIONS[directive.name.replace('-', '')]} {escape(version)}"
    if not text:
        return f"*{label}.*"
    opens_with_prose = re.match(r"(?:\0\d+;)*+(?![-*+>|:#]\s|```|:::)", text)
    return f"*{label}:*" + (" " if opens_with_prose else "\n\n") + text


def _code(directive: Directive) -> str:
    tags = re.findall(r"[\w-]+", directive.options.get("tags", ""))
    if "input" in removed_by_tags(tags) or directive.options.keys() & _HIDES_CODE:
        return ""
    language, _, first_lines = directive.argument.partition("\n")
    if fixed := _CODE[directive.name]:
        if "." in language and not directive.body:
            return inclusion.literalinclude(directive)
        language = fixed
    text = "\n".join(filter(None, (first_lines, dedent(directive.body))))
    language = (language or directive.context.page.language).replace("ipython3", "python")
    options = directive.options
    return fenced(text, language, options.get("caption", ""), options.get("emphasize-lines", ""))


def _code_tab(directive: Directive) -> str:
    language, _, title = directive.argument.partition(" ")
    return container("tab", escape(title or language), fenced(directive.body, language))


def _image(directive: Directive) -> str:
    options = directive.options
    address = address_of("".join(directive.argument.split("\n")), directive.context)
    # Sphinx picks a format for `figure.*`; the web takes the first of these that there is.
    if address.endswith(".*"):
        folder, _, name = directive.context.page.path_of(address).rpartition("/")
        there = directive.context.reading.files.entries(folder)
        kinds = (kind for kind in ("svg", "png", "gif", "jpg") if name[:-1] + kind in there)
        address = address[:-1] + next(kinds, "png")
    picture = "!" + link(escape(options.get("alt", "")), address)
    if "://" in options.get("target", ""):
        picture = link(picture, options["target"])
    return blocks(
        [directive.context.reading.at(directive.context.place) + picture, directive.content()]
    )


def _raw(directive: Directive) -> str:
    if "html" not in directive.argument.lower().split():
        return ""  # It is for another kind of output, such as LaTeX.
    context, text = directive.context, directive.body
    if name := directive.options.get("file") or directive.options.get("url"):
        if not (found := inclusion.load(directive, name)):
            return absent(name)
        text = found[1]
    if "<pre" not in text:
        text = "\n".join(line.strip() for line in text.split("\n") if line.strip())
    return published(context.reading.at(context.place) + text, context.reading)


def _setting(directive: Directive) -> str:
    page, value = directive.context.page, directive.argument.strip()
    if directive.name == "highlight":
        page.language = "" if value in ("none", "default") else value
    elif directive.name == "program":
        page.program = "" if value == "None" else value
    elif directive.name == "default-role":
        page.default_role = value or "code"
    else:
        page.own_roles.add(value.partition("(")[0].lower())
    return ""


def _transparent(directive: Directive) -> str:
    title = directive.title() if directive.name in ("table", "centered", "margin") else ""
    return blocks([f"**{title}**" if title else "", directive.content()])


def _unicode(directive: Directive) -> str:
    def character(number: re.Match[str]) -> str:
        value = int(number[1], 16)
        return chr(value) if 0 < value < 0xD800 or 0xDFFF < value <= 0x10FFFF else number[0]

    codes = directive.argument.partition(" .. ")[0].split()
    return escape(
        "".join(re.sub(r"(?i)^(?:0x|x|U\+|\\u|&#x)([0-9a-f]{1,6});?$", character, c) for c in codes)
    )


def _unknown(directive: Directive) -> str:
    """Keep an unknown directive's content, and note what an extension would have added."""
    directive.context.omit(f"unknown directive: {directive.name}")
    if _HOLDS_CODE.search(directive.name):
        return fenced("\n".join((directive.argument, directive.body)))
    if len(directive.argument.split()) > _MAX_TITLE_WORDS:  # It is text, as an admonition's is.
        inner = replace(directive, context=replace(directive.context, unknown=directive.name))
        return container("note", escape(directive.name.capitalize()), _prose(inner))
    if not directive.body.strip():
        return absent(f"{directive.name} {directive.argument}")
    return blocks(
        [
            f"**{escape(' '.join(directive.argument.split()))}**" if directive.argument else "",
            directive.content(unknown=directive.name),
        ]
    )


def _each(names: str, write: Callable[[Directive], str]) -> dict[str, Callable[[Directive], str]]:
    return dict.fromkeys(names.split(), write)


_WRITERS: dict[str, Callable[[Directive], str]] = {
    **_each(f"{_ADMONITIONS} seealso", _admonition),
    **_each("admonition topic sidebar", partial(_titled, "note")),
    **_each("tabs tab-set", lambda directive: container("tabs", "", directive.content())),
    **_each("tab group-tab tab-item", partial(_titled, "tab")),
    **_each("dropdown collapse toggle", partial(_titled, "details")),
    **_each("card grid-item-card", partial(_titled, "card")),
    **_each(" ".join(_VERSIONS), _version),
    **_each("version-added version-changed version-removed", _version),
    **_each(" ".join(_CODE), _code),
    **_each("image figure", _image),
    **_each("highlight default-role program role", _setting),
    **_each("epigraph highlights pull-quote", lambda directive: quoted(_prose(directive))),
    **_each("only ifconfig", Directive.content),
    **_each(_TRANSPARENT, _transparent),
    **_each(_UNSEEN, lambda directive: ""),
    **_each("include mdinclude", inclusion.include),
    **_each("module currentmodule", objects.set_module),
    **dict.fromkeys((*objects.PYTHON_KINDS, *objects.OTHER_KINDS), objects.described),
    **{f"auto{kind}": autodoc.autodoc for kind in ("module", *objects.PYTHON_KINDS)},
    "autosummary": autodoc.autosummary,
    "code-tab": _code_tab,
    "csv-table": tables.csv_table,
    "eval-rst": lambda directive: directive.content(syntax=directive.context.page.rst),
    "glossary": tables.glossary,
    "list-table": tables.list_table,
    "literalinclude": inclusion.literalinclude,
    "math": lambda directive: f"$$\n{(directive.argument + chr(10) + directive.body).strip()}\n$$",
    "raw": _raw,
    "replace": _prose,
    "rubric": lambda directive: f"**{directive.title()}**",
    "toctree": toctree,
    "unicode": _unicode,
}
