"""Read a Link header (RFC 8288). The HTTP client's own reader splits at every `;`."""

import re
from contextlib import suppress
from urllib.parse import urljoin

_QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_LINK = re.compile(rf'<([^<>]*+)>((?:{_QUOTED}|[^",<])*+)')
_PARAMETER = re.compile(rf";\s*+([^\s;=]++)\s*+(?:=\s*+({_QUOTED}|[^;]*+))?")


def links_in(header: str, path: str) -> dict[str, str]:
    """Return the first target of each relation, with relative ones resolved against `path`.

    The request's host and query stay out of it, since they may be private or hold a key.
    """
    links: dict[str, str] = {}
    for target, rest in _LINK.findall(header):
        # Of a repeated parameter, the first counts.
        pairs = reversed(_PARAMETER.findall(rest))
        parameters = {name.lower(): value.strip("\"' \t") for name, value in pairs}
        if parameters.get("anchor"):
            continue  # The link is from some other resource.
        with suppress(ValueError):
            url = urljoin(path, target.strip())
            for relation in parameters.get("rel", "").lower().split():
                links.setdefault(relation, url)
    return links
