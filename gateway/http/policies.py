"""The content policy of the gateway's own small pages."""

import base64
import hashlib


def policy_for(script: str) -> str:
    """Return a policy that lets a page run this one inline script, and load nothing."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; form-action 'self'; frame-ancestors 'none'"
    )
