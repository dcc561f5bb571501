"""Match a URI against a resource's template (RFC 6570)."""

import re
from functools import lru_cache

from mcp.shared.uri_template import UriTemplate


@lru_cache(maxsize=4096)
def parsed(template: str) -> UriTemplate:
    """Raise `InvalidUriTemplate` if no URI could be matched against it."""
    # Servers write `{path*}` for a variable that may hold slashes.
    return UriTemplate.parse(re.sub(r"\{\+?(\w+)\*\}", r"{+\1}", template))
