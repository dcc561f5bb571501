"""Fill in `${caller.id}` and `${caller.email}`. A value is never altered, and never breaks out."""

import re
from collections.abc import Iterator

from fanlight.capabilities import Caller

from .documents import Malformed

CALLER = "caller."
LISTER = Caller("fanlight", claims={"email": "fanlight@localhost"})
"""Whom an MCP server sees while the gateway lists its tools."""

_ANY = re.compile(r"\$\{caller\.([^{}]*)\}")
_ALONE = re.compile(r"(?:--?[\w-]+=)?\$\{caller\.\w+\}")
_INERT = re.compile(r"(?!\.+$)[\w.@:+=|~-]+")
_LEAVES_FOLDER = re.compile(r"^[/~]|(?:^|[/\\])\.\.(?:$|[/\\])")


class Unfit(Exception):
    """A caller's id or email cannot stand where an upstream's options put it."""


def names_caller(data: object) -> bool:
    """Return whether any text in some data has a placeholder. Refuse one that is not known."""
    found = [name for text in _texts(data) for name in _ANY.findall(text)]
    if not {*found} <= {"id", "email"}:
        raise Malformed("the only values of a caller are ${caller.id} and ${caller.email}")
    return bool(found)


def filled(text: str, caller: Caller, *, is_header: bool = False) -> str:
    """Return a header's value, an argument or a variable for this caller, or raise `Unfit`."""

    def value_of(found: re.Match[str]) -> str:
        value = caller.id if found[1] == "id" else caller.email or ""
        if not (_fits_header(value, text) if is_header else _fits_word(value, text, found.start())):
            place = "a header" if is_header else "an argument or a variable"
            fault = "has characters that could break out of it" if value else "is not known"
            raise Unfit(f"it needs the caller's {found[1]} in {place}, and that {fault}")
        return value

    return _ANY.sub(value_of, text)


def _fits_header(value: str, text: str) -> bool:
    if _ALONE.fullmatch(text):
        return value.isprintable() and value == value.strip()
    return _INERT.fullmatch(value) is not None


def _fits_word(value: str, text: str, start: int) -> bool:
    is_option = value.startswith("-") and not text[:start].rpartition(" ")[2]
    # A text with spaces may be a line for a shell.
    is_pipe = "|" in value and any(map(str.isspace, text))
    return _fits_header(value, text) and not (is_option or is_pipe or _LEAVES_FOLDER.search(value))


def _texts(data: object) -> Iterator[str]:
    if isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)
    elif isinstance(data, str):
        yield data
