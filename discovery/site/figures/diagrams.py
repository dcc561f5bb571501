"""Mermaid as a picture. As an image, its SVG can run nothing and restyle nothing."""

import json
import re
from base64 import b64encode
from html import escape, unescape
from importlib.util import find_spec

from fanlight.content.formats.markdown.plain import one_line

from ..code.blocks import code_block
from .drawing import Job, Outcome
from .labels import undrawn

LONGEST = 50_000

_DEFAULTS = {
    # The dark theme inverts the picture, which keeps the author's own fills readable too.
    "theme": "default",
    "fontFamily": "arial, helvetica, sans-serif",
    "themeCSS": ".labelBkg, .edgeLabel p { background: #eee !important }",
}
# Wrapped, a sequence diagram fits the column. But a long name would be cut with a hyphen.
_WRAPPED = {"sequence": {"wrap": True, "width": 190, "actorMargin": 40, "diagramMarginX": 10}}
_LONG_WORD = re.compile(r"[\w/.=&?]{25}")
_DARK_THEME = re.compile(r"""(theme["']?: *["']?)[\w-]*dark[\w-]*""")
_FRONT_MATTER = re.compile(r"\A\s*+---\n.*?\n---\n|\A", re.DOTALL)
_ROOT = re.compile(r"<svg\b[^>]*>")
_VIEW_BOX = re.compile(r'viewBox="\S+ \S+ ([\d.]+) ([\d.]+)"')
_SIZE = re.compile(r' (?:width|height|style)="[^"]*"')
_DESCRIPTION = re.compile(r"<(?:title|desc)\b[^>]*>([^<]+)")
_KIND = re.compile(r'aria-roledescription="([a-z]+)')
# Below this scale its words are too small to read, so it scrolls instead.
_LEAST_SCALE = 0.62


def diagram_job(source: str) -> Job | Outcome:
    """Return the job that draws a diagram, or the outcome of one that cannot be tried."""
    if find_spec("mmdr") is None:
        return Outcome(error="the server lacks the `diagrams` extra")
    if len(source) > LONGEST:
        return Outcome(error=f"it has over {LONGEST:,} characters")
    source = _DARK_THEME.sub(r"\1default", source)
    settings = json.dumps(_DEFAULTS | ({} if _LONG_WORD.search(source) else _WRAPPED))
    directive = f"%%{{init: {settings}}}%%\n"
    return Job("diagram", _FRONT_MATTER.sub(lambda front: front[0] + directive, source, count=1))


def diagram_html(source: str, outcome: Outcome) -> str:
    block = code_block(source, "mermaid", coloured=False)
    root = _ROOT.search(outcome.drawn or "")
    if not root or not (box := _VIEW_BOX.search(root[0])):
        return f"<figure>{block}{undrawn('Diagram', outcome.error or 'it is empty')}</figure>\n"
    width, height = (round(float(side)) for side in box.groups())
    size = f'width="{width}" height="{height}"'
    svg = outcome.drawn.replace(root[0], f"{_SIZE.sub('', root[0])[:-1]} {size}>", 1)
    address = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return (
        '<figure class="diagram"><div tabindex="0"><div>'
        f'<img src="{address}" {size} alt="{escape(_description(svg, root[0]))}">'
        # The rule is never seen: it keeps the picture from shrinking further.
        f'<hr width="{round(width * _LEAST_SCALE)}"></div></div>'
        f"<details><summary>Source</summary>{block}</details></figure>\n"
    )


def _description(svg: str, root: str) -> str:
    if "aria-labelledby" in root or "aria-describedby" in root:
        return one_line(unescape(". ".join(_DESCRIPTION.findall(svg)[:2])), 500)
    kind = found[1] if (found := _KIND.search(root)) else "a"
    return f"{kind.capitalize()} diagram. Its source follows."
