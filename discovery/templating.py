"""The templates in `templates/`: HTML ones escape everything, Markdown ones use filters."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fanlight.content.formats.markdown.plain import counted, one_line, title_text
from fanlight.content.tools import names
from fanlight.content.tree import languages

from . import routes, text
from .view import SiteView

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, view: SiteView, **values: object) -> str:
    return _environment().get_template(template).render(view=view, site=view.identity, **values)


@cache
def _environment() -> "Environment":
    # Imported at the first page, so that it costs a starting gateway nothing.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(routes=routes, names=names, link=text.markdown_link)
    environment.filters.update(
        caption=text.caption,
        md=text.markdown_text,
        prose=text.markdown_prose,
        one_line=one_line,
        words=title_text,
        first_paragraph=text.first_paragraph,
        counted=counted,
        direction=languages.direction,
        split_at_words=text.split_at_words,
    )
    return environment
