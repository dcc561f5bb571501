"""What a server prints when it starts."""

import socket
from string import Template

from fanlight.content.formats.markdown.plain import counted
from fanlight.content.library.service import Library

from ..http.origins import is_wildcard
from ..runtime import Runtime


def banner(runtime: Runtime, listener: socket.socket) -> str:
    name = runtime.settings.name
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if is_wildcard(host) else host
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    base = runtime.settings.public_url or local

    capabilities = len(list(runtime.dispatcher.registry))
    served = f"{capabilities} {'capability' if capabilities == 1 else 'capabilities'}"
    if library := runtime.services.get(Library):
        served = f"{counted(len(library.snapshot.pages), 'page')} and {served}"
    features = runtime.manifest.features
    lines = [f"  {label:7} {base}{path}" for f in features for label, path in f.addresses.items()]
    advice = [Template(f.advice).substitute(name=name, base=base) for f in features if f.advice]
    parts = [f"Fanlight is serving {served} on {local}", "\n".join(lines), *advice]
    return "\n\n".join(parts) + "\n"
