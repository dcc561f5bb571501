"""The site's own pages and files as a feature."""

import re
from functools import partial

from fanlight.capabilities.features.declarations import Feature, SiteDocument

from .. import routes
from ..guide import prose
from ..resources import HTML, MARKDOWN, negotiate
from . import files, playground, widget

_PLAYGROUND_TEXT = SiteDocument(
    path=f"{routes.PLAYGROUND}.md", render=prose.playground, media_type=MARKDOWN
)
# These hold nothing of the docs, and a widget that is refused needs them to say why.
_for_any_site = partial(SiteDocument, is_card=True, is_never_private=True)

FEATURE = Feature(
    documents=[
        SiteDocument(
            path=routes.PLAYGROUND,
            render=playground.page,
            choose=lambda headers: (
                None
                if negotiate(headers.get("accept", ""), HTML, MARKDOWN) == HTML
                else _PLAYGROUND_TEXT
            ),
            vary="Accept",
        ),
        _PLAYGROUND_TEXT,
        SiteDocument(path=routes.PLAYGROUND_LIST, render=playground.whole_list),
        SiteDocument(pattern=routes.PLAYGROUND_FORM, render=playground.form),
        _for_any_site(path=routes.WIDGET, render=widget.loader),
        _for_any_site(
            pattern=re.compile(f"{routes.STATIC}/[^/]*/{re.escape(widget.STYLES)}"),
            render=widget.styles,
        ),
        _for_any_site(
            pattern=re.compile(f"{routes.STATIC}/.*"),
            render=lambda view: files.static_file(view.path),
        ),
    ],
    addresses=lambda view: {"Site": "/"},
)
