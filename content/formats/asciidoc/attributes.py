"""A document's attributes, and the lists of attributes that blocks and macros have."""

import re
from collections.abc import Callable, Mapping

from ..reading import Malformed, Reading

ENTRY = re.compile(r":(?P<name>!?\w[\w-]*+!?):(?:[ \t]++(?P<value>.*))?")
CHARACTERS = {
    "blank": "",
    "empty": "",
    "sp": " ",
    "nbsp": "\xa0",
    "zwsp": "\u200b",
    "wj": "\u2060",
    "apos": "'",
    "quot": '"',
    "lsquo": "‘",
    "rsquo": "’",
    "ldquo": "“",
    "rdquo": "”",
    "deg": "°",
    "plus": "+",
    "brvbar": "¦",
    "vbar": "|",
    "amp": "&",
    "lt": "<",
    "gt": ">",
    "startsb": "[",
    "endsb": "]",
    "caret": "^",
    "asterisk": "*",
    "tilde": "~",
    "backslash": "\\",
    "backtick": "`",
    "two-colons": "::",
    "two-semicolons": ";;",
    "cpp": "C++",
    "cxx": "C++",
    "pp": "++",
}
_OF_HTML = {
    **dict.fromkeys(("asciidoctor", "backend-html5", "basebackend-html", "filetype-html"), ""),
    "backend": "html5",
    "basebackend": "html",
    "outfilesuffix": ".html",
    "doctype": "article",
}
_REFERENCE = re.compile(r"(\\?)\{(?:(counter2?):)?(\w[\w-]*+)(?::(\d{1,9}))?(\\?)\}")
_OFFSET = re.compile(r"[+-]?[0-9]{1,2}")
_PASS = re.compile(r"pass:[a-z,]*+\[(.*)\]")
_ITEM = re.compile(
    r"""\s*+(?:(?P<name>\w[\w-]*+)\s*+=\s*+)?"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.)*+)"\s*+|'(?P<single>[^']*+)'\s*+|(?P<bare>[^,]*+))(?:,|\Z)""",
    re.DOTALL,
)


class Attributes:
    """The attributes that are set at one point of a document."""

    def __init__(self, given: Mapping[str, str | None], reading: Reading) -> None:
        """Start with the site's. Unless its value ends in `@`, a document cannot change one."""
        self.values, self._reading = dict(_OF_HTML), reading
        self.missing: set[str] = set()
        """The names that were used while they were not set."""
        self._locked: set[str] = set()
        for name, value in given.items():
            if value is not None:
                self.values[name] = self.fill(value.removesuffix("@"))
            if not (value or "").endswith("@"):
                self._locked.add(name)

    @property
    def level_offset(self) -> int:
        offset = self.values.get("leveloffset", "")
        return int(offset) if _OFFSET.fullmatch(offset) else 0

    def enter(self, entry: re.Match[str]) -> None:
        """Apply a line such as `:name: value` or `:!name:`."""
        name, value = entry["name"].strip("!").lower(), entry["value"] or ""
        if name in self._locked:
            return
        if "!" in entry["name"]:
            self.values.pop(name, None)
        elif name == "leveloffset" and _OFFSET.fullmatch(value):
            self.values[name] = str(int(value) + (self.level_offset if value[0] in "+-" else 0))
        else:
            self.values[name] = self.fill(raw[1] if (raw := _PASS.fullmatch(value)) else value)

    def fill(self, text: str, literal: Callable[[str], str] = str) -> str:
        """Replace each `{name}` that is set. `literal` keeps a character from being markup."""

        def value_of(found: re.Match[str]) -> str:
            before, counter, name, first, after = found.groups()
            if before or after:
                return literal(found[0].replace("\\", ""))
            if counter:
                last = self.values.get(name, "")
                is_counting = last.isdecimal() and len(last) < 10
                self.values[name] = str(int(last) + 1) if is_counting else first or "1"
                return self.values[name] if counter == "counter" else ""
            if (name := name.lower()) not in self.values:
                if name in CHARACTERS:
                    return literal(CHARACTERS[name])
                self.missing.update([name] * name[0].isalpha())  # `{2}` is a pattern's count.
                return found[0]
            if not self._reading.reserve(len(self.values[name])):
                raise Malformed("its attributes expand to more than `max_file_bytes`")
            return self.values[name]

        return _REFERENCE.sub(value_of, text) if "{" in text else text


def attribute_list(text: str) -> dict[str, str]:
    """Read `source,ruby,title="A, b"`. An item with no name goes by its position, from "1"."""
    found = {}
    for position, item in enumerate(_ITEM.finditer(text), 1):
        value = item["double"] or item["single"] or (item["bare"] or "").strip()
        if value or item["name"]:
            found[item["name"] or str(position)] = value.replace('\\"', '"')
    return found


def block_attributes(text: str) -> dict[str, str]:
    """Read a block's list, whose first item may be `style#id.role%option`."""
    found = attribute_list(text)
    style, *shorthands = re.split(r"(?=[#.%])", found.pop("1", ""))
    options = f"{found.get('options', '')},{found.get('opts', '')}".split(",")
    options += (part[1:] for part in shorthands if part[0] == "%")
    found |= {f"%{option.strip()}": "" for option in options if option}
    if ids := [part[1:] for part in shorthands if part[0] == "#"]:
        found["id"] = ids[0]
    return found | ({"style": style} if style else {})
