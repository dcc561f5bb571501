"""Roles such as ``:ref:`label``` as Markdown."""

import posixpath
import re
import sys

from ..markdown.headings import slugify
from ..markdown.writing import code, escape, formula, link
from ..marks import Reference, ReferenceKind
from ..reading import Malformed
from .context import Context

_MAX_ROLES = 50_000
_TITLED = re.compile(r"(?s)(.*?\S)\s*(?<!\\)<([^<>]++)>")
_CALLABLES = ("func", "meth")
_OBJECTS = frozenset(
    """mod func data const class meth attr exc obj type deco member var macro struct enum
    envvar option confval token keyword any paramref role dir""".split()  # noqa: SIM905
)
_LITERALS = frozenset(
    """code literal file samp command program kbd mimetype mailheader makevar manpage regexp
    newsgroup""".split()  # noqa: SIM905
)
_WRAPPED = {
    **dict.fromkeys(("strong", "guilabel", "menuselection"), "**{}**"),
    **dict.fromkeys(("emphasis", "dfn", "title-reference", "title", "t"), "*{}*"),
    **dict.fromkeys(("sub", "subscript"), "<sub>{}</sub>"),
    **dict.fromkeys(("sup", "superscript"), "<sup>{}</sup>"),
    **dict.fromkeys(("abbr", "abbreviation", "acronym", "index", "eq", "cite"), "{}"),
}
_STANDARDS = {
    "pep": ("https://peps.python.org/pep-{:0>4}/", "PEP "),
    "rfc": ("https://datatracker.ietf.org/doc/html/rfc{}", "RFC "),
    "cve": ("https://www.cve.org/CVERecord?id=CVE-{}", "CVE-"),
}
GENERATED_PAGE = re.compile("genindex|(?:py-)?modindex|search")


def require_few_roles(text: str) -> None:
    """Refuse a text before it is parsed, since one role costs as much as a paragraph of prose."""
    if text.count(":`") + text.count("}`") > _MAX_ROLES:
        raise Malformed(f"it passes the limit of {_MAX_ROLES:,} roles")


def role_text(name: str, text: str, context: Context) -> str | None:
    """Return the Markdown for a role such as `:ref:`, or None if the role is not known."""
    page = context.page
    name = (name or page.default_role).lower()
    is_external = name.startswith("external")
    extlink = page.setting("extlinks", {}).get(name)
    name = name.rpartition(":")[2] if not extlink else name
    title, target = split_title(text)
    if isinstance(extlink, tuple | list) and len(extlink) == 2:
        url, caption = str(extlink[0]).replace("%s", target), extlink[1]
        return link(escape(title or str(caption or url).replace("%s", target)), url)
    if name in _LITERALS:
        return code(text)
    if name == "math":
        return formula(text)
    if name in _WRAPPED or name in page.own_roles:
        words = (title or target if name == "index" else text).replace("-->", "›")
        return _WRAPPED.get(name, "{}").format(escape(words))
    if name in _STANDARDS:
        number, mark, anchor = target.partition("#")
        url, prefix = _STANDARDS[name]
        return link(escape(title or prefix + number), url.format(number) + mark + anchor)
    if name == "download":
        return link(escape(title) or code(target), address_of(target, context))
    if kind := page.extensions.roles.get(name):
        shown = code(title or target.lstrip("!"))
        return context.reading.marks.refer(Reference("object", (f"{kind}:{target}",), shown), shown)
    if name in _OBJECTS:
        return _object(name, title, target, context)
    if name not in ("doc", "ref", "numref", "term"):
        return None
    if is_external:
        return escape(title) or code(target)
    return _named(name, title, target, context)


def _named(role: str, title: str, target: str, context: Context) -> str:
    """Refer to a page, a label or a term. One that may be another project's falls back to words."""
    page = context.page
    is_foreign = context.lacks_manual or _has_project_prefix(target, context)
    if role == "doc":
        reference = Reference("page", (page.path_of(target),), escape(title))
        fallback = link(escape(title or target), target)
    elif role != "term" and GENERATED_PAGE.fullmatch(target):
        return escape(title or target)
    else:
        is_foreign |= page.extensions.has_other_projects
        label, title = (f"term-{target}", title or target) if role == "term" else (target, title)
        reference = Reference("label", (label.lower(), *_sections(label, context)), escape(title))
        fallback = link(escape(title or label), f"#{slugify(label)}")
    words = escape(title) or code(target)
    return context.reading.marks.refer(reference, words if is_foreign else fallback)


def _sections(label: str, context: Context) -> list[str]:
    """Return the section that a label may name, since `autosectionlabel` labels them all."""
    page = context.page
    if "sphinx.ext.autosectionlabel" not in page.extensions.names and page.config:
        return []
    if not page.setting("autosectionlabel_prefix_document", not page.config):
        return [f"#{label}".lower()]
    name, colon, title = label.partition(":")
    return [f"{page.path_of(f'/{name}')}#{title}".lower()] if colon else []


def split_title(text: str) -> tuple[str, str]:
    """Split a role's text, `Words <target>` or a target alone, into its title and target."""
    titled = _TITLED.fullmatch(text) if text.endswith(">") and len(text) < 1000 else None
    title, target = titled.groups() if titled else ("", text)
    return " ".join(title.split()), " ".join(target.split())


def label_link(title: str, label: str, context: Context) -> str:
    reference = Reference("label", (label.lower(),), title)
    return context.reading.marks.refer(
        reference, link(title or escape(label), f"#{slugify(label)}")
    )


def address_of(file: str, context: Context) -> str:
    """Return a file's address. Sphinx's absolute paths start at the folder of `conf.py`."""
    is_rooted = file.startswith("/") and not file.startswith("//")
    return posixpath.join("/", context.page.root, file[1:]) if is_rooted else file


def object_link(shown: str, name: str, context: Context, kind: ReferenceKind = "object") -> str:
    bare = name.lstrip(".").partition("(")[0]
    scopes = (*context.scopes, context.page.module)
    scoped = [f"{scope}.{bare}" for scope in scopes if scope]
    names = (*scoped, bare, f".{bare}") if name.startswith(".") else (bare, *scoped)
    return context.reading.marks.refer(Reference(kind, names, shown), shown)


def _object(role: str, title: str, target: str, context: Context) -> str:
    name = _without_shorthand(target.lstrip("~!"), context)
    project, _, rest = name.partition(":")
    if is_foreign := project in context.page.setting("intersphinx_mapping", {}) and bool(rest):
        name = rest
    shown = name.rpartition(".")[2] if "~" in target[:2] else name.lstrip(".")
    shown = code(title or shown + "()" * (role in _CALLABLES and not shown.endswith(")")))
    if is_foreign or target.startswith("!"):
        return shown
    if role == "option":
        option = name.partition("=")[0]
        names = (f"{context.page.program} {option}", option, option.rpartition(" ")[2])
        return context.reading.marks.refer(Reference("object", names, shown), shown)
    name = name.rpartition(".")[0] if role == "paramref" else name
    return object_link(shown, name, context, "any" if role == "any" else "object")


def _without_shorthand(name: str, context: Context) -> str:
    """Turn `_orm.Session`, in which a theme would spell out the module, into `.Session`."""
    first, dot, rest = name.partition(".")
    is_shorthand = dot and re.fullmatch(r"_[a-z]+", first) and first not in sys.stdlib_module_names
    return f".{rest}" if is_shorthand and not context.reading.files.find(first) else name


def _has_project_prefix(target: str, context: Context) -> bool:
    """Return whether a target starts like `python:`, which may be in `intersphinx_mapping`."""
    page = context.page
    if not re.match(r"[\w-]+:(?=\S)", target):
        return False
    if isinstance(projects := page.config.get("intersphinx_mapping"), dict):
        return target.partition(":")[0] in projects
    return page.extensions.has_other_projects or not _sections(target, context) or not page.config
