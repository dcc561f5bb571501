"""The playground's page, and the parts that it fetches when they are wanted."""

from fanlight.capabilities.schemas import encode_json

from .. import routes
from ..guide.examples import Examples
from ..resources import HTML, Resource, resource
from ..templating import render
from ..view import SiteView
from .forms import shapes_of
from .html_pages import html_page
from .markup import to_html

_LISTED_AT_A_TIME = 50
_PART_HEADERS = {"content-security-policy": "default-src 'none'", "x-robots-tag": "noindex"}


def page(view: SiteView) -> Resource:
    contracts = (capability.contract for capability in view.capabilities)
    return html_page(
        "playground.html",
        view,
        examples=Examples(view),
        listed=view.capabilities[:_LISTED_AT_A_TIME],
        step=_LISTED_AT_A_TIME,
        programs_may_pause=any(c.sandbox and c.approval is not None for c in contracts),
    )


def whole_list(view: SiteView) -> Resource:
    return _part("playground_list.html", view, listed=view.capabilities)


def form(view: SiteView) -> Resource | None:
    name = view.path.removeprefix(f"{routes.PLAYGROUND_LIST}/")
    if (capability := view.registry.find(name, view.context)) is None:
        return None
    return _part(
        "playground_form.html",
        view,
        contract=capability.contract,
        about=to_html(capability.contract.description),
        shapes=encode_json(shapes_of(capability)).decode(),
    )


def _part(template: str, view: SiteView, **values: object) -> Resource:
    return resource(render(template, view, **values), HTML, headers=_PART_HEADERS)
