"""Write forms as Python stubs."""

import keyword
import re
from typing import TypeGuard

from .forms import Array, Constant, Form, Object, Scalar, Tuple, Union

_SCALARS = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
    "any": "Any",
    "never": "Never",
    "object": "dict[str, Any]",
}


def stub_of(path: tuple[str, ...], takes: Form, gives: Form, description: str) -> str:
    """Write a tool's Python stub: a function, after the typed dicts that it uses."""
    stem = "".join(map(_title, path))
    writer = _Writer()
    parameters = writer.parameters(takes, stem)
    returns = writer.type_of(gives, f"{stem}Output")
    names = [*path[:-1], _identifier(path[-1])]
    if path[-1].isidentifier():
        call = f"await tools.{'.'.join(map(_identifier, names))}(...)"
    else:
        call = f"await tools[{path[-1]!r}](...)"
    notes = [description, f"Call it as: {call}"]
    if isinstance(takes, Object):
        notes += [f"{_identifier(m.name)}: {m.description}" for m in takes.members if m.description]
    text = "\n    ".join(" ".join(note.split()) for note in notes if note)
    docstring = "".join(c for c in text if c.isprintable() or c == "\n")
    docstring = docstring.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    function = f'async def {names[-1]}({parameters}) -> {returns}:\n    """{docstring}\n    """'
    return "\n".join([*writer.definitions.values(), function])


def _identifier(name: str) -> str:
    """Return a valid Python name. A keyword gets an underscore, which the sandbox takes off."""
    return f"{name}_" if keyword.iskeyword(name) else name.replace("-", "_")


class _Writer:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self._names: dict[Object, str] = {}

    def parameters(self, form: Form, stem: str) -> str:
        if not isinstance(form, Object) or not all(_can_be_keyword(m.name) for m in form.members):
            return f"input: {self.type_of(form, f'{stem}Input')}, /"
        named = [
            f"{_identifier(m.name)}: {self.type_of(m.form, stem + _title(m.name))}"
            + ("" if m.required else " = ...")
            for m in form.members
        ]
        others = ["**_others: Any"] if form.rest else []
        return ", ".join((["*", *named] if named else []) + others)

    def type_of(self, form: Form, name: str) -> str:
        match form:
            case Scalar(kind):
                return _SCALARS[kind]
            case Constant(value):
                return "float" if isinstance(value, float) else f"Literal[{value!r}]"
            case Union(options):
                values = [repr(o.value) for o in options if _is_literal(o)]
                literal = [f"Literal[{', '.join(values)}]"] if values else []
                others = [self.type_of(o, name) for o in options if not _is_literal(o)]
                return " | ".join(dict.fromkeys(literal + others))
            case Tuple(items):
                return f"list[{self.type_of(Union(items), name)}]"
            case Array(item):
                return f"list[{self.type_of(item, name)}]"
            case Object((), rest):
                return f"dict[str, {self.type_of(rest, name) if rest else 'Any'}]"
            case Object():
                return self._names.get(form) or self._define(form, name)

    def _define(self, form: Object, name: str) -> str:
        fields = []
        for member in form.members:
            written = self.type_of(member.form, name.removesuffix("Output") + _title(member.name))
            written = written if member.required else f"NotRequired[{written}]"
            fields.append(f"{member.name!r}: {written}")
        while name in self.definitions:
            name += "_"
        self._names[form] = name
        self.definitions[name] = f"{name} = TypedDict({name!r}, {{{', '.join(fields)}}})"
        return name


def _is_literal(form: Form) -> TypeGuard[Constant]:
    return isinstance(form, Constant) and not isinstance(form.value, float)


def _can_be_keyword(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z](\w*[A-Za-z0-9])?", name, re.ASCII))


def _title(name: str) -> str:
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", name)
    return "".join(word[0].upper() + word[1:] for word in words) or "Tool"
