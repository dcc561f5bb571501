"""The scopes that a client or a browser asks the issuer for."""

from collections.abc import Iterable

from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.definition.contracts import PRIVATE

from .grants import Grants
from .settings import AccessSettings


class IssuerScopes:
    """Leaves out the scopes that `[grants]` gives, which the issuer may not know."""

    def __init__(self, settings: AccessSettings, registry: Registry, grants: Grants) -> None:
        self._settings, self._registry, self._grants = settings, registry, grants

    def to_ask(self) -> list[str]:
        """Return every scope, since listings hide what a token lacks the scopes for."""
        return list(self._settings.oauth_scopes or sorted(self._needed() - self._grants.scopes))

    def names_of(self, scopes: Iterable[str]) -> list[str]:
        """Return these scopes as the issuer knows them.

        Microsoft Entra is asked for `api://ID/read`, and writes `read` in the token. Such a prefix
        is learned from --oauth-scopes.
        """
        chosen, needed, granted = self._settings.oauth_scopes, self._needed(), self._grants.scopes
        known = [scope for scope in scopes if scope in chosen or scope not in granted]
        if not (prefixed := [name for name in chosen if "://" in name and name not in needed]):
            return known
        prefix, _, last = prefixed[0].rpartition("/")
        if last == ".default":
            # A client adds these to its earlier scopes, and Entra refuses any other beside it.
            return prefixed[:1]
        return [f"{prefix}/{scope}" for scope in known]

    def _needed(self) -> set[str]:
        every = (capability.contract for capability in self._registry.of_every_kind())
        contracts = (contract for contract in every if not contract.is_for_approvers)
        needed = {scope for each in contracts for scope in (*each.scopes, *each.approvers)}
        # A gateway without the docs' feature lacks this setting.
        needed.update(*(source.scopes for source in getattr(self._settings, "sources", ())))
        return needed | {PRIVATE} if self._settings.private else needed
