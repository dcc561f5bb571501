"""REST as a feature."""

import json
import re

from fanlight.capabilities.features.declarations import (
    Feature,
    HttpExample,
    SiteDocument,
    Snippet,
    WireProtocol,
)
from fanlight.capabilities.features.manifest import View

from .endpoint import RestEndpoint
from .openapi import openapi
from .paths import API, CAPABILITIES, CAPABILITY, OPENAPI, UTCP
from .summaries import description, summaries
from .utcp import KEY_AUTH, manual


def _clients(view: View) -> list[Snippet]:
    name = view.identity.slug.replace("-", "_")
    template = {"name": name, "call_template_type": "http", "url": view.url(UTCP)}
    auth = {"auth": KEY_AUTH} if view.connects_with_key else {}
    config = json.dumps({"manual_call_templates": [{**template, **auth}]}, indent=2)
    return [Snippet("UTCP", "json", config, ".utcp_config.json")]


FEATURE = Feature(
    protocol=WireProtocol(
        title="REST",
        surface="rest",
        path=f"{API}<name>",
        # No capability's name holds a dot or a slash, which leaves `page.md` to the docs.
        pattern=re.compile(rf"{API}[^/.]+"),
        open=RestEndpoint,
        usage=f"POST JSON to `$base{API}<name>`. "
        "Read-only capabilities also take GET with query parameters.",
        example=lambda view, call, program: (
            HttpExample(API + call.name, call.arguments) if call else HttpExample(OPENAPI)
        ),
        clients=_clients,
    ),
    documents=[
        SiteDocument(
            path=OPENAPI,
            render=openapi,
            name="openapi",
            title="OpenAPI description",
            catalog_type="application/openapi+json",
        ),
        SiteDocument(
            path=UTCP,
            render=manual,
            name="utcp",
            title="UTCP manual",
            catalog_type="application/json",
        ),
        SiteDocument(path=CAPABILITIES, render=summaries),
        SiteDocument(pattern=re.compile(rf"{CAPABILITY}[^/.]+\.json"), render=description),
    ],
    addresses=lambda view: {"REST": OPENAPI},
)
