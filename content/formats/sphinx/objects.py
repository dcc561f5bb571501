"""The directives that describe an object by hand: a function, an option, a setting."""

import re

from ..markdown.writing import blocks, bullets, code, fenced, heading
from ..marks import Target
from .context import Directive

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
    context, signatures = directive.context, _signatures(directive)
    domain, _, kind = directive.name.rpartition(":")
    shown, names, scopes = signatures[0], signatures, context.scopes
    if domain == "http":
        shown = f"{kind.upper()} {shown}"
    elif kind in ("option", "cmdoption"):
        names = re.findall(r"(?<![\w-])--?\w[\w-]*", " ".join(signatures)) or signatures
        if program := context.page.program:
            names = [*(f"{program} {name}" for name in names), *names]
            return _section(directive, shown, f"{program} {shown}", names, scopes)
    elif kind not in OTHER_KINDS:
        names = [_full_name(signature, directive) for signature in signatures]
        shown = names[0]
        # The references in a member's text start from its class.
        scope = shown if kind in ("class", "exception") else shown.rpartition(".")[0]
        scopes = (scope, *scopes) if scope else scopes
    return _section(directive, shown, shown, names, scopes)


def of_own_type(directive: Directive) -> str:
    """Write an object of a kind that the project has declared, or else mark its spot."""
    page, signatures = directive.context.page, _signatures(directive)
    kind, title = page.extensions.types[directive.name], f"{directive.name} {signatures[0]}"
    if not kind.has_text:
        anchor = "" if directive.opens_section else _anchor(title)
        mark = page.reading.marks.add(Target("object", signatures[0], anchor, type=directive.name))
        return mark + (anchor and f'<a id="{anchor}"></a>')
    # The project's own code picks the name out of a signature, most likely from its start.
    starts = [re.split(r"[\s(]", signature)[0] for signature in signatures]
    page.program = starts[0] if kind.is_program else page.program
    shown, name = title if kind.is_program else signatures[0], f"{directive.name} {starts[0]}"
    return _section(directive, shown, name, [*starts, *signatures], directive.context.scopes)


def _section(
    directive: Directive, shown: str, name: str, names: list[str], scopes: tuple[str, ...]
) -> str:
    context, options, signatures = directive.context, directive.options, _signatures(directive)
    own_type = directive.name if directive.name in context.page.extensions.types else ""
    anchor, level = _anchor(name), max(2, context.level + 1)
    targets = (Target("object", each, anchor, type=own_type) for each in dict.fromkeys(names))
    is_repeat = options.keys() & {"noindex", "no-index"}
    marks = "" if is_repeat else "".join(map(context.reading.marks.add, targets))
    is_bare = len(signatures) == 1 and shown.endswith(signatures[0])
    language = directive.name.rpartition(":")[0] or "python"
    declared = "" if is_bare else fenced("\n".join(signatures), language)
    facts = [
        f"{key.title()}: {code(options[key])}"
        for key in ("type", "value", "default")
        if options.get(key)
    ]
    title = heading(level, code(shown[:_MAX_SIGNATURE_CHARS]), anchor)
    content = directive.content(level=level, scopes=scopes)
    return blocks([marks + title, declared, bullets(facts), content])


def _signatures(directive: Directive) -> list[str]:
    return [line.strip() for line in directive.argument.replace("\\\n", " ").split("\n")]


def _anchor(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name[:_MAX_SIGNATURE_CHARS]).strip("-")


def _full_name(signature: str, directive: Directive) -> str:
    context = directive.context
    if not (found := _DECLARED_NAME.search(signature[:_MAX_SIGNATURE_CHARS])):
        return signature
    module = "" if ":" in directive.name else context.page.module
    owner = directive.options.get("module", context.scopes[0] if context.scopes else module)
    if f"{found[0]}.".startswith(f"{owner}."):
        return found[0]
    # Within a class, a member may repeat the class's name.
    prefix, _, last = found[0].rpartition(".")
    is_repeated = context.scopes and f".{owner}".endswith(f".{prefix}")
    return f"{owner}.{last if is_repeated else found[0]}".lstrip(".")
