"""The directives that draw an API's reference from Python source."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...problems import NEEDS_EXTRA
from ..markdown.writing import absent, blocks, code, table
from .context import Context, Directive
from .roles import object_link

if TYPE_CHECKING:
    from griffe import Object

    from ..python.members import Choice
    from ..python.modules import Modules
    from ..python.reference import ApiWriter, DocstringPlace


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

    lacks_manual = not (context.page.config or context.reading.generator)
    inner = replace(context, syntax=context.page.rst, lacks_manual=lacks_manual)

    def convert(at: "DocstringPlace", text: str) -> str:
        return inner.convert(text, place=at.place, level=at.level, scopes=at.scopes)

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
    from ..python.members import Choice

    page = directive.context.page
    defaults = page.setting("autodoc_default_options", {})
    options = {
        k: "" if v in (True, None) else str(v) for k, v in defaults.items() if v is not False
    }
    options = {
        k: v for k, v in (options | directive.options).items() if f"no-{k}" not in directive.options
    }
    names = replace(directive, options=options).names
    if "inherited-members" in options:  # It asks for all members, whichever are named.
        options["members"] = ""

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
        apart=names("inherited-members"),
        imported="imported-members" in options,
        submodules="recursive" in options,
        alphabetical=order != "bysource",
        class_text="init" if class_text == "init" else "both" if class_text == "both" else "class",
        style="sphinx",
    )
