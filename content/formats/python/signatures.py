"""Show an object as its source declares it."""

import re
from collections.abc import Iterable, Iterator

import griffe
from griffe import ParameterKind as Kind

from ..markdown.plain import shorten
from .modules import Modules
from .parsing import TYPE_STATEMENT, type_parameters

_LINE_CHARS, _VALUE_CHARS = 88, 400
_STARS = {Kind.var_positional: "*", Kind.var_keyword: "**"}
_PROPERTY = re.compile(r"(?i)(?:property|memoized_attribute|reify)$")


def signature(item: griffe.Object, name: str, modules: Modules, *, hides_text: bool) -> str:
    """Return an object's declaration. `hides_text` leaves out a value that holds a string."""
    name += type_parameters(item)
    if isinstance(item, griffe.Function):
        if any(_PROPERTY.search(decorator.callable_path) for decorator in item.decorators):
            return f"{name}: {item.returns}" if item.returns else name
        return "\n".join(_function(each, name.partition("[")[0], modules) for each in _forms(item))
    if isinstance(item, griffe.Class):
        forms = (list(arguments) for arguments in _constructors(item, modules))
        return "\n".join(_wrapped(f"class {name}", a, "") if a else f"class {name}" for a in forms)
    annotation = getattr(item, "annotation", None)
    values = (getattr(version, "value", None) for version in modules.versions(item))
    value = next((value for value in values if value not in (None, "...")), None)
    if TYPE_STATEMENT in item.labels:
        return f"type {name} = {shorten(str(value), _VALUE_CHARS)}"
    is_text = not isinstance(value, griffe.ExprSubscript) and re.search("['\"]", str(value))
    # What `__init__` assigns is an expression in its arguments, and no default.
    is_shown = item.labels != {"instance-attribute"} and not (hides_text and is_text)
    declared = f"{name}: {annotation}" if annotation else name
    return f"{declared} = {shorten(str(value), _VALUE_CHARS)}" if value and is_shown else declared


def _forms(function: griffe.Function) -> list[griffe.Function]:
    return function.overloads or [function]


def _function(item: griffe.Function, name: str, modules: Modules) -> str:
    decorators = ["overload"] * any(d.callable_path.endswith("overload") for d in item.decorators)
    decorators += [label for label in ("classmethod", "staticmethod") if label in item.labels]
    start = f"{'async ' * ('async' in item.labels)}def {name}{type_parameters(item)}"
    returns = f" -> {item.returns}" if item.returns else ""
    declared = _wrapped(start, list(_parameters(item, modules)), returns)
    return "".join(f"@{decorator}\n" for decorator in decorators) + declared


def _constructors(item: griffe.Class, modules: Modules) -> list[Iterable[str]]:
    if "dataclass" in item.labels and "__init__" not in item.members:
        return [_fields(item, modules)]
    for name in ("__init__", "__new__"):
        if isinstance(method := modules.member(item, name), griffe.Function):
            return [_parameters(form, modules) for form in _forms(method)]
    return [()]


def _fields(item: griffe.Class, modules: Modules) -> Iterator[str]:
    owners = [owner for owner in modules.lineage(item) if "dataclass" in owner.labels]
    fields = {name: m for owner in reversed(owners) for name, m in owner.members.items()}
    for name, field in fields.items():
        is_field = isinstance(field, griffe.Attribute) and "instance-attribute" in field.labels
        if is_field and isinstance(field, griffe.Attribute) and field.annotation:
            default = "" if field.value is None else f" = {field.value}"
            yield from [f"{name}: {field.annotation}{default}"] if name != "_" else "*"


def _parameters(function: griffe.Function, modules: Modules) -> Iterator[str]:
    owner = function.parent
    is_bound = owner and owner.is_class and "staticmethod" not in function.labels
    # Where a stub or an overload has `...` for a default, the implementation has the value.
    written = modules.versions(function)[-1]
    siblings = written.parent.members if written.parent else {}
    implementation = siblings.get(written.name)
    source = implementation.parameters if isinstance(implementation, griffe.Function) else ()
    defaults = {parameter.name: parameter.default for parameter in source}
    previous = None
    for n, parameter in enumerate(function.parameters):
        kind = parameter.kind
        if is_bound and not n and kind not in _STARS:
            continue
        if previous is Kind.positional_only and kind is not previous:
            yield "/"
        if kind is Kind.keyword_only and previous not in (kind, Kind.var_positional):
            yield "*"
        text = (_STARS.get(kind, "") if kind else "") + parameter.name
        if parameter.annotation:
            text += f": {parameter.annotation}"
        if parameter.default is not None and kind not in _STARS:
            real = parameter.default == "..." and defaults.get(parameter.name)
            text += (" = " if parameter.annotation else "=") + str(real or parameter.default)
        yield text
        previous = kind
    if previous is Kind.positional_only:
        yield "/"


def _wrapped(start: str, parameters: list[str], end: str) -> str:
    line = f"{start}({', '.join(parameters)}){end}"
    if len(line) <= _LINE_CHARS or not parameters:
        return line
    return "".join([f"{start}(\n", *(f"    {text},\n" for text in parameters), f"){end}"])
