"""The scopes that a client or a browser asks the issuer for."""

from collections.abc import Sequence

from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.definition.contracts import PRIVATE

from .settings import AccessSettings


def scopes_to_ask(settings: AccessSettings, registry: Registry) -> list[str]:
    """Return every scope, since listings hide what a token lacks the scopes for."""
    return list(settings.oauth_scopes or sorted(_needed(settings, registry)))


def issuer_names(scopes: Sequence[str], settings: AccessSettings, registry: Registry) -> list[str]:
    """Return these scopes as the issuer knows them.

    Microsoft Entra is asked for `api://ID/read`, and writes `read` in the token. Such a prefix is
    learned from --oauth-scopes.
    """
    needed = _needed(settings, registry)
    prefixed = [name for name in settings.oauth_scopes if "://" in name and name not in needed]
    if not prefixed:
        return list(scopes)
    prefix, _, last = prefixed[0].rpartition("/")
    if last == ".default":
        # A client adds these to its earlier scopes, and Entra refuses any other beside this one.
        return prefixed[:1]
    return [f"{prefix}/{scope}" for scope in scopes]


def _needed(settings: AccessSettings, registry: Registry) -> set[str]:
    needed = {scope for capability in registry for scope in capability.contract.scopes}
    # A gateway without the docs' feature lacks this setting.
    needed |= {scope for source in getattr(settings, "sources", ()) for scope in source.scopes}
    return needed | {PRIVATE} if settings.private else needed
