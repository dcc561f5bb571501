"""A table of contents as a list of references to pages."""

import re

from ..markdown.writing import blocks, bullets, escape, link
from ..marks import Reference
from .context import Directive
from .roles import GENERATED_PAGE, split_title

_COMMENTED_OUT = re.compile(r"\s*(?:\.\.(?!/)|[#%]|<!--)")


def toctree(directive: Directive) -> str:
    context, reading = directive.context, directive.context.reading
    is_reversed = "reversed" in directive.options
    entries: list[str] = []
    earlier: list[str] = []
    for n, line in enumerate(directive.body.split("\n"), directive.body_line):
        title, target = split_title(line.strip())
        if target in ("", "self") or _COMMENTED_OUT.match(line):
            continue
        path, words = context.page.path_of(target), escape(title or target)
        if "://" in target:
            entry = link(words, target)
        elif "glob" in directive.options and re.search(r"[*?\[]", target):
            names = (path, *earlier) if reading.reserve(100 * len(earlier)) else (path,)
            glob = Reference("children", names, is_reversed=is_reversed)
            entry = reading.marks.refer(glob, escape(target))
        else:
            # Sphinx makes an index, unless the author has a page of the same name.
            is_generated = GENERATED_PAGE.fullmatch(target.rpartition("/")[2])
            page = Reference("child", (path,), escape(title))
            entry = reading.marks.refer(page, words if is_generated else link(words, target))
        earlier.append(path)
        entries.append(reading.at(context.place.down(n)) + entry)
    caption = escape(directive.options.get("caption", ""))
    listed = bullets(entries[::-1] if is_reversed else entries)
    return blocks([f"**{caption}**" if caption and entries else "", listed])
