"""The templates in `templates/`: HTML ones escape everything, Markdown ones use filters."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fanlight.content.markdown.plain import counted

from . import routes, text
from .view import View

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, view: View, **values: object) -> str:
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
    environment.globals.update(routes=routes, link=text.markdown_link)
    environment.filters.update(
        caption=text.caption,
        md=text.markdown_text,
        prose=text.markdown_prose,
        one_line=text.one_line,
        first_paragraph=text.first_paragraph,
        counted=counted,
    )
    return environment
