"""What a server prints when it starts."""

import socket

from fanlight.capabilities import Context
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.features.manifest import View
from fanlight.content.docs import Docs
from fanlight.content.formats.markdown.plain import counted

from ..http.origins import is_wildcard
from ..runtime import Runtime


def banner(runtime: Runtime, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if is_wildcard(host) else host
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    base = runtime.settings.public_url or local

    capabilities = len(list(runtime.dispatcher.registry))
    served = f"{capabilities} {'capability' if capabilities == 1 else 'capabilities'}"
    if docs := runtime.services.get(Docs):
        served = f"{counted(len(docs.views.whole.pages), 'page')} and {served}"
    services, features = runtime.services, runtime.manifest.features
    context = Context(OPERATOR, "cli", base)
    view = View(services[Identity], runtime.manifest, services[Registry], services, context, "/")
    addresses = [pair for feature in features for pair in feature.addresses(view).items()]
    width = max(len(label) for label, _ in addresses) + 2
    lines = [f"  {label:{width}} {base}{path}" for label, path in addresses]
    advice = filter(None, (feature.advice(view) for feature in features))
    parts = [f"Fanlight is serving {served} on {local}", "\n".join(lines), *advice]
    return "\n\n".join(parts) + "\n"
