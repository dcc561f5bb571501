"""Expand the includes of every dialect, from files that may themselves be served."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from .front_matter import FrontMatter, split_front_matter
from .regions import Regions
from .structure import read_structure
from .syntax import covers, is_markdown, is_mdx

_DIRECTIVE = re.compile(
    r"""^[ \t]*+-+8<-+[ \t]+["'](?P<snippet>[^"'\n]+)["'][ \t]*$"""
    r"|^[ \t]*+-+8<-+[ \t]*\n(?P<snippets>(?:[ \t]*+[^\s-].*\n){1,50})[ \t]*-+8<-+[ \t]*$"
    r"|\{\{#include\s+(?P<book>[^\s{}]+)\s*\}\}"
    r"|<!--\s*+@include:\s*+(?P<comment>[^\n<>]{0,499}?[^\s<>])\s*+-->"
    r"|^[ \t]*+<<<[ \t]+(?P<code>[^\s{\[]+)(?:\{[^}\n]*\})?(?:[ \t]*[\[{].*)?$"
    r"""|\{\{[<%]\s*(?i:include|readfile)\s+(?:\w+=)?"(?P<hugo>[^"\n]+)"[^{}]*\}\}"""
    r"""|\{%-?\s*include(?:-markdown|_relative)?\s+["']?(?P<jinja>[^\s"'{}]++)[^{}]*%\}"""
    r"""|<Snippet\s+file=["'](?P<mintlify>[^"'\n]+)["']\s*/>"""
    r"|<(?P<component>[A-Z]\w*+)(?:\s[^<>]*)?/>",
    re.MULTILINE,
)
_HINTS = ("8<", "include", "<<<", "eadfile", "eadFile", "<Snippet", "import ")
_IMPORT = re.compile(r"""^import\s+(\w+)\s+from\s+["']([^"'\n]+\.mdx?)["'];?[ \t]*$""", re.M)
_SELECTOR = re.compile(
    r"(?P<path>.*?)(?:[#:](?P<region>[^\W\d][\w-]*+))?"
    r"(?:[:{](?P<first>\d++)?(?:[:,](?P<last>\d++)?[\d:,]*+)?\}?)?"
)
_PAD = re.compile(r"[ \t>]*")
_SECTION_MARK = re.compile(r"^.*-8<-+ \[(?:start|end):[\w-]+\].*\n?", re.MULTILINE)
_WORK_IN_CODE = ("snippet", "snippets", "book")
_SHARED_FOLDERS = ("snippets", "_includes", "includes")
_MAX_DEPTH, _MAX_INCLUDES, _MAX_TARGET_CHARS = 8, 1000, 500


@dataclass(frozen=True, slots=True)
class Origin:
    """From this offset on, the expanded text comes from this line of this file."""

    offset: int
    file: str
    line: int


@dataclass(slots=True)
class Expansion:
    """A page's text with its includes filled in."""

    text: str = ""
    origins: list[Origin] = field(default_factory=list)
    failed: list[tuple[str, int, str]] = field(default_factory=list)
    """The file, line and target of each include that was left as written."""


def expand_includes(
    path: str, body: str, first_line: int, load: Callable[[str], str | None], limit: int
) -> Expansion:
    """`load` gives a file's text, or None if it may not be served. `limit` bounds the result."""
    expander = _Expander(load, limit - len(body))
    expander.expand(body, (path,), first_line, "")
    expander.result.text = "".join(expander.parts)
    return expander.result


class _Expander:
    def __init__(self, load: Callable[[str], str | None], room: int) -> None:
        self.result = Expansion()
        self.parts: list[str] = []
        self._open, self._room = cache(partial(_open, load)), room
        self._length = self._count = self._refusals = 0

    def expand(self, text: str, chain: tuple[str, ...], line: int, indent: str) -> None:
        file, position = chain[-1], 0
        searched, pad = 0, _pad(text, 0)
        for match, targets, in_code in _directives(text, file):
            before = text[position : match.start()]
            self._emit(before, file, line, indent)
            line += before.count("\n")
            if line_start := text.rfind("\n", searched, match.start()) + 1:
                pad = _pad(text, line_start)
            searched, form, margin = match.start(), str(match.lastgroup), len(indent) + len(pad)
            refusals = self._refusals
            found = [self._fetch(target, chain, form, margin) for target in targets]
            if None in found:
                self._emit(match[0], file, line, indent)
                # In code, one that names no file is an example. One that is too large is not.
                if not in_code or self._refusals > refusals:
                    self.result.failed.append((file, line, targets[found.index(None)]))
            else:
                self._emit(match[0][: -len(match[0].lstrip())], file, line, indent)
                for n, (source, content, start) in enumerate(filter(None, found)):
                    self._emit("\n" + pad if n else "", file, line, indent)
                    if is_markdown(source) and not in_code and form != "code":
                        self.expand(content, (*chain, source), start, indent + pad)
                    else:
                        self._emit(content, source, start, indent + pad)
            line += match[0].count("\n")
            position = match.end()
        self._emit(text[position:], file, line, indent)

    def _emit(self, text: str, file: str, line: int, indent: str) -> None:
        if text:
            self.result.origins.append(Origin(self._length, file, line))
            self.parts.append(text.replace("\n", "\n" + indent) if indent else text)
            self._length += len(self.parts[-1])

    def _fetch(
        self, target: str, chain: tuple[str, ...], form: str, margin: int
    ) -> tuple[str, str, int] | None:
        """The file, its selected text and that text's first line, if there is room for them."""
        self._count += 1
        allowed = len(chain) <= _MAX_DEPTH and self._count <= _MAX_INCLUDES
        selector = allowed and len(target) <= _MAX_TARGET_CHARS and _SELECTOR.fullmatch(target)
        if not selector:
            return None
        first, last = (int(n) if n else None for n in selector.group("first", "last"))
        for path in _candidates(selector["path"], chain[-1]):
            if path in chain or not (opened := self._open(path)):
                continue
            file, is_draft = opened
            span = None if is_draft else file.select(selector["region"], first, last)
            if span is None or not self._reserve(span[1] - span[0]):
                return None
            padded = _SECTION_MARK.sub("", file.text[span[0] : span[1]]).rstrip("\n")
            bare = padded.lstrip("\n")
            content = _fenced(bare, path) if form == "code" else bare
            # Each line is indented, and in a list of snippets a line break precedes the first.
            breaks = content.count("\n") + (form == "snippets")
            if not self._reserve(len(content) - len(bare) + breaks * margin):
                return None
            return path, content, file.line_at(span[0]) + len(padded) - len(bare)
        return None

    def _reserve(self, size: int) -> bool:
        if size > self._room:
            self._refusals += 1
            return False
        self._room -= size
        return True


def _open(load: Callable[[str], str | None], path: str) -> tuple[Regions, bool] | None:
    """A file to take excerpts from, and whether it is a draft."""
    if (source := load(path)) is None:
        return None
    front, start = split_front_matter(source) if is_markdown(path) else (FrontMatter(), 0)
    return Regions(source, start), front.draft


def _pad(text: str, line_start: int) -> str:
    """The indentation and quote marks that open a line."""
    return match[0] if (match := _PAD.match(text, line_start)) else ""


def _fenced(code: str, path: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{posixpath.splitext(path)[1][1:]}\n{code}\n{fence}"


def _directives(text: str, file: str) -> Iterator[tuple[re.Match[str], list[str], bool]]:
    if not any(hint in text for hint in _HINTS):
        return
    imported = dict(_IMPORT.findall(text))
    code: tuple[int, ...] | None = None
    for match in _DIRECTIVE.finditer(text):
        form = str(match.lastgroup)
        if form == "component" and match[form] not in imported:
            continue
        if code is None:
            # Some includes are written as comments, and must still be expanded.
            unmasked = re.sub(r"<!--(?=\s*@include:)", "xxxx", text)
            code = read_structure(unmasked, mdx=is_mdx(file)).code
        in_code = covers(code, match.end() - 1)
        if form in _WORK_IN_CODE or not in_code:
            target = imported[match[form]] if form == "component" else match[form]
            yield match, target.split() if form == "snippets" else [target], in_code


def _candidates(target: str, file: str) -> Iterator[str]:
    """Generators resolve from the file, from the docs folder or from the project above it."""
    here = posixpath.dirname(file)
    rooted = re.sub(r"^(?:@site|@)?/", "", target)
    paths = [posixpath.join(here, target)] if rooted == target else []
    if not target.startswith("."):
        paths += [rooted, *(f"{shared}/{rooted}" for shared in _SHARED_FOLDERS)]
        paths += [rooted.removeprefix(project) for project in ("docs/", "content/")]
    for path in dict.fromkeys(map(posixpath.normpath, paths)):
        yield path if posixpath.splitext(path)[1] else f"{path}.md"
