"""Find the includes in a page, in every dialect."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..markdown.structure import Structure, read_structure
from ..markdown.syntax import TAG_BODY, attributes, covers, first_of
from . import selectors
from .selectors import Selection

_QUOTED = r""""(?:[^"\\\n]|\\.){0,500}+"|'(?:[^'\\\n]|\\.){0,500}+'"""
_DIRECTIVE = re.compile(
    r"""^[ \t]*+-+8<-+[ \t]+["'](?P<snippet>[^"'\n]+)["'][ \t]*$"""
    r"|^[ \t]*+-+8<-+[ \t]*\n(?P<snippets>(?:[ \t]*+[^\s-].*\n){1,50})[ \t]*-+8<-+[ \t]*$"
    r"|\{(?<!\\\{)\{ ?#include\s+(?P<book>[^\s{}]+)\s*\}\}"
    r"|\{(?<!\\\{)\{ ?#rustdoc_include\s+(?P<rustdoc>[^\s{}]+)\s*\}\}"
    r"|\{(?<!\\\{)\{ ?#playground\s+(?P<playground>[^\s{}]++)[^{}\n]*+\}\}"
    r"|<!--\s*+@include:\s*+(?P<comment>[^\n<>]{0,499}?[^\s<>])\s*+-->"
    r"|^[ \t]*+<<<[ \t]+(?P<code>[^\s{\[]+)(?:\{[^}\n]*\})?(?:[ \t]*[\[{].*)?$"
    r"""|\{\{[<%]\s*(?i:include|readfile)\s+(?:\w+=)?"(?P<hugo>[^"\n]+)"[^{}]*\}\}"""
    r"""|\{%-?\s*include(?:-markdown|_relative)?\s+"""
    r"""(?P<jinja>"[^"{}\n]++"|'[^'{}\n]++'|[^\s"'{}]++)"""
    rf"(?:{_QUOTED}|[^{{}}%]|%(?!\}}))*+%\}}"
    r"|^[ \t]*+\{![>+-]? ?(?P<bang>[^\s{}!\[|]++)[^{}!\n]*+!(?:[\w-]++=[^{}\n]*+)?\}[ \t]*$"
    r"""|<Snippet\s+file=["'](?P<mintlify>[^"'\n]+)["']\s*/>"""
    r"|^[ \t]*+```++(?P<fence>[^`\n]{0,300}? file=[^`\n]++)\n\s*+```++[ \t]*$"
    rf"|<(?P<component>[A-Z]\w*+(?:\s{TAG_BODY})?)(?:/>|>\s*+\{{\w++\}}\s*+</[A-Z]\w*+>)",
    re.MULTILINE,
)
_HINTS = ("8<", "<<<", "<Snippet", " file=", "@include:")
_BRACED_HINT = re.compile(r"\{(?:!|\{ ?#|\{[<%]\s*+(?i:include|readfile)|%-?\s*+include)")
_IMPORT = re.compile(
    r"""import(?<![^\n]import)\s+(\w+)\s+from\s+["']"""
    r"""(?:!!?raw-loader!([^"'\n]+)|([^"'\n?]+)\?raw"""
    r"""|([^"'\n]+\.mdx?))["'];?[ \t]*$""",
    re.MULTILINE,
)
_VARIABLE = re.compile(r"\{(\w+)\}")
_SHOWS_MARKUP = re.compile(r"[ \t>]*[`~]{3,} ?(?:markdown|mdx?|handlebars|hbs|jinja2?|liquid)\b")
_WORK_IN_CODE = ("snippet", "snippets", "book", "rustdoc", "bang")


@dataclass(frozen=True, slots=True)
class Include:
    start: int
    end: int
    form: str
    selections: list[Selection]
    in_code: bool = False
    is_example: bool = False
    """Whether it stands in code that shows how to write Markdown."""
    fence: tuple[str, str] | None = None
    """The language and title of the code block that it makes. No language means the file's own."""


def find_includes(text: str, *, mdx: bool) -> Iterator[Include]:
    has_imports = _IMPORT.search(text) is not None
    if not (has_imports or _BRACED_HINT.search(text) or any(hint in text for hint in _HINTS)):
        return
    structure: Structure | None = None
    imports: dict[str, re.Match[str]] = {}
    for match in _DIRECTIVE.finditer(text):
        if match.lastgroup == "component" and not has_imports:
            continue
        if structure is None:
            # Some includes are written as comments, and must still be expanded.
            structure = read_structure(re.sub(r"<!--(?=\s*@include:)", "xxxx", text), mdx=mdx)
            shown = structure.code_blocks
            imports = {m[1]: m for m in _IMPORT.finditer(text) if not covers(shown, m.start())}
        form, blocks = str(match.lastgroup), structure.code_blocks
        in_code = covers(structure.code, match.end() - 1)
        n = bisect_right(blocks, match.end() - 1)
        block_start = blocks[n - 1] if n % 2 else None
        if form == "fence":
            if block_start is not None and block_start >= match.start():
                yield _file_fence(match)
        elif form in _WORK_IN_CODE or not in_code:
            is_example = in_code and (block_start is None or _SHOWS_MARKUP.match(text, block_start))
            if include := _component(match, imports) if form == "component" else _plain(match):
                yield replace(include, in_code=in_code, is_example=bool(is_example))


def _plain(match: re.Match[str]) -> Include:
    form = str(match.lastgroup)
    target, rest = match[form], match.string[match.end(form) : match.end()]
    if form == "snippets":
        lines = (line.strip() for line in target.splitlines())
        selections = [selectors.in_path(line, form) for line in lines if not line.startswith(";")]
    elif form == "jinja":
        selections = [selectors.in_jinja_tag(target, rest)]
    elif form == "bang":
        selections = [selectors.in_bangs(target, rest)]
    elif form == "hugo":
        selections = [selectors.in_shortcode(target, rest[1:-3])]
    else:
        selections = [selectors.in_path(target, form)]
    fence = ("", "") if form in ("code", "playground") else None
    return Include(*match.span(), form, selections, fence=fence)


def _file_fence(match: re.Match[str]) -> Include:
    """Read an empty code block that names a file, as in `js file=./a.js#L3-L6`, as an include."""
    values = attributes(match["fence"])
    fence = values.get("0", ""), values.get("title", "")
    return Include(*match.span(), "fence", [selectors.in_fence(values)], fence=fence)


def _component(match: re.Match[str], imports: dict[str, re.Match[str]]) -> Include | None:
    """Read an imported page (`<Part />`) or code (`<Code code={source} />`) as an include."""
    name, *body = match["component"].split(None, 1)
    if (imported := imports.get(name)) and (page := imported[4]):
        return Include(*match.span(), "component", [Selection(page, page)])
    for variable in _VARIABLE.findall(match[0]):
        if (imported := imports.get(variable)) and (path := imported[2] or imported[3]):
            values = attributes("".join(body))
            fence = first_of(values, "language", "lang"), values.get("title", "")
            return Include(*match.span(), "component", [selectors.whole(path, values)], fence=fence)
    return None
