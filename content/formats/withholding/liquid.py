"""Find the comments and conditions of Liquid and Jinja, as Jekyll, MkDocs and GitBook use them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from ..configs import JEKYLL, MKDOCS, dig, plugin_options, read_config
from ..markdown.front_keys import is_false
from ..markdown.front_matter import fenced_data
from ..reading import Reading
from .expressions import Lookup, evaluate, rule_of
from .parts import Part

_TAG = re.compile(
    r"\{(?<![\\{]\{)(?:%[-+]?\s*+(?P<name>#|/?\w++)"
    r"(?P<test>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
    # Not `{#anchor}`.
    r"|(?P<note>#)(?=[\s-]|[^{}]*+(?<=#)\}))"
)
_RAW_END = re.compile(r"\{%[-+]?\s*+endraw\s*+[-+]?%\}")
_NOTE_END = re.compile(r"#\}")
_BLOCKS = ("if", "unless", "case", "for", "comment")
_BRANCHES = ("else", "elif", "elsif", "elseif", "when")
ASSIGNED = re.compile(r"\{%[-+]?\s*+(?:set|assign|capture|for)\s++(\w+)")
_FOR_SOME_READERS = re.compile(r"\b(?:visitor|book)\.|\b(?:space|page)\.vars\b")
_GITBOOK_TAG = re.compile(r"\{% (?:hint|tabs|content-ref|embed|stepper)\b")
_OPERATOR = re.compile(r""""[^"]*+"|'[^']*+'|&&|\|\||[!=]==?|!""")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "===": "==", "!==": "!="}
_CONTAINS = re.compile(r"""(?<![\w.])([\w.]++) contains ("[^"]*+"|'[^']*+')""")
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("nil", "null", "none", "~"), None),
}
_YAML_TAG = re.compile(r"(?<=: )!\w.*")


class Engine(NamedTuple):
    """The template engine that a generator runs over a page before it reads the Markdown."""

    variables: dict[str, Any]
    runs_in_code: bool


def engine_of(reading: Reading, header: str) -> Engine | None:
    """Return the engine for a page with this front matter, if its generator has one."""
    if reading.generator not in ("jekyll", "mkdocs"):
        return Engine({}, runs_in_code=False) if reading.generator == "gitbook" else None
    page = _variables("page.yml", fenced_data(header))
    if reading.generator == "jekyll":
        site = reading.nearest_config(JEKYLL, _variables)
        variables = {"site": site, "page": page, "jekyll": {"environment": "production"}}
        is_off = is_false(page.get("render_with_liquid"))
        return None if is_off else Engine(variables, runs_in_code=bool(header.strip()))
    config = reading.nearest_config(MKDOCS, read_config)
    options = plugin_options(config, "macros", "markdownextradata")
    if options is None:
        # Settings that are out of sight may turn the plugin on.
        return Engine({}, runs_in_code=False) if not config or dig(config, "INHERIT") else None
    if is_false(page.get("render_macros", options.get("render_by_default"))):
        return None
    settings = reading.nearest_config(MKDOCS, _variables) or {}
    extra = settings["extra"] if isinstance(settings.get("extra"), dict) else {}
    variables = extra | page | {"extra": extra, "config": settings, "page": {"meta": page}}
    # With marks of the author's own choice, the usual ones are what examples show.
    return Engine(variables, runs_in_code=not any(key.startswith("j2_") for key in options))


def template_parts(
    text: str, engine: Engine | None, is_live: Callable[[int], bool], reading: Reading
) -> Iterator[Part]:
    """Yield what the template tags withhold. `is_live` says where a tag is no mere example."""
    lookup = _lookup(engine.variables if engine else {}, set(ASSIGNED.findall(text)))

    is_templated = bool(engine) or _is_gitbook(text, is_live, reading)

    def is_condition(tag: re.Match[str]) -> bool:
        return is_templated or bool(_FOR_SOME_READERS.search(tag["test"]))

    def in_comment() -> bool:
        return bool(blocks) and blocks[-1][0]["name"] == "comment"

    blocks: list[list[re.Match[str]]] = []
    # What looks like code in a comment is none, and must not hide the comment's end.
    for tag, end in _tags(text, lambda offset: in_comment() or is_live(offset)):
        name, inner = tag["name"], blocks[-1][0]["name"] if blocks else ""
        if inner and name in (f"end{inner}", f"/{inner}"):
            tags = blocks.pop()
            if in_comment():
                continue
            if inner == "comment":
                yield Part(tags[0].start(), end)
            elif inner != "for" and is_condition(tags[0]):
                yield from _branches(tags, tag.start(), lookup, reading.drafts)
                yield Part(*tag.span())
        elif inner == "comment" and name != "comment":
            continue
        elif name in (None, "#"):
            yield Part(tag.start(), end)
        elif name in _BLOCKS:
            blocks.append([tag])
        elif name in _BRANCHES and blocks:
            blocks[-1].append(tag)
    for first, *_ in blocks:
        is_kept = first["name"] == "for" or (reading.drafts and first["name"] != "comment")
        if not is_kept and is_condition(first):
            yield Part(first.start(), len(text), rule_of(first[0], None))


def note_parts(text: str, is_live: Callable[[int], bool]) -> Iterator[Part]:
    """Yield only the `{# #}` comments, for a page whose tags have been run already."""
    return (Part(tag.start(), end) for tag, end in _tags(text, is_live) if tag["note"])


def _is_gitbook(text: str, is_live: Callable[[int], bool], reading: Reading) -> bool:
    """Return whether a page with no known generator is GitBook's, which needs no settings file."""
    if reading.generator or "{%" not in text:
        return False
    has_tag = any(is_live(tag.start()) for tag in _GITBOOK_TAG.finditer(text))
    return has_tag or reading.files.load("SUMMARY.md") is not None


def _tags(text: str, is_live: Callable[[int], bool]) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each tag that is outside `raw`, with its end."""
    position, unclosed = 0, set()
    while tag := _TAG.search(text, position):
        position = tag.end()
        closer = _NOTE_END if tag["note"] else _RAW_END if tag["name"] == "raw" else None
        if not is_live(tag.start()) or closer in unclosed:
            continue
        if closer is None:
            yield tag, position
        elif closing := closer.search(text, position):
            position = closing.end()
            if tag["note"]:
                yield tag, position
        else:
            unclosed.add(closer)


def _branches(tags: list[re.Match[str]], end: int, lookup: Lookup, drafts: bool) -> Iterator[Part]:
    """Yield the tags of one condition, and each branch that is not known to be taken."""
    is_open: bool | None = True
    """Whether no earlier branch was taken."""
    for tag, (_, stop) in zip(tags, pairwise([*(t.start() for t in tags), end]), strict=True):
        holds = is_open and _holds(tag, tags[0], lookup)
        if holds or drafts or tag["name"] == "case":
            yield Part(*tag.span())
        else:
            yield Part(tag.start(), stop, rule_of(tag[0], holds))
        is_open = None if holds is None else is_open and not holds


def _holds(tag: re.Match[str], first: re.Match[str], lookup: Lookup) -> bool | None:
    name, test = tag["name"], tag["test"].rstrip("-+")
    if name == "case" or (name == "else" and not test.strip()):
        return name == "else"
    # Liquid groups these from the right, and Jinja by precedence.
    if re.search(r"\band\b", test) and re.search(r"\bor\b", test) and "(" not in test:
        return None
    if name == "when":
        test = f"{first['test'].rstrip('-+')} in [{test.replace(' or ', ',')}]"
    test = _CONTAINS.sub(r"\2 in \1", test)
    test = _OPERATOR.sub(lambda sign: _OPERATORS.get(sign[0], sign[0]), test)
    return evaluate(f"not ({test})" if name == "unless" else test, lookup)


def _lookup(variables: dict[str, Any], assigned: set[str]) -> Lookup:
    def lookup(name: str) -> object:
        if name in ("true", "false", "nil", "null", "none"):
            return _WORDS[name]
        keys = name.split(".")
        value = None if keys[0] in assigned else dig(variables, *keys)
        if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        # The engines disagree on whether "" and 0 are true. A name that is missing here may be
        # given by a plugin, a default or another settings file.
        if not isinstance(value, str) or value in ("", "0"):
            raise LookupError(name)
        return _typed(value)

    return lookup


def _typed(value: str) -> object:
    """Give a value of a settings file, where all are read as strings, the type that YAML would."""
    with suppress(ValueError):
        return float(value)
    return _WORDS.get(value.lower(), value)


def _variables(path: str, text: str) -> dict[str, Any]:
    """Read YAML, in which a value with a tag such as `!ENV` counts as not known."""
    with suppress(ValueError):
        if isinstance(data := read_config(path, _YAML_TAG.sub("", text)), dict):
            return data
    return {}
