"""Portable Markdown as safe HTML. Sanitising is the last step, so no other step can undo it."""

import re
from itertools import accumulate

import pyromark

from fanlight.content.formats.markdown.inline import NOWHERE
from fanlight.content.formats.markdown.portable import PORTABLE_OPTIONS
from fanlight.content.problems import Attempt

from .code.blocks import code_block
from .figures.placing import placeholder, with_figures
from .sanitising import sanitise

# The characters of code that one page may have coloured.
_HIGHLIGHT_BUDGET = 400_000

# The sanitiser's time grows with the square of the depth.
_DEEPEST = 2000
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|li|mspace|mprescripts|d[dt]|t[dhr]|[bh]r|img|input|source)\b)[A-Za-z]"
)

_TOUCHES = [
    (
        r'<(h[2-6]) id="([^"<>]*)">(.{0,2000}?)</\1>',
        r'<\1 id="\2">\3<a class="anchor" href="#\2" aria-hidden="true" tabindex="-1"></a></\1>',
    ),
    # A heading that is only a name in code opens that object's reference.
    (r'<(h[2-6])(?= id="[^"<>]*"><code>[^<]*</code><a class="anchor")', r'<\1 class="object"'),
    # A flag such as `--locked` must not break after its dashes.
    (r"<code>(?=[^<\n]{1,28}</code>)", '<code class="short">'),
    (r"<table(?=[ >])", '<div class="table" tabindex="0"><table'),
    ("</table>", "</table></div>"),
    # The Content-Security-Policy allows no style attribute.
    (r'<(t[hd]) style="text-align: (\w+)">', r'<\1 align="\2">'),
    (
        '<input disabled="" type="checkbox" checked=""/>',
        '<span class="task done" role="img" aria-label="Done"></span>',
    ),
    (
        '<input disabled="" type="checkbox"/>',
        '<span class="task" role="img" aria-label="Not done"></span>',
    ),
    (rf'<a href="{NOWHERE}"[^<>]*>(.{{0,2000}}?)</a>', r"\1"),
    (r'(<img\s[^<>]*?)style="(?:[^"<>]*[ ;])?width: ?(\d+%?)[^"<>]*"', r'\1width="\2"'),
    # MkDocs' `[](){#name}` is only a place to link to.
    ('<a href=""></a>', ""),
    (r"<img(?![^<>]*\salt=)(?=\s)", '<img alt=""'),
]


def to_html(markdown: str, *, has_ids: bool = True) -> str:
    """Render Markdown as sanitised HTML. It blocks while formulas and diagrams are drawn."""
    budget = _HIGHLIGHT_BUDGET

    def block(info: str | None, code: str) -> str:
        nonlocal budget
        if figure := placeholder(info or "", code):
            return figure
        budget -= len(code)
        return code_block(code, info, coloured=budget > 0)

    with Attempt() as parsing:
        html = pyromark.html(markdown, options=PORTABLE_OPTIONS, highlight=block)
    if parsing.error:
        return code_block(markdown, None)
    html = with_figures(html)
    steps = (-1 if closing else 1 for closing in _NESTING_TAG.findall(html))
    if max(accumulate(steps, lambda depth, step: max(depth + step, 0)), default=0) > _DEEPEST:
        html = code_block(markdown, None)
    for pattern, replacement in _TOUCHES:
        html = re.sub(pattern, replacement, html)
    return sanitise(html, has_ids=has_ids)
