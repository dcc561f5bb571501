"""Turn a command's words into its capability's input."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import Schema, types_of
from fanlight.content.text.decoding import Unreadable, decode

from ..arguments import from_text, from_texts
from ..codemode.names import EXECUTE
from .targets import Command

# A parameter with one of these names is set by position or through --input.
_TAKEN = {"--help", "--json", "--yes", "--docs", "--app", "--upstreams", "--semantic"}
_BOOLEANS = {"true", "false", "yes", "no", "on", "off"}
_PROGRAM_FILE = re.compile(r"[^\s;(){}]+\.(m?js|m?ts|py)")


@dataclass(frozen=True, slots=True)
class Invocation:
    arguments: dict[str, Any]
    as_json: bool
    confirmed: bool


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput.of([("", f"{message}; see `{self.prog} --help`")])


def parse(
    name: str, command: Command, words: Sequence[str], preset: Mapping[str, Any]
) -> Invocation:
    """Parse a capability's command line. Required parameters may be given by position."""
    properties = {
        key: schema if isinstance(schema, dict) else {}
        for key, schema in command.input.get("properties", {}).items()
    }
    required = [key for key in properties if key in command.input.get("required", ())]
    parser = _parser(name, command.description, properties, required)
    # Before Python 3.12, argparse can lose a `--` and read what follows it as flags.
    end = words.index("--") if "--" in words else len(words)
    given = vars(parser.parse_intermixed_args(_with_values(words[:end], properties)))

    arguments = from_text(given.get("input") or "{}", {})
    if not isinstance(arguments, dict):
        parser.error("--input takes a JSON object")
    arguments |= preset
    for key, schema in properties.items():
        if texts := given.get(f"parameter {key}"):
            arguments[key] = from_texts(texts, schema)

    values = [*given["values"], *words[end + 1 :]]
    open_keys = [key for key in required if key not in arguments]
    if len(values) > len(open_keys):
        parser.error(f"unexpected {values[len(open_keys)]!r}; quote a value that holds spaces")
    for key, text in zip(open_keys, values, strict=False):
        arguments[key] = from_texts([text], properties[key])
    if name == EXECUTE and "code" in properties:
        _read_program(arguments, given.get("file"))
    return Invocation(arguments, given["json"], given["yes"])


def _parser(
    name: str, description: str, properties: dict[str, Schema], required: list[str]
) -> _Parser:
    parser = _Parser(
        prog=f"fanlight {name}",
        description=description.replace("%(", "%%("),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        conflict_handler="resolve",
    )
    positions = ", ".join(required) or "none"
    parser.add_argument("values", nargs="*", metavar="VALUE", help=f"in order: {positions}")
    parser.add_argument("--json", action="store_true", help="print the output as JSON")
    parser.add_argument("--yes", action="store_true", help="confirm an approval without asking")
    parser.add_argument("--input", metavar="JSON", help="the whole input, as a JSON object")
    if name == EXECUTE:
        parser.add_argument("--file", help="read the program from a file, or - for standard input")
    for key, schema in properties.items():
        if flags := _flags(key):
            types = types_of(schema) - {"null"}
            parser.add_argument(
                *flags,
                dest=f"parameter {key}",
                action="append",
                metavar="|".join(sorted(types)).upper() or "JSON",
                help=str(schema.get("description", "")).replace("%", "%%"),
            )
    return parser


def _flags(key: str) -> list[str]:
    dashed = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", key).lower()
    return [flag for flag in dict.fromkeys((f"--{dashed}", f"--{key}")) if flag not in _TAKEN]


def _with_values(words: Sequence[str], properties: dict[str, Schema]) -> list[str]:
    """Give each bare boolean flag the value true, unless the next word is a boolean."""
    booleans = (key for key in properties if types_of(properties[key]) - {"null"} == {"boolean"})
    switches = {flag for key in booleans for flag in _flags(key)}
    return [
        f"{word}=true" if word in switches and after.lower() not in _BOOLEANS else word
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]


def _read_program(arguments: dict[str, Any], file: str | None) -> None:
    """Take `execute`'s program from its argument, a file or standard input."""
    code = arguments.get("code")
    if file and code is not None:
        raise InvalidInput.of([("code", "Give a program or --file, not both")])
    if isinstance(code, str) and (code == "-" or _PROGRAM_FILE.fullmatch(code)):
        file = code
    elif file is None and code is None and not sys.stdin.isatty():
        file = "-"
    if file is None:
        return
    try:
        arguments["code"] = decode(
            sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        )
    except (OSError, Unreadable) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InvalidInput.of([("code", f"Cannot read {file}: {cause}")]) from None
    if file.endswith(".py"):
        arguments.setdefault("language", "python")
