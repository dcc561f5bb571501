"""The HTML that a page may hold. Everything else is dropped."""

import re
from functools import cache, partial
from typing import Any

import nh3

from fanlight.content.formats.markdown.fragments import UNSHOWN

from .code.highlighting import CLASSES
from .code.marks import KINDS
from .figures import formulas

_BLOCKS = {"admonition", "note", "tip", "important", "warning", "caution"}
_GROUPS = {"tabs", "tab", "cards", "card", "steps", "step", "files", "folder", "file"}
_TITLED = ("admonition", "tab", "card", "step", "code", "folder", "file")
_MEDIA = {"video", "audio", "source", "picture"}

_cleaner = partial(
    nh3.Cleaner,
    tags=(nh3.ALLOWED_TAGS | _MEDIA | formulas.ELEMENTS | {"section", "tfoot"})
    - {"article", "aside", "header", "footer", "nav", "map", "area"},
    clean_content_tags=UNSHOWN,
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
        "hr": {"width"},
        **dict.fromkeys(formulas.ELEMENTS, formulas.ATTRIBUTES),
    },
    tag_attribute_values={
        "a": {"aria-hidden": {"true"}, "tabindex": {"-1"}},
        "div": {"tabindex": {"0"}},
        "span": {"role": {"img"}, "tabindex": {"0"}},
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
        "code": {"short"},
        "details": _BLOCKS,
        "div": _BLOCKS | _GROUPS | {"code", "table", "footnote-definition"},
        "p": {f"{kind}-title" for kind in _TITLED} | {"caption"},
        "span": {
            "badge",
            "task",
            "done",
            "formula",
            "display",
            "line",
            "annotation",
            *KINDS,
            *CLASSES,
        },
        **{f"h{level}": {"object"} for level in range(2, 7)},
        "figure": {"diagram"},
        "small": {"undrawn"},
        "sup": {"footnote-reference", "footnote-definition-label"},
    },
    link_rel=None,
)


def _only_pictures_as_data(tag: str, attribute: str, value: str) -> str | None:
    if attribute not in ("href", "src", "poster", "cite"):
        return value
    # Browsers skip spaces and control characters in a scheme.
    address = re.sub(r"[\x00-\x20]", "", value).lower()
    allowed = not address.startswith("data:") or (tag == "img" and address[5:11] == "image/")
    return value if allowed else None


@cache
def _cleaner_for(has_ids: bool, has_inline_pictures: bool) -> nh3.Cleaner:
    attributes = _cleaner.keywords["attributes"]
    options: dict[str, Any] = {}
    if not has_ids:
        options["attributes"] = attributes | {"*": attributes["*"] - {"id"}, "a": {"href"}}
    # The filter takes the GIL for every attribute, so it is kept for the pages that need it.
    if has_inline_pictures:
        options["url_schemes"] = nh3.ALLOWED_URL_SCHEMES | {"data"}
        options["attribute_filter"] = _only_pictures_as_data
    return _cleaner(**options)


def sanitise(html: str, *, has_ids: bool = True) -> str:
    return _cleaner_for(has_ids, "data:image/" in html).clean(html)
