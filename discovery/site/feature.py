"""The site's own pages and files as a feature."""

import re

from fanlight.capabilities.features.declarations import Feature, SiteDocument

from .. import routes
from ..guide import prose
from ..resources import HTML, MARKDOWN, negotiate
from . import files, playground

_PLAYGROUND_TEXT = SiteDocument(
    path=f"{routes.PLAYGROUND}.md", render=prose.playground, media_type=MARKDOWN
)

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
        SiteDocument(
            pattern=re.compile(f"{routes.STATIC}/.*"),
            render=lambda view: files.static_file(view.path),
        ),
    ],
    addresses=lambda view: {"Site": "/"},
)
