"""The prose that tells an agent how to use the gateway: `llms.txt` and `auth.md`."""

from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.schemas import inline, outline

from .. import routes
from ..templating import render
from ..text import caption
from ..view import SiteView
from .examples import Examples
from .indexes import guide_index, section_index

# The guide names this many; the protocols' own listings have the rest.
_MOST_CAPABILITIES = 40


def guide(view: SiteView) -> str:
    index = guide_index(view)
    return render("llms.txt", view, usage=usage(view), index=index)


def guide_or_index(view: SiteView) -> str | None:
    """Return the guide, or a part of one folder's list of pages."""
    if view.path == routes.GUIDE or not (match := routes.INDEX_PART.fullmatch(view.path)):
        return guide(view)
    section = view.tree.at(match["folder"] or "/")
    return section_index(view, section, int(match["part"] or 1)) if section else None


def auth(view: SiteView) -> str:
    return render("auth.md", view)


def playground(view: SiteView) -> str:
    return render("playground.md", view, examples=Examples(view))


def usage(view: SiteView) -> str:
    listed = view.capabilities[:_MOST_CAPABILITIES]
    signatures = {capability: _signature(capability) for capability in listed}
    return render("usage.md", view, examples=Examples(view), signatures=signatures).strip()


def _signature(capability: AnyCapability) -> str:
    parameters = ", ".join(outline(inline(capability.contract.input.schema)))
    return f"{capability.name}({caption(parameters, 120)})"
