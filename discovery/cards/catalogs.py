"""The catalogues from which a client learns of every protocol and card."""

from typing import Any

from fanlight.capabilities.features.declarations import SiteDocument
from fanlight.capabilities.features.manifest import HEALTH_PATH, View

from .. import routes
from ..resources import JSON, PLAIN


def link_header(view: View) -> str:
    return ", ".join(
        f'<{view.url(to.path)}>; rel="{to.relation}"; type="{_bare_type(to)}"'
        for to in view.manifest.advertised
    )


def ai_catalog(view: View) -> dict[str, Any]:
    identity = view.identity
    return {
        "specVersion": "1.0",
        "host": {"displayName": identity.name, "documentationUrl": view.url(routes.GUIDE)},
        "entries": [
            {
                "identifier": f"urn:air:{view.domain}:{document.name}:{identity.slug}",
                "displayName": f"{identity.name}: {document.title}",
                "type": document.catalog_type,
                "url": view.url(document.path),
            }
            # Clients try the entries in order, so what they can connect to comes first.
            for document in sorted(view.manifest.documents, key=_is_for_reading)
            if document.catalog_type
        ],
    }


def api_catalog(view: View) -> dict[str, Any]:
    """Write the catalog of RFC 9727: what describes each protocol, and then the protocols."""
    shared = {
        "service-doc": [{"href": view.url(routes.GUIDE), "type": PLAIN}],
        "status": [{"href": view.url(HEALTH_PATH), "type": JSON}],
    }
    apis = []
    for feature in view.manifest.features:
        if feature.protocol:
            cards = (document for document in feature.documents if document.title)
            links = [{"href": view.url(card.path), "type": card.media_type} for card in cards]
            anchor = view.url(feature.protocol.path.partition("/<")[0])
            apis.append({"anchor": anchor, **({"service-desc": links} if links else {}), **shared})
    items = [{"href": api["anchor"]} for api in apis]
    return {"linkset": [*apis, {"anchor": view.url(routes.API_CATALOG), "item": items}]}


def _bare_type(document: SiteDocument) -> str:
    return document.media_type.partition(";")[0]


def _is_for_reading(document: SiteDocument) -> bool:
    return document.relation != "service-desc"
