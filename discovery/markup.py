"""Portable Markdown as safe HTML. Sanitising is the last step, so no other step can undo it."""

import re
from html import escape

import nh3
import pyromark

from fanlight.content.rendering import PORTABLE_OPTIONS

from .highlighting import CLASSES, highlight

# The characters of code that one page may have coloured.
_HIGHLIGHT_BUDGET = 400_000

_BLOCKS = {"admonition", "note", "tip", "important", "warning", "caution"}
_GROUPS = {"tabs", "tab", "cards", "card", "steps", "step"}
_TOUCHES = [
    (
        r'<(h[2-6]) id="([^"<>]*)">(.{0,2000}?)</\1>',
        r'<\1 id="\2">\3<a class="anchor" href="#\2" aria-hidden="true" tabindex="-1"></a></\1>',
    ),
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
    (r"<img(?![^<>]*\salt=)(?=\s)", '<img alt=""'),
]


def _only_pictures_as_data(tag: str, attribute: str, value: str) -> str | None:
    if attribute not in ("href", "src", "poster", "cite"):
        return value
    # Browsers skip spaces and control characters in a scheme.
    address = re.sub(r"[\x00-\x20]", "", value).lower()
    allowed = not address.startswith("data:") or (tag == "img" and address[5:11] == "image/")
    return value if allowed else None


_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"video", "audio", "source", "picture", "tfoot"})
    - {"article", "aside", "header", "footer", "nav", "map", "area"},
    clean_content_tags={"script", "style", "svg", "iframe", "template", "textarea"},
    attributes={
        "*": {"id", "title", "lang", "dir", "align"},
        "a": {"href", "name"},
        "img": {"src", "alt", "width", "height"},
        "video": {"src", "poster", "width", "height", "loop", "muted"},
        "audio": {"src"},
        "source": {"src", "type"},
        "details": {"open"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan", "scope"},
        "div": {"data-language"},
        "span": {"aria-label"},
    },
    tag_attribute_values={
        "a": {"aria-hidden": {"true"}, "tabindex": {"-1"}},
        "div": {"tabindex": {"0"}},
        "span": {"role": {"img"}},
    },
    set_tag_attribute_values={
        "pre": {"tabindex": "0"},
        "img": {"loading": "lazy"},
        "video": {"controls": "", "preload": "none"},
        "audio": {"controls": "", "preload": "none"},
    },
    # With no other class, a page cannot dress itself up as the site's own controls.
    allowed_classes={
        "a": {"anchor"},
        "details": _BLOCKS,
        "div": _BLOCKS | _GROUPS | {"code", "table", "footnote-definition"},
        "p": {f"{kind}-title" for kind in ("admonition", "tab", "card", "step", "code")},
        "span": {"badge", "task", "done", *CLASSES},
        "sup": {"footnote-reference", "footnote-definition-label"},
    },
    url_schemes=nh3.ALLOWED_URL_SCHEMES | {"data"},
    attribute_filter=_only_pictures_as_data,
    link_rel=None,
)


def to_html(markdown: str) -> str:
    budget = _HIGHLIGHT_BUDGET

    def block(language: str | None, code: str) -> str:
        nonlocal budget
        budget -= len(code)
        return code_block(code, language if budget > 0 else None)

    html = pyromark.html(markdown, options=PORTABLE_OPTIONS, highlight=block)
    for pattern, replacement in _TOUCHES:
        html = re.sub(pattern, replacement, html)
    return _CLEANER.clean(html)


def code_block(code: str, language: str | None) -> str:
    label = f' data-language="{escape(language[:24])}"' if language else ""
    coloured = highlight(code, language)
    return f'<div class="code"{label}><pre tabindex="0"><code>{coloured}</code></pre></div>\n'
