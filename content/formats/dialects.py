"""Read a Markdown file. It stays as written, but for what its generator fills in or withholds."""

import re
from functools import partial

from . import templates
from .includes.docblocks import docblock_edits
from .includes.expansion import expand_includes
from .includes.params import PARAM, param_edits
from .liquid.rendering import filled
from .markdown.front_keys import kind_of
from .markdown.front_matter import split_front_matter
from .markdown.kramdown import note_edits
from .markdown.links import SPACED_TARGET, space_edits
from .markdown.syntax import is_mdx
from .marks import Place
from .openapi.embedding import with_operation
from .python.mkdocstrings import api_edits
from .reading import Markdown, Reading
from .sphinx import myst
from .sphinx.pages import docstring_reader, open_page
from .variables import substitution_edits, variable_edits
from .withholding.markdown import published, published_text


def read_markdown(source: str, reading: Reading) -> Markdown:
    front, start = split_front_matter(source)
    body = re.sub(r"\A(?:[ \t]*\n)+", "", source[start:])
    header = source[: len(source) - len(body)]
    has_liquid = reading.generator == "jekyll" and ("{%" in body or "{{" in body)
    if has_liquid:
        text = filled(body, header, reading)
    else:
        text = expand_includes(body, Place(reading.path, header.count("\n") + 1), reading)
    rewrite, mdx = reading.marks.rewrite, is_mdx(reading.path)
    if reading.generator in ("hugo", None) and PARAM.search(text):
        text = rewrite(text, partial(param_edits, reading=reading, header=header))
    if "docblock://" in text:
        text = rewrite(text, partial(docblock_edits, reading=reading))
    if ":::" in text and not mdx:
        text = rewrite(text, partial(api_edits, reading=reading, rst=docstring_reader(reading)))
    # In a prompt or a skill, such a name is an argument's.
    has_variables = reading.generator and kind_of(reading.path, front) == "page" and "{{" in text
    if has_variables and reading.generator in ("sphinx", "jupyter-book"):
        text = rewrite(text, partial(substitution_edits, reading=reading, header=header))
    if not mdx and myst.may_be_in(text):
        text = myst.rewrite(text, open_page(reading))
    # Only now is it plain which of a directive's lines are code, and which are prose.
    text = published(text, reading, None if has_liquid else header)
    if has_variables:
        text = rewrite(text, partial(variable_edits, reading=reading, header=header))
    if "{:" in text:
        text = rewrite(text, lambda bare, _: note_edits(bare))
    if any(hint in text for hint in templates.HINTS):
        text = rewrite(text, partial(templates.template_edits, reading=reading, mdx=mdx))
    if SPACED_TARGET.search(text):
        text = rewrite(text, lambda bare, _: space_edits(bare, mdx=mdx))
    return with_operation(Markdown(text, front, header), reading)


def published_markdown(source: str, reading: Reading) -> str:
    header = source[: split_front_matter(source)[1]]
    return header + published_text(source[len(header) :], reading, header)
