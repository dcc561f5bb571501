"""Split off YAML, TOML or JSON front matter."""

import json
import re
import tomllib
from typing import Any

import yaml

from .front_keys import FrontMatter, known_keys

_FENCED = re.compile(
    r"\s*+(?P<fence>---|\+\+\+)[ \t\xa0]*(?:yaml|toml)?\n(?P<data>.*?)"
    r"^[ \t]?(?:(?P=fence)|\.\.\.)[ \t\xa0]*(?:\n|\Z)",
    re.DOTALL | re.MULTILINE,
)
_UNCLOSED = re.compile(
    r"\s*+(?:---|\+\+\+)[ \t]*\n(?P<data>(?:[a-z][\w-]* ?[:=].*\n(?:[ \t-].*\n)*+)+)"
)
_PROSE = re.compile(r"\n\n(?=[^\s:=\[-][^:=\n]*+\n)")
_JSON = re.compile(r'\{[ \t]*+\n\s*+".*?^\}[ \t]*(?:\n|\Z)', re.DOTALL | re.MULTILINE)
_PAIR = re.compile(r"^[ \t]*([\w-]+)[ \t]*[:=](.*)$", re.MULTILINE)
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def split_front_matter(source: str) -> tuple[FrontMatter, int]:
    """Give the front matter and the offset at which the body starts."""
    if block := _FENCED.match(source):
        try:
            data = _parse(block["data"], toml=block["fence"] == "+++")
            if isinstance(data, dict):
                return known_keys(data, ""), block.end()
            fault = "it is not a set of keys and values"
        except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
            fault = _describe(error)
            if saved := _salvage(block["data"]):
                # If it was never closed, what seems to close it is a rule further down the page.
                prose = _PROSE.search(source, *block.span("data"))
                return known_keys(saved, fault), (prose or block).end()
        # Prose between two rules is not front matter; nothing of it may be lost.
        return FrontMatter(fault=fault), 0
    if block := _UNCLOSED.match(source):
        return known_keys(_salvage(block["data"]), "it is never closed"), block.end()
    if block := _JSON.match(source):
        try:
            return known_keys(json.loads(block[0]), ""), block.end()
        except (ValueError, RecursionError) as error:
            return FrontMatter(fault=_describe(error)), 0
    return FrontMatter(), 0


def _parse(data: str, *, toml: bool) -> object:
    if toml:
        # The library's time and memory grow with the square of a dotted key's length.
        if _DEEP_KEY.search(data):
            raise ValueError("a key has more than 50 parts")
        return tomllib.loads(data)
    return load_yaml(data)


def load_yaml(data: str) -> object:
    """Every value is a string, and a tag such as `!!python/name` has no effect."""
    # The base loaders keep `1.10` and `No` as written. The fast one recurses in C, where deep
    # nesting would end the process.
    shallow = sum(map(data.count, "[{-?:")) < 1000
    loader = yaml.CBaseLoader if shallow and yaml.__with_libyaml__ else yaml.BaseLoader
    return yaml.load(data, loader) or {}


def _salvage(data: str) -> dict[str, Any]:
    """Read `key: value` lines one by one, so that a broken draft still stays private."""
    pairs = reversed(_PAIR.findall(data))
    return {key: value.partition(" #")[0].strip().strip("\"'[]") for key, value in pairs}


def _describe(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} on line {error.problem_mark.line + 2}"
    return str(error).partition("\n")[0]
