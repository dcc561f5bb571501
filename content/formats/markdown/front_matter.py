"""Split off YAML, TOML or JSON front matter."""

import json
import re
import tomllib
from typing import Any

import yaml

from .front_keys import FrontMatter, known_keys

_FENCED = re.compile(
    r"[\s\ufeff]*+(?P<fence>---|\+\+\+)[ \t\xa0]*(?:yaml|toml|json)?\n(?P<data>.*?)"
    r"^[ \t]?(?:(?P=fence)|\.\.\.)[ \t\xa0]*(?:\n|\Z)",
    re.DOTALL | re.MULTILINE,
)
_UNCLOSED = re.compile(
    r"[\s\ufeff]*+(?:---|\+\+\+)[ \t]*\n(?P<data>(?:[a-z][\w-]* ?[:=].*\n(?:[ \t-].*\n)*+)+)"
)
_PROSE = re.compile(r"\n\n(?=[^\s:=\[-][^:=\n]*+\n)")
_JSON = re.compile(
    r'\s*+\{(?:[ \t]*+\n\s*+".*?^\}|[ \t]*+"[^\n]*\}|\s*+".*?(?=\n\n|\Z))[ \t]*(?:\n|\Z)',
    re.DOTALL | re.MULTILINE,
)
_PAIR = re.compile(r"""^[ \t]*["']?([\w-]+)["']?[ \t]*[:=](.*)$""", re.MULTILINE)
_KEY = re.compile(r"""(?:^|[{,\[])[ \t-]*+["']?([\w-]++)["']?[ \t]*+[:=\].]""", re.MULTILINE)
_MOST_MERGED_KEYS = 100_000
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
                keys = dict.fromkeys(_KEY.findall(block["data"]), "")
                return known_keys(keys | saved, fault), (prose or block).end()
        # Prose between two rules is not front matter; nothing of it may be lost.
        return _broken(block["data"], fault), 0
    if block := _UNCLOSED.match(source):
        # It may go on after a comment or a blank line, up to the first heading.
        lines = source[block.start("data") :].partition("\n\n#")[0]
        salvaged = dict.fromkeys(_KEY.findall(lines), "") | _salvage(block["data"])
        return known_keys(salvaged, "it is never closed"), block.end()
    if block := _JSON.match(source):
        try:
            data, end = json.JSONDecoder().raw_decode(source, source.index("{"))
            return known_keys(data, ""), end + source.startswith("\n", end)
        except (ValueError, RecursionError) as error:
            return _broken(block[0], _describe(error)), 0
    return FrontMatter(), 0


def _broken(data: str, fault: str) -> FrontMatter:
    """Return only which keys a block seems to have, since one of them may withhold the page."""
    return known_keys(dict.fromkeys(_KEY.findall(data), ""), fault)


def _parse(data: str, *, toml: bool) -> object:
    if toml:
        # The library's time and memory grow with the square of a dotted key's length.
        if _DEEP_KEY.search(data):
            raise ValueError("a key has more than 50 parts")
        return tomllib.loads(data)
    return load_yaml(data)


def fenced_data(header: str) -> str:
    """Return what lies between the fences of front matter."""
    return block["data"] if (block := _FENCED.match(header)) else ""


def load_yaml(data: str, loader: type[yaml.BaseLoader] = yaml.BaseLoader) -> object:
    """Parse YAML with every value as a string. A tag such as `!!python/name` has no effect."""
    # The base loader keeps `1.10` and `No` as written. The one in C crashes on deep nesting.
    tree = yaml.load(data, loader) or {}
    if "<<" in data:
        _apply_merge_keys(tree)
    return tree


def _apply_merge_keys(tree: object) -> None:
    """Give each table the keys of those that its `<<` names. The base loaders leave that undone."""
    seen: set[int] = set()
    merged = 0

    def visit(node: object) -> None:
        nonlocal merged
        if not isinstance(node, dict | list) or id(node) in seen:
            return
        seen.add(id(node))
        for item in node.values() if isinstance(node, dict) else node:
            visit(item)
        if isinstance(node, dict) and "<<" in node:
            sources = node.pop("<<")
            for source in sources if isinstance(sources, list) else [sources]:
                merged += len(source)
                if not isinstance(source, dict) or merged > _MOST_MERGED_KEYS:
                    raise ValueError("a merge key names no table, or too many keys")
                node.update({key: item for key, item in source.items() if key not in node})

    visit(tree)


def _salvage(data: str) -> dict[str, Any]:
    """Read the `key: value` lines of a broken block one by one."""
    pairs = reversed(_PAIR.findall(data))
    return {key: value.partition(" #")[0].strip().strip("\"'[]") for key, value in pairs}


def _describe(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} on line {error.problem_mark.line + 2}"
    return str(error).partition("\n")[0]
