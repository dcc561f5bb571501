"""Write forms as TypeScript types."""

import json
import re

from .forms import ANY, Array, Constant, Form, Member, Object, Scalar, Tuple, Union

_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")


def type_of(form: Form, *, comments: bool = False) -> str:
    """Write a form as a TypeScript type. `comments` adds the members' descriptions."""

    def inner(child: Form) -> str:
        return type_of(child, comments=comments)

    def member(member: Member) -> str:
        note = comment(member.description) + " " if comments and member.description else ""
        return f"{note}{key(member.name)}{'' if member.required else '?'}: {inner(member.form)}"

    match form:
        case Scalar(name):
            return "number" if name == "integer" else name
        case Constant(int(value)) if abs(value) >= 2**53:
            return f"{value}n"
        case Constant(value):
            return json.dumps(value)
        case Union(options):
            return " | ".join(dict.fromkeys(map(inner, options)))
        case Tuple(items):
            return f"[{', '.join(map(inner, items))}]"
        case Array(item):
            return f"({inner(item)})[]" if isinstance(item, Union) else f"{inner(item)}[]"
        case Object((), rest):
            # A bare `{}` would accept any argument at all.
            return f"Record<string, {inner(rest) if rest else 'never'}>"
        case Object(members, rest):
            # An index signature has to cover the named members too.
            others = [f"[key: string]: {inner(ANY)}"] if rest else []
            return f"{{ {'; '.join([*map(member, members), *others])} }}"


def key(name: str) -> str:
    # Unquoted, `new(...)` would declare a constructor.
    return name if _IDENTIFIER.fullmatch(name) and name != "new" else json.dumps(name)


def access(path: tuple[str, ...]) -> str:
    steps = (f".{step}" if _IDENTIFIER.fullmatch(step) else f"[{key(step)}]" for step in path)
    return "tools" + "".join(steps)


def comment(text: str) -> str:
    return "/** " + " ".join(text.split()).replace("*/", "*\\/") + " */"
