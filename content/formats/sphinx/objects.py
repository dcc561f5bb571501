"""The directives that describe an API: written out by hand, or drawn from Python source."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...problems import NEEDS_EXTRA
from ..markdown.writing import absent, blocks, bullets, code, fenced, heading, table
from ..marks import Target
from .context import Context, Directive
from .roles import object_link

if TYPE_CHECKING:
    from griffe import Object

    from ..python.modules import Modules
    from ..python.reference import ApiWriter, Choice, DocstringPlace

PYTHON_KINDS = (
    *("function", "class", "method", "attribute", "data", "exception", "property", "type"),
    *("decorator", "decoratormethod", "classmethod", "staticmethod"),
)
OTHER_KINDS = ("describe", "object", "option", "cmdoption", "envvar", "confval")
DOMAINS = ("c", "cpp", "js", "rst", "http")

_DECLARED_NAME = re.compile(r"(?<![\w.:])[\w.:]++(?=\s*(?:[(\[]|$))")
_MAX_SIGNATURE_CHARS = 2000


def set_module(directive: Directive) -> str:
    name = directive.argument.strip()
    directive.context.page.module = "" if name == "None" else name
    if directive.name != "module":
        return ""
    mark = directive.context.reading.marks.add(Target("object", name, f"module-{name}"))
    return blocks([f'{mark}<a id="module-{name}"></a>', directive.content()])


def described(directive: Directive) -> str:
    """Write the section of an object whose signature and text the author gave."""
    context, options = directive.context, directive.options
    signatures = directive.argument.replace("\\\n", " ").split("\n")
    domain, _, kind = directive.name.rpartition(":")
    shown = name = signatures[0].strip()[:_MAX_SIGNATURE_CHARS]
    names = [name]
    if domain == "http":
        shown = f"{kind.upper()} {name}"
    elif kind in ("option", "cmdoption"):
        names = re.findall(r"(?<![\w-])--?\w[\w-]*", name) or names
    elif kind not in OTHER_KINDS and (found := _DECLARED_NAME.search(name)):
        owner = context.scopes[0] if context.scopes else "" if domain else context.page.module
        owner = options.get("module", owner)
        shown = name = (
            found[0]
            if f"{found[0]}.".startswith(f"{owner}.")
            else f"{owner}.{found[0]}".lstrip(".")
        )
        names = [name]
    anchor = re.sub(r"[^\w.]+", "-", shown).strip("-")
    marks = "".join(context.reading.marks.add(Target("object", n, anchor)) for n in names)
    is_bare = len(signatures) == 1 and shown.endswith(signatures[0].strip())
    declared = "" if is_bare else fenced("\n".join(map(str.strip, signatures)), domain or "python")
    facts = [
        f"{key.title()}: {code(options[key])}"
        for key in ("type", "value", "default")
        if options.get(key)
    ]
    level = max(2, context.level + 1)
    scopes = (name, *context.scopes) if kind in ("class", "exception") else context.scopes
    content = directive.content(level=level, scopes=scopes)
    return blocks([marks + heading(level, code(shown), anchor), declared, bullets(facts), content])


def autodoc(directive: Directive) -> str:
    context, name = (
        directive.context,
        directive.argument.partition("(")[0].strip().replace("::", "."),
    )
    if directive.name == "automodule":
        context.page.module = name
    written = list(_written(directive, [name]))
    return written[0] if written else blocks([absent(name), directive.content()])


def autosummary(directive: Directive) -> str:
    """Write a table of names and summaries. With `:toctree:`, each also gets a section."""
    names = re.findall(r"(?m)^[ \t]*+(~?\.?\w\S*)", directive.body)
    if "toctree" in directive.options:
        defaults = {"members": "", "undoc-members": ""} | directive.options
        each = replace(directive, options=defaults, body="")
        return blocks(_written(each, [name.lstrip("~") for name in names]))
    return table(list(_summaries(directive.context, names)), has_header=False)


def _summaries(context: Context, names: list[str]) -> Iterator[tuple[str, str]]:
    api = _api(context)
    for name in names:
        bare = name.lstrip("~")
        found = api and _find(api[0], bare, context)
        label = object_link(code(name.rpartition(".")[2] if name != bare else name), bare, context)
        yield label, api[1].summary(found[1], context.level) if api and found else ""


def _written(directive: Directive, names: list[str]) -> Iterator[str]:
    context = directive.context
    level = max(2, context.level + 1)
    if not (api := _api(context)):
        return
    modules, writer = api
    for name in names:
        if found := _find(modules, name, context):
            path, item = found
            more = directive.content(level=level - item.is_module, scopes=(path, *context.scopes))
            try:
                yield writer.write(item, path, level, _choice(directive), more)
            except ValueError as error:
                context.omit(f"API reference left out: {error}")


def _api(context: Context) -> "tuple[Modules, ApiWriter] | None":
    try:
        from ..python.modules import Modules
        from ..python.reference import ApiWriter
    except ImportError:
        context.omit(f"API reference left out: it {NEEDS_EXTRA}")
        return None

    def convert(text: str, setting: "DocstringPlace") -> str:
        return context.convert(text, syntax=context.page.rst, **setting._asdict())

    modules = Modules(context.reading.files)
    return modules, ApiWriter(context.reading, modules, convert)


def _find(modules: "Modules", name: str, context: Context) -> "tuple[str, Object] | None":
    owners = [owner for owner in (*context.scopes[:1], context.page.module) if owner]
    paths = [f"{owner}.{name}" for owner in owners]
    paths = [name, *paths] if "." in name or name == context.page.module else [*paths, name]
    try:
        for path in paths:
            if item := modules.find(path):
                return path, item
    except ValueError as error:
        context.omit(f"API reference left out: {error}")
    else:
        context.reading.omit_api(context.place, paths[0])
    return None


def _choice(directive: Directive) -> "Choice":
    from ..python.reference import Choice

    page = directive.context.page
    defaults = page.setting("autodoc_default_options", {})
    options = {
        k: "" if v in (True, None) else str(v) for k, v in defaults.items() if v is not False
    }
    options = {
        k: v for k, v in (options | directive.options).items() if f"no-{k}" not in directive.options
    }
    names = replace(directive, options=options).names

    def wants(name: str) -> bool:
        is_special = name.startswith("__") and name.endswith("__")
        group = (
            "special-members" if is_special else "private-members" if name[0] == "_" else "members"
        )
        is_wanted = (
            name in names(group) if names(group) else group in options and "members" in options
        )
        return is_wanted and name not in names("exclude-members")

    listed = names("members") and (*names("members"), *names("special-members"))
    class_text = options.get("class-doc-from") or page.setting("autoclass_content", "class")
    order = options.get("member-order") or page.setting("autodoc_member_order", "alphabetical")
    return Choice(
        wants=wants if not listed else lambda name: name[0] != "_",
        listed=listed or None,
        undocumented="undoc-members" in options,
        inherited="inherited-members" in options,
        submodules="recursive" in options,
        alphabetical=order != "bysource",
        class_text="init" if class_text == "init" else "both" if class_text == "both" else "class",
        is_sphinx=True,
    )
