"""Template tags and components: those of GitBook and Markdoc, and those that cannot be shown."""

import re
from collections.abc import Iterator
from functools import cache

from .markdown.blocks import CODE_SHORTCODES
from .markdown.containers import named
from .markdown.inline import KNOWN_SHORTCODES
from .markdown.structure import read_structure
from .markdown.syntax import SHORTCODE, TAG_BODY, Edit, attributes, boundaries, covers, first_of
from .markdown.writing import escape, fenced, indented, link
from .marks import Locate
from .reading import Reading

HINTS = ("{{", "{%", "/>")
_TAG = re.compile(r"\{%-? *(?P<closes>end|/)?(?P<name>[a-z][\w-]*+)(?P<body>[^{}\n]*?)/?-?%\}")
_GENERATED = re.compile(
    rf"\n[ \t]*+(?:<(?P<component>[A-Z][a-z][\w.]*+)(?P<body>(?:\s{TAG_BODY})?)/>"
    r"|\{\{ *(?P<variable>[#\w][\w.]*+)[^{}\n]*+\}\})[ \t]*$",
    re.MULTILINE,
)
_LITERAL = r"`(?:[^`\\]|\\.){0,20000}+`"
_CODE = re.compile(
    rf"<Code\s(?P<before>[^<>{{}}]*?)code=\{{(?:(?P<literal>{_LITERAL})|(?P<name>\w++))\}}"
    rf"(?P<after>{TAG_BODY})/>"
)
_EXPORT = re.compile(rf"^export const (\w++) = ({_LITERAL})", re.MULTILINE)
_CONTAINERS = {"stepper": "steps", "expandable": "details"}
_LAYOUT = ("columns", "column", "updates", "content-ref", "raw", "prompt", "filetree")
_HANDLED_ELSEWHERE = ("include", "include-markdown", "include_relative", "link", "post_url")
_DECORATION = ("Badge", "Icon")


def template_edits(text: str, locate: Locate, reading: Reading, *, mdx: bool) -> Iterator[Edit]:
    structure = cache(lambda: read_structure(text, mdx=mdx))

    def is_code(offset: int) -> bool:
        return covers(structure().code, offset)

    for tag in _TAG.finditer(text):
        if tag["name"] in _HANDLED_ELSEWHERE or is_code(tag.start()):
            continue
        is_alone = text[tag.end() : tag.end() + 80].partition("\n")[0].strip() == ""
        if is_alone and (markdown := _markdown(tag)) is not None:
            yield *tag.span(), markdown
        elif not tag["closes"] and text[tag.start() - 1 : tag.start()] != "{":
            reading.omit(locate(tag.start()), f"unknown directive: {{% {tag['name']} %}}")
    shown = [edit for edit in _code_components(text) if not is_code(edit[0])]
    yield from shown
    filled = boundaries(edit[:2] for edit in shown)
    for offset, name in _generated(text):
        is_reported = reading.generator == "jekyll" and name.startswith("{{ ")
        if not (is_code(offset) or covers(filled, offset) or is_reported):
            reading.omit(locate(offset), f"unknown directive: {name}")


def _markdown(tag: re.Match[str]) -> str | None:
    name, values = _CONTAINERS.get(tag["name"], tag["name"]), attributes(tag["body"])
    if name in _LAYOUT:
        return ""
    if name in ("code", "update", "embed", "file"):
        address, caption = first_of(values, "url", "src"), first_of(values, "title", "date")
        if address:
            return (
                link(escape(address.rpartition("/")[2] if name == "file" else address), address)
                + "\n"
            )
        return f"**{escape(caption)}**\n" if caption else ""
    if named(name).role == "plain" or tag["body"].endswith("/"):
        return None
    if tag["closes"]:
        return ":::"
    kind = first_of(values, "style", "type")
    name = kind if named(kind).role == "admonition" else name
    return f":::{name} {first_of(values, 'title', 'label', '1', '0')}".rstrip()


def _code_components(text: str) -> Iterator[Edit]:
    """Yield edits that turn Starlight's `<Code>` into a code block, if its code is in the page."""
    if "<Code" not in text:
        return
    exported = dict(_EXPORT.findall(text))
    for match in _CODE.finditer(text):
        if literal := match["literal"] or exported.get(match["name"]):
            values = attributes(match["before"] + match["after"])
            source = re.sub(r"\\([`$\\])", r"\1", literal[1:-1])
            block = fenced(source, values.get("lang", ""), values.get("title", ""))
            lead = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
            yield (
                *match.span(),
                indented(block, lead) if lead.isspace() or not lead else f"\n{block}\n",
            )


def _generated(text: str) -> Iterator[tuple[int, str]]:
    """Yield the components, variables and shortcodes whose output the page does not hold."""
    for match in _GENERATED.finditer("\n" + text):
        if name := match["variable"]:
            if not name.endswith("include"):
                yield match.end() - 2, f"{{{{ {name} }}}}"
        elif (name := match["component"]) not in _DECORATION and named(name).role == "plain":
            yield match.start("component") - 1, f"<{name} />"
    for match in SHORTCODE.finditer(text):
        name = match["name"]
        is_known = name in KNOWN_SHORTCODES | CODE_SHORTCODES or named(name).role != "plain"
        if not is_known and not match["closing"]:
            yield match.start(), f"{{{{< {name} >}}}}"
