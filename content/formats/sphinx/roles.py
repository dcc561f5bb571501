"""Roles such as ``:ref:`label``` as Markdown."""

import posixpath
import re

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
    envvar option confval token keyword any""".split()  # noqa: SIM905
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
    if name in _OBJECTS:
        return _object(name, title, target, context)
    if name not in ("doc", "ref", "numref", "term"):
        return None
    # A prefix such as `python:` names another project.
    if is_external or (re.match(r"[\w-]+:(?=\S)", target) and _is_mapped(target, context)):
        return escape(title) or code(target)
    if name == "doc":
        return page_link("page", title, target, context)
    if name == "term":
        return label_link(escape(title or target), f"term-{target}", context)
    return (
        escape(title or target)
        if GENERATED_PAGE.fullmatch(target)
        else label_link(escape(title), target, context)
    )


def split_title(text: str) -> tuple[str, str]:
    """Split a role's text, `Words <target>` or a target alone, into its title and target."""
    titled = _TITLED.fullmatch(text) if text.endswith(">") and len(text) < 1000 else None
    title, target = titled.groups() if titled else ("", text)
    return " ".join(title.split()), " ".join(target.split())


def page_link(kind: ReferenceKind, title: str, target: str, context: Context) -> str:
    reference = Reference(kind, (context.page.path_of(target),), escape(title))
    return context.reading.marks.refer(reference, link(escape(title or target), target))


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
    name = target.lstrip("~!")
    shown = name.rpartition(".")[2] if "~" in target[:2] else name.lstrip(".")
    shown = code(title or shown + "()" * (role in _CALLABLES and not shown.endswith(")")))
    if target.startswith("!"):
        return shown
    return object_link(shown, name, context, "any" if role == "any" else "object")


def _is_mapped(target: str, context: Context) -> bool:
    """Return whether a target's prefix may name another project in `intersphinx_mapping`."""
    projects = context.page.config.get("intersphinx_mapping")
    return not isinstance(projects, dict) or target.partition(":")[0] in projects
